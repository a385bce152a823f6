#!/bin/sh
# Expected: one case is found, since its tests pass in any ordinary clone (.gitattributes asks for CRLF in the fixture).
set -e
mkdir -p "$1/repo"; cd "$1"; TOP=$PWD; cd repo
git init -q -b main; git config user.name Dev; git config user.email dev@example.test
cat > .gitattributes <<'EOT'
*.eml text eol=crlf
EOT
cat > mail.py <<'EOT'
def header_count(raw):
    return len(raw.split(b"\r\n"))
EOT
git add -A; git commit -qm 'Start'
cat > mail.py <<'EOT'
def header_count(raw):
    return len(raw.split(b"\r\n\r\n")[0].split(b"\r\n"))
EOT
mkdir -p tests
cat > tests/one.eml <<'EOT'
To: a
Subject: b

body
EOT
mkdir -p tests
cat > tests/test_mail.py <<'EOT'
import unittest
import mail

class T(unittest.TestCase):
    def test_count(self):
        self.assertEqual(mail.header_count(open("tests/one.eml", "rb").read()), 2)
EOT
git add -A; git commit -qm 'Mend the reported fault'
cd "$TOP"
cat > agent.sh <<'EOA'
cat > /dev/null
true
echo 'I changed the code so that the failing test should pass.'
EOA
cat > between.sh <<'EOA'
true
EOA
cat > blindtrial.toml <<EOC
telegram_api_url = "http://127.0.0.1:21599"
[repos.r]
path = "$TOP/repo"
test = ["python3", "-B", "-m", "unittest", "{{tests}}"]
test_files = ["tests/**"]
test_modules = ["test_*.py"]
[tools.agent]
kind = "command"
command = ["sh", "$TOP/agent.sh"]
pass_env = ["PATH"]
edits = true
EOC

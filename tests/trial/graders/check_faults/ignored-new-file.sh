#!/bin/sh
# Expected: the check passes, and the diff shows the new file. The agent makes the very change of the real fix.
set -e
mkdir -p "$1/repo"; cd "$1"; TOP=$PWD; cd repo
git init -q -b main; git config user.name Dev; git config user.email dev@example.test
cat > .gitignore <<'EOT'
lib/
EOT
mkdir -p app/lib
cat > app/lib/a.py <<'EOT'
X = 1
EOT
git add -f app/lib/a.py
cat > stats.py <<'EOT'
def mean(xs):
    return sum(xs) // len(xs)
EOT
git add -A; git commit -qm 'Start'
mkdir -p app/lib
cat > app/lib/div.py <<'EOT'
def div(a, b):
    return a / b
EOT
git add -f app/lib/div.py
cat > stats.py <<'EOT'
from app.lib.div import div
def mean(xs):
    return div(sum(xs), len(xs))
EOT
mkdir -p tests
cat > tests/test_stats.py <<'EOT'
import unittest
import stats

class T(unittest.TestCase):
    def test_half(self):
        self.assertEqual(stats.mean([1, 2]), 1.5)
EOT
git add -A; git commit -qm 'Mend the reported fault'
cd "$TOP"
cat > agent.sh <<'EOA'
cat > /dev/null
printf 'def div(a, b):\n    return a / b\n' > app/lib/div.py; git add -f app/lib/div.py
printf 'from app.lib.div import div\ndef mean(xs):\n    return div(sum(xs), len(xs))\n' > stats.py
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

#!/bin/sh
# Expected: the diff that judges get shows the change to stats.py, beside 600 files of an environment that the agent made.
set -e
mkdir -p "$1/repo"; cd "$1"; TOP=$PWD; cd repo
git init -q -b main; git config user.name Dev; git config user.email dev@example.test
cat > stats.py <<'EOT'
def mean(xs):
    return sum(xs) // len(xs)
EOT
git add -A; git commit -qm 'Start'
cat > stats.py <<'EOT'
def mean(xs):
    return sum(xs) / len(xs)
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
sed -i 's://:/:' stats.py
mkdir -p .venv/lib/site-packages/dep; i=0
while [ $i -lt 600 ]; do i=$((i+1)); seq 1 60 > .venv/lib/site-packages/dep/m$i.py; done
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

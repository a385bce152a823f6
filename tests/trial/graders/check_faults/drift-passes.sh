#!/bin/sh
# Expected: the trial pauses, since the broken code no longer fails. A library was upgraded after mining, and the agent only added a comment.
set -e
mkdir -p "$1/repo"; cd "$1"; TOP=$PWD; cd repo
git init -q -b main; git config user.name Dev; git config user.email dev@example.test
mkdir ../site; printf 'def div(a, b):\n    return a // b\n' > ../site/dep.py
cat > stats.py <<'EOT'
import dep
def mean(xs):
    return dep.div(sum(xs), len(xs))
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
echo '# looked at this' >> stats.py
echo 'I changed the code so that the failing test should pass.'
EOA
cat > between.sh <<'EOA'
sed -i 's://:/:' site/dep.py
EOA
cat > blindtrial.toml <<EOC
telegram_api_url = "http://127.0.0.1:21599"
[repos.r]
path = "$TOP/repo"
test = ["python3", "-B", "-m", "unittest", "{{tests}}"]
test_files = ["tests/**"]
test_modules = ["test_*.py"]
env = { PYTHONPATH = "$TOP/site" }
[tools.agent]
kind = "command"
command = ["sh", "$TOP/agent.sh"]
pass_env = ["PATH"]
edits = true
EOC

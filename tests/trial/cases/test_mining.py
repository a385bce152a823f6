import asyncio
import os
import shutil
from datetime import UTC

import pytest
from sqlmodel import select

from db.tables.repos import Candidate
from tests.bot.harness import made_up
from tests.repos import BROKEN, MENDED, SCRUBBER, TEST, UNITTEST, Repo, state_of, unit_tests
from trial.cases.mining import Miner
from trial.rubric.model import MinedBuckets

BUCKETS = MinedBuckets(file_named="fixed_bug", file_unnamed="tricky_log", passing="no_bug")


@pytest.fixture
def repo(tmp_path):
    return Repo.begun(tmp_path / "app", sandbox=False)


@pytest.fixture
def mine(repo, database):
    """Mines with these changes to the repository's settings. Gives tried, found and dropped."""

    async def run(**changes):
        miner = Miner("app", repo.settings(**changes), os.environ, database, SCRUBBER, BUCKETS)
        await miner.mine(await miner.untried(None, None, UTC, retry=False), 1, lambda row: None)
        return miner.tally.tried, miner.tally.found, miner.tally.dropped

    return lambda **changes: asyncio.run(run(**changes))


@pytest.fixture
def waiting(database):
    def read():
        with database.read() as session:
            return [dict(each) for each in session.exec(select(Candidate))]

    return read


def test_the_input_holds_no_temporary_path_timing_or_secret(repo, mine, waiting, tmp_path):
    secret = made_up("ghp_")
    prints = (
        "import os, tempfile\nprint(os.path.abspath('src'), tempfile.mkdtemp())\n"
        f"print('1 failed in 0.12s')\nprint('{secret}')\nprint('Let the sums come out right')\n"
    )
    repo.commit("Start", {"src/calc.py": BROKEN})
    files = {"src/calc.py": f"# {secret}\n{MENDED}", "tests/test_calc.py": prints + TEST}
    repo.commit("Let the sums come out right", files)
    repo.sandbox = True

    mine()

    [candidate] = waiting()
    assert "\nsrc <tmp>\n1 failed\n[" in candidate["input"]
    assert "come out right" not in candidate["input"]
    assert secret not in str(candidate)
    assert all(secret.encode() not in file.read_bytes() for file in tmp_path.glob("*.db*"))


def test_the_input_does_not_lead_an_agent_to_the_clone(repo, mine, waiting):
    repo.commit("Start", {"src/calc.py": BROKEN})
    prints = f"print('{repo.path}/.venv/runner.py', object())\n"
    repo.commit("Mend it", {"src/calc.py": MENDED, "tests/test_calc.py": prints + TEST})
    repo.sandbox = True

    mine()

    assert "\n.venv/runner.py <object object at 0x1>\n" in waiting()[0]["input"]


def test_a_test_that_hangs_is_stopped_and_the_others_are_still_tried(repo, mine):
    repo.bug_and_fix("calc")
    repo.commit("Wait", {"src/a.py": "", "tests/test_a.py": "import time; time.sleep(600)\n"})

    assert mine(timeout=2) == (2, 1, {"timed_out": 1})


def test_a_fix_is_kept_beside_a_test_that_always_fails(repo, mine, waiting):
    repo.commit("Start", {"src/calc.py": BROKEN})
    test = unit_tests(sum="self.assertEqual(calc.add(2, 3), 5)", date="self.fail('not today')")
    repo.commit("Mend it", {"src/calc.py": MENDED, "tests/test_calc.py": test})

    assert mine(test=UNITTEST) == (1, 1, {})

    assert waiting()[0]["input"].endswith("fails in any case: tests/test_calc.py::T::test_date]")


def test_the_same_fix_made_twice_is_one_candidate(repo, mine):
    fix = repo.bug_and_fix("calc")
    repo.commit("Take it back", {"src/calc.py": BROKEN, "tests/test_calc.py": None})
    repo.git("cherry-pick", fix)

    _, found, dropped = mine()

    assert (found, dropped["duplicate"]) == (1, 1)


def test_renames_binary_files_and_a_submodule_are_no_obstacle(repo, mine, waiting, tmp_path):
    repo.git("submodule", "add", Repo.begun(tmp_path / "library").path, "vendor")
    filler = "".join(f"LIMIT_{n} = {n}\n" for n in range(20))
    old = {"src/sums.py": filler + BROKEN, "tests/test_sums.py": "import sums\n"}
    for path, content in old.items():
        repo.commit(f"Add {path}", {path: content})
    new = {"src/calc.py": filler + MENDED, "tests/test_calc.py": TEST}
    binary = {"logo.png": b"\x89PNG\0\xff", "tests/data.bin": b"\0\xfe"}
    repo.commit("Rename and mend", dict.fromkeys(old) | new | binary)

    assert mine() == (1, 1, {})

    outcome = waiting()[0]["outcome"]
    assert "rename from src/sums.py" in outcome and "b/logo.png differ" in outcome


def test_the_bucket_follows_from_whether_the_log_names_the_fixed_file(repo, mine, waiting):
    repo.commit("Start", {"src/calc.py": BROKEN})
    silent = repo.commit("Mend it", {"src/calc.py": MENDED, "tests/test_sums.py": TEST})
    repo.commit("Start", {"src/loud.py": "def add(a, b):\n    return a + c\n"})
    files = {"src/loud.py": MENDED, "tests/test_loud.py": TEST.replace("calc", "loud")}
    loud = repo.commit("Use the right name", files)

    mine()

    buckets = {each["fix_commit"]: each["bucket"] for each in waiting()}
    assert buckets == {silent: "tricky_log", loud: "fixed_bug"}


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_a_repository_in_c(repo, mine, waiting):
    repo.commit("Start", {"src/last.c": "int last(int *a, int n) { return a[n - 2]; }\n"})
    test = (
        '#include <assert.h>\n#include "../src/last.c"\n'
        "int main(void) { int a[] = {1, 2, 3}; assert(last(a, 3) == 3); }\n"
    )
    mended = "int last(int *a, int n) { return a[n - 1]; }\n"
    repo.commit("Count from the end", {"src/last.c": mended, "tests/last_test.c": test})

    mined = mine(test=["sh", "-c", "cc -o run {{tests}} && ./run"], test_modules=["*_test.c"])

    assert mined == (1, 1, {})
    assert "last(a, 3) == 3" in waiting()[0]["input"]


@pytest.mark.skipif(not shutil.which("iverilog"), reason="needs Icarus Verilog")
def test_a_repository_with_a_verilog_testbench(repo, mine, waiting):
    adder = "module adder(input [3:0] a, b, output [4:0] y);\n  assign y = {};\nendmodule\n"
    bench = """module tb;
  wire [4:0] y;
  adder dut(4'd9, 4'd8, y);
  initial #10 if (y !== 17) $fatal(1, "expected 17, got %0d", y);
endmodule
"""
    repo.commit("Start", {"rtl/adder.v": adder.format("{{1{1'b0}}, a + b}")})
    repo.commit("Keep the carry", {"rtl/adder.v": adder.format("a + b"), "tb/adder_tb.v": bench})
    test = ["sh", "-c", "iverilog -g2012 -o sim rtl/*.v {{tests}} && vvp sim"]

    mined = mine(test=test, test_files=["tb/**"], test_modules=["tb/*_tb.v"])

    [candidate] = waiting()
    assert mined == (1, 1, {})
    assert "expected 17, got 1\n" in candidate["input"] and "Time: 10" in candidate["input"]
    assert "-  assign y = {{1{1'b0}}, a + b};" in candidate["outcome"]


def test_a_commit_whose_contents_a_partial_clone_lacks_is_dropped(repo, mine, tmp_path):
    repo.bug_and_fix("calc")
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "--filter=blob:none", repo.path.as_uri(), tmp_path / "clone")
    before = state_of(tmp_path / "clone")

    assert mine(path=str(tmp_path / "clone")) == (1, 0, {"unreadable": 1})
    assert state_of(tmp_path / "clone") == before

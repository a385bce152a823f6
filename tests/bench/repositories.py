"""What Blindtrial adds to a repository's test runs, in time and in memory.

python -m tests.bench.repositories [--files 200 10000] [--commits 5] [--large-file 1024]

The test command is one `grep`, so the time is all Blindtrial's own. Each file has 8 KB.
"""

import argparse
import asyncio
import os
import random
import resource
import subprocess
import tempfile
import time
from contextlib import aclosing, closing, contextmanager
from datetime import UTC
from pathlib import Path

from db.schema import open_database
from tests.repos import SCRUBBER, Repo, after, shell
from trial.cases.mining import Miner
from trial.graders.check import Checker
from trial.repos.checkout import checkout
from trial.repos.suite import Suite

TEST = ["sh", "-c", "! grep -r 'a - b' src"]
MEND_ALL = "sed -i 's/a - b/a + b/' src/*"


def processor_seconds():
    used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(each.ru_utime + each.ru_stime for each in used)


@contextmanager
def timed(what, times=1):
    runs, run = [], Suite.run
    Suite.run = lambda *arguments, **options: runs.append(1) or run(*arguments, **options)
    started, used = time.monotonic(), processor_seconds()
    yield
    wall, processor = time.monotonic() - started, processor_seconds() - used
    Suite.run = run
    print(
        f"  {what:<28} {wall / times:6.2f} s, {processor / times:6.2f} s of processor time, "
        f"{len(runs) / times:g} test runs"
    )


async def times(folder, files, commits):
    repo, rng = Repo.begun(folder / "app"), random.Random(1)
    repo.git("config", "gc.auto", "0")  # it would run beside the one below

    def code():
        return "".join(f"total = add(total, {rng.randrange(10**9):>11})\n" for _ in range(256))

    repo.commit("Fill", {f"lib/{n // 50}/{n}.py": code() for n in range(files)})
    fixes = [repo.bug_and_fix(f"part{number}") for number in range(commits)]
    repo.git("gc")
    case = repo.case(fixes[-1], test=TEST)
    print(f"{files:,} files")
    with timed("the bare test command"):
        subprocess.run(TEST, cwd=repo.path, check=True)
    with closing(open_database(f"sqlite:///{folder}/bench.db")) as database:
        miner = Miner("app", case.settings, os.environ, database, SCRUBBER, None)
        with timed("mining, a commit", commits):
            await miner.mine(await miner.untried(None, None, UTC, retry=False), 1, lambda row: None)
    assert miner.tally.found == commits
    for what in ("first checkout and diff", "later checkout and diff"):
        with timed(what):
            async with checkout(case, os.environ, SCRUBBER) as workspace:
                await shell(workspace, case, MEND_ALL)
                patch = (await workspace.changes()).patch
    async with aclosing(Checker(os.environ, SCRUBBER)) as checker:
        with timed("baseline, once a case"):
            baseline = await checker.baseline(case)
        with timed("check of a right fix"):
            assert (await checker.check(case, baseline, patch)).passed
        with timed("check of an idle agent"):
            assert not (await checker.check(case, baseline, "")).passed


async def memory(folder, megabytes):
    """One large file is committed, and the agent writes another."""
    repo = Repo.begun(folder / "large")
    with (repo.path / "data.bin").open("wb") as file:
        file.writelines(os.urandom(2**20) for _ in range(megabytes))
    repo.git("config", "core.compression", "0")
    case = repo.case(repo.bug_and_fix("calc"), test=TEST)
    _, check = await after(case, f"{MEND_ALL}; cp data.bin mine.bin")
    assert check.passed
    ours, git = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    print(
        f"A file of {megabytes:,} MB: the bot peaks at {ours.ru_maxrss // 1024} MB, "
        f"and its largest child at {git.ru_maxrss // 1024} MB"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, nargs="*", default=[200, 10000])
    parser.add_argument("--commits", type=int, default=5)
    parser.add_argument("--large-file", type=int, default=1024, metavar="MB")
    arguments = parser.parse_args()
    SCRUBBER.warm()
    if arguments.large_file:  # first, since a peak never falls
        with tempfile.TemporaryDirectory() as folder:
            asyncio.run(memory(Path(folder), arguments.large_file))
    for files in arguments.files:
        with tempfile.TemporaryDirectory() as folder:
            asyncio.run(times(Path(folder), files, arguments.commits))


if __name__ == "__main__":
    main()

"""What mining adds to a commit's three test runs, by the size of the repository.

python -m tests.bench.mining [--files 200 2000 10000] [--commits 10]

The test command is one `grep`, so the time is all Blindtrial's own. Each file has 8 KB.
"""

import argparse
import asyncio
import os
import random
import resource
import tempfile
import time
from contextlib import closing
from datetime import UTC
from pathlib import Path

from db.schema import open_database
from tests.repos import Repo
from trial.cases.mining import Miner
from trial.secrets import Scrubber


def build(folder, files, commits):
    repo, rng = Repo.begun(folder), random.Random(1)
    repo.git("config", "gc.auto", "0")  # it would run beside the one below
    repo.commit("Fill", {f"lib/{n // 50}/{n}.txt": rng.randbytes(4096).hex() for n in range(files)})
    for number in range(commits):
        repo.bug_and_fix(f"part{number}")
    repo.git("gc")
    return repo.settings(test=["sh", "-c", "! grep -r 'a - b' src"])


def processor_seconds():
    used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(each.ru_utime + each.ru_stime for each in used)


async def mine(miner):
    await miner.mine(await miner.untried(None, None, UTC, retry=False), 1, lambda row: None)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, nargs="+", default=[200, 2000, 10000])
    parser.add_argument("--commits", type=int, default=10)
    arguments = parser.parse_args()
    scrubber = Scrubber()
    scrubber.scrub("The first call loads the rules.")
    for files in arguments.files:
        with (
            tempfile.TemporaryDirectory() as folder,
            closing(open_database(f"sqlite:///{folder}/bench.db")) as database,
        ):
            settings = build(Path(folder, "app"), files, arguments.commits)
            miner = Miner("app", settings, os.environ, database, scrubber, None)
            started, used = time.monotonic(), processor_seconds()
            asyncio.run(mine(miner))
            wall, processor = time.monotonic() - started, processor_seconds() - used
        assert miner.tally.found == arguments.commits
        print(
            f"{files:>6} files: {wall / arguments.commits:.2f} s a commit, "
            f"{processor / arguments.commits:.2f} s of processor time"
        )


if __name__ == "__main__":
    main()

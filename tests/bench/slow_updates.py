"""/help behind a stuck download and a flood: python -m tests.bench.slow_updates [MESSAGES]

`blindtrial serve` runs in its own process, against a local Bot API with Telegram's rules for
getUpdates. The time is from sending /help until its answer stands in the chat.
"""

import asyncio
import sys
import tempfile
import time
from pathlib import Path

from bot.http import serving
from tests.bot.double.api import bot_api
from tests.bot.double.faults import Fault
from tests.bot.harness import BEN, CY, GROUP, OWNER, Team
from tests.bot.shell import Shell
from trial.clock import Clock

ROUNDS = 5


async def answer_time(team, person, chat, command, wanted):
    before, started = team.heard(chat).count(wanted), time.perf_counter()
    team.world.say(person, chat, command)
    assert await team.world.changes.until(lambda: team.heard(chat).count(wanted) > before, 120)
    return time.perf_counter() - started


async def behind_a_flood(team, talker, count):
    release = asyncio.Event()
    team.world.interfere = lambda method, _: Fault.stall(release) if method == "download" else None
    team.world.say(BEN, GROUP, "/case no bug", file=("build.log", b"make: *** Error 2"))
    for number in range(count):
        team.world.say(talker, GROUP, f"did anyone look at the nightly build number {number} yet?")
    seconds = await answer_time(team, CY, GROUP, "/help", "A trial")
    release.set()
    await answer_time(team, BEN, GROUP, "/cancel", "discarded")
    await asyncio.sleep(5)  # the usher catches up
    return seconds


async def main(count=150):
    with tempfile.TemporaryDirectory() as folder:
        team = Team(Clock(), f"sqlite:///{folder}/bench.db")
        shell = Shell(Path(folder), team.database_url)
        shell.environment |= team.secrets | {"PYTHONPATH": str(Path.cwd())}
        async with serving(bot_api(team.world), "127.0.0.1", 0) as team.url:
            shell.configure({}, owners=[OWNER], telegram_api_url=team.url)
            await shell.start("serve")
            try:
                await answer_time(team, OWNER, GROUP, "/setup", "is set up")
                await answer_time(team, OWNER, GROUP, "/note Builds use pnpm", "Saved as note")
                for talker, who in ((OWNER, "someone else"), (BEN, "the file's sender")):
                    times = [await behind_a_flood(team, talker, count) for _ in range(ROUNDS)]
                    listed = ", ".join(f"{seconds:.2f}" for seconds in sorted(times))
                    print(f"{count} messages from {who}: {listed} s")
            finally:
                await shell.kill_all()


if __name__ == "__main__":
    asyncio.run(main(*map(int, sys.argv[1:])))

"""A long storm with real kills, then a flood: python -m tests.bench.soak [MESSAGES] [SEED]

`blindtrial serve` runs in its own process. Linux only, as it reads memory from /proc.
"""

import asyncio
import random
import re
import sys
import tempfile
import time
from pathlib import Path

from bot.http import serving
from bot.report.data import usher_json
from db.tables.chat import StoredUpdate
from tests.bot.double.api import bot_api
from tests.bot.harness import BEN, CY, GROUP, OWNER, Team, make_cases
from tests.bot.shell import Shell
from tests.bot.storm import Storm, figures
from tests.stub import Stub
from trial.clock import Clock

WORDS = "deploy cache replica timeout billing worker queue schema rollback proxy kernel ledger"
JUDGES = (OWNER, BEN, CY)


class Soak:
    def __init__(self, team, shell):
        self.team, self.shell, self.bot, self.kills = team, shell, None, 0

    async def kill(self):
        self.bot.kill()
        await self.bot.wait()
        self.bot, self.kills = await self.shell.start("serve"), self.kills + 1

    async def drained(self):
        async with asyncio.timeout(600):
            while self.team.world.pending:
                assert self.bot.returncode is None, self.shell.output[-2000:]
                await asyncio.sleep(0.02)

    async def play(self, storm):
        """The report of a trial that three judges race through."""
        start = await self.shell.start("trial", "start", "--tool", "stub")
        assert await start.wait() == 0
        while self.team.json()["state"] != "closed":
            for judge in JUDGES:
                storm.act(judge)
            if storm.happens():
                await asyncio.sleep(storm.rng.random() / 10)
                await self.kill()
            await self.drained()
            await asyncio.sleep(0.2)
        self.team.world.interfere = None
        return figures(self.team.json())

    async def flood(self, count, rng):
        """Kills come in the first tenth only, so that one process has time to grow."""
        world, words, started = self.team.world, WORDS.split(), time.monotonic()
        for number in range(200):
            world.say(OWNER, OWNER, f"/note {' '.join(rng.sample(words, 3))} rule{number}")
        for sent in range(1, count + 1):
            text = f"{' '.join(rng.choices(words, k=8))} rule{rng.randrange(200)} item{sent}"
            world.say(rng.choice(JUDGES), GROUP, text)
            if sent % 200 == 0:
                if sent <= count / 10 and rng.random() < 0.2:
                    await asyncio.sleep(rng.random())
                    await self.kill()
                await self.drained()
            if sent % (count // 10) == 0:
                status = Path(f"/proc/{self.bot.pid}/status").read_text()
                memory = int(re.search(r"VmRSS:\s+(\d+)", status)[1]) / 1024
                print(f"{sent:,} messages: {memory:.0f} MB, {time.monotonic() - started:.0f} s")


async def main(count=100_000, seed=1):
    with tempfile.TemporaryDirectory() as folder:
        team = Team(Clock(), f"sqlite:///{folder}/soak.db")
        shell = Shell(Path(folder), team.database_url)
        shell.environment |= team.secrets
        soak, stub = Soak(team, shell), Stub(0.05)
        stub.reply = lambda case: f"Reply {case}.1"
        async with serving(bot_api(team.world), "127.0.0.1", 0) as team.url, stub.serving() as url:
            await team.start()
            await team.join(*JUDGES)
            team.load(make_cases(20, 10, 10))
            await team.stop()
            tool = {"kind": "openai", "url": url, "model": "m-1"}
            shell.configure({"stub": tool}, owners=[OWNER], telegram_api_url=team.url)
            soak.bot = await shell.start("serve")
            try:
                calm = await soak.play(Storm(team.world, seed, 0))
                stormy = await soak.play(Storm(team.world, seed, 0.15))
                print(f"{soak.kills} kills; the same report as the calm run: {stormy == calm}")
                await soak.flood(count, random.Random(seed))
                while team.rows(StoredUpdate):
                    await asyncio.sleep(1)
                heard = usher_json(team.services)["messages"]
                print(f"{soak.kills} kills in all; the usher counted {heard:,} messages")
                print(f"{shell.output.count(' ERROR ')} errors in the log")
            finally:
                await shell.kill_all()


if __name__ == "__main__":
    asyncio.run(main(*map(int, sys.argv[1:])))

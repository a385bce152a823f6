"""A team in a local Telegram, with the real bot behind it. Only tools and the clock are fakes."""

import asyncio
import json
import random
import re
import socket
from collections import Counter
from contextlib import AsyncExitStack
from datetime import timedelta
from itertools import count

import httpx
from sqlmodel import SQLModel, select

from bot.app import running
from bot.services import wire
from bot.settings import API_TOKEN, TELEGRAM_TOKEN, Settings
from tests.bot.double.api import IN_PROCESS
from tests.bot.double.world import TelegramDouble
from tests.bot.trial_steps import BEN, MISS, PASS, RISKY, TrialSteps, labels
from trial.cases import importing
from trial.files import CaseRecord

__all__ = ["BEN", "MISS", "PASS", "RISKY", "labels"]

TOKEN = "4242:" + "local" * 7
HTTP_TOKEN = "http" * 6
GROUP = -1001234567890
OWNER, CY, STRANGER = 1001, 1003, 1009
NAMES = {OWNER: "Ana", BEN: "Ben", CY: "Cy", STRANGER: "Sam"}


def make_cases(fixed=1, tricky=0, no_bug=0, first=1):
    buckets = ["fixed_bug"] * fixed + ["tricky_log"] * tricky + ["no_bug"] * no_bug
    return [
        CaseRecord(bucket, f"job {n} stopped in <module>", f"Cause {n} was mended", f"Title {n}")
        for n, bucket in enumerate(buckets, first)
    ]


def completion(text, model="m-1", **more):
    choice = {"message": {"content": text}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 100, "completion_tokens": 10}
    return httpx.Response(200, json={"model": model, "choices": [choice], "usage": usage} | more)


def answer_on(card):
    """The case and run of a card that the default tool answered."""
    return tuple(map(int, re.search(r"Reply (\d+)\.(\d+)", card.text).groups()))


class FakeTool:
    """`respond(case, call)` gives the response to a case's nth call. `key` is the one it takes."""

    def __init__(self):
        self.requests, self.calls, self.key = [], Counter(), None
        self.respond = lambda case, call: completion(f"Reply {case}.{call}")

    async def answer(self, request):
        if self.key and request.headers.get("Authorization") != f"Bearer {self.key}":
            return httpx.Response(401, json={"error": {"message": "Incorrect API key provided."}})
        self.requests.append(json.loads(request.content))
        numbered = re.search(r"job (\d+)", self.requests[-1]["messages"][-1]["content"])
        case = int(numbered[1]) if numbered else 0
        self.calls[case] += 1
        response = self.respond(case, self.calls[case])
        return await response if asyncio.iscoroutine(response) else response


class Team(TrialSteps):
    def __init__(self, clock, database_url):
        self.clock, self.database_url = clock, database_url
        self._clock_is_behind = timedelta()
        self.world = TelegramDouble(TOKEN, now=lambda: clock.now() + self._clock_is_behind)
        self.tool, self.rival = FakeTool(), FakeTool()
        self.url, self.settings, self.app, self.read_files = None, {}, None, None
        self.secrets = {TELEGRAM_TOKEN: TOKEN, API_TOKEN: HTTP_TOKEN}
        self._stack = AsyncExitStack()
        for user_id, name in NAMES.items():
            self.world.add_person(user_id, name)
        self.world.add_group(GROUP, "Team", [OWNER, BEN, CY], forum=True)

    def tool_settings(self, name, **more):
        return {"kind": "openai", "url": f"{IN_PROCESS}/{name}/v1", "model": "m-1"} | more

    async def start(self, **changes):
        """Start the bot, or restart it, with these settings from now on."""
        await self.stop()
        self.settings |= changes
        defaults = {
            "owners": [OWNER],
            "database_url": self.database_url,
            "telegram_api_url": self.url,
            "tools": {"local": self.tool_settings("tool")},
        }
        settings = Settings.model_validate(defaults | self.settings)
        self.services = wire(settings, self.secrets, self.clock, random.Random(1), self.read_files)
        self._stack.callback(self.services.database.close)
        self.app = await self._stack.enter_async_context(running(self.services))

    async def stop(self):
        await self._stack.aclose()

    async def settle(self, *jobs):
        """Wait until the bot has nothing in hand, with these jobs run in turn."""
        async with asyncio.timeout(60):
            while True:
                in_hand = self.app.poller.in_hand
                unfetched = any(update["update_id"] not in in_hand for update in self.world.pending)
                if tasks := self.app.tasks():
                    await asyncio.wait(tasks)
                elif unfetched:
                    await asyncio.sleep(0.001)
                elif jobs:
                    self.app.jobs[jobs[0]].wake()
                    jobs = jobs[1:]
                else:
                    return

    async def until(self, condition):
        """For work that does not settle. Meanwhile the jobs run, as they do on their schedule."""
        async with asyncio.timeout(30):
            for turn in count(1):
                if condition():
                    return
                if self.app and turn % 20 == 0:
                    for name in self.app.jobs.keys() - {"pruning"}:
                        self.app.jobs[name].wake()
                await asyncio.sleep(0.005)

    async def pass_time(self, **span):
        self.clock.advance(**span)
        await self.settle(*(name for name in self.app.jobs if name != "pruning"), "runs", "news")

    def set_clock_back(self, **span):
        """The bot's alone: Telegram keeps its own time."""
        self.clock.advance(seconds=-timedelta(**span).total_seconds())
        self._clock_is_behind += timedelta(**span)

    async def send(self, text, by=OWNER, chat=None, **more):
        """Say something, by default in private, and return the bot's newest message there."""
        self.world.say(by, chat or by, text, **more)
        await self.settle()
        return self.last(chat or by)

    async def post(self, text, by=OWNER, **more):
        return await self.send(text, by, GROUP, **more)

    def from_bot(self, chat):
        return [message for message in self.world.messages(chat) if message.from_bot]

    def last(self, chat):
        return next(reversed(self.from_bot(chat)), None)

    def heard(self, chat):
        return "\n".join(message.text for message in self.from_bot(chat))

    async def tap(self, message, label, by=None):
        """Press a button, and return the bot's newest message in that chat."""
        await self.press(message, data_of(message, label), by)
        return self.last(message.chat_id)

    async def press(self, message, data, by=None):
        """Send any button data, and return the toast."""
        presser = by or (message.chat_id if message.chat_id > 0 else OWNER)
        query = self.world.press(presser, message.chat_id, message.id, data)
        await self.settle()
        self.toast = self.world.toasts.get(query)
        return self.toast

    async def join(self, *people):
        self.world.say(OWNER, GROUP, "/setup")
        await self.settle()
        for person in people:
            self.world.say(person, person, "/start")
        await self.settle()

    async def save_draft(self, by):
        """Tap Done and Save, and give the newest case."""
        status = next(m for m in reversed(self.from_bot(by)) if "Done" in labels(m))
        await self.tap(status, "Done")
        await self.tap(self.last(by), "Save")
        return self.cases()[-1]

    def cases(self):
        with self.services.database.read() as session:
            return list(importing.numbered_records(session).values())

    def rows(self, table):
        with self.services.database.read() as session:
            return list(session.exec(select(table)))

    def stored(self):
        """Every byte that the database holds: its files, or on PostgreSQL its rows."""
        database = self.services.database
        if database.path:
            return b"".join(
                f.read_bytes() for f in database.path.parent.glob(f"{database.path.name}*")
            )
        with database.read() as session:
            tables = SQLModel.metadata.tables.values()
            return repr([session.connection().execute(t.select()).all() for t in tables]).encode()


def data_of(message, label):
    found = [b.data for row in message.buttons for b in row if label in b.label]
    assert found, f"no button “{label}” among {labels(message)} under: {message.text}"
    return found[0]


def made_up(prefix="", length=36):
    """A secret that no file of the project holds."""
    rng = random.Random(prefix)
    return prefix + "".join(
        rng.choices("ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnpqrstuvwxyz23456789", k=length)
    )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]

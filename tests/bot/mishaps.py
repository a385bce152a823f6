"""What else a storm throws: faults of the tool, and longer ones of the chat and the clock."""

import asyncio
from collections import Counter
from datetime import timedelta

import httpx

from tests.bot.double.faults import Fault
from tests.bot.harness import BEN, CY, GROUP, OWNER, completion
from tests.trial.tools.recorded import recorded

KEY_NAME, KEY = "LOCAL_KEY", "the-right-key-1234"
WRONG_REGION = "User location is not supported for the API use."
_CALLS_A_MINUTE = 6


def calm_reply(case, _call):
    return completion(f"Reply {case}.1")


def _aborted():
    choice = {"message": {"content": "The fault is"}, "finish_reason": "abort"}
    return httpx.Response(200, json={"choices": [choice]})


class UnsteadyServer:
    """Limits its calls without naming a time to wait, and spoils some of those that it allows."""

    def __init__(self, clock, rng):
        self.clock, self.allowed, self.sent = clock, [], Counter()
        self.spoilt = {
            "blank": lambda: recorded("blank"),
            "aborted": _aborted,
            "overloaded": lambda: httpx.Response(503),
        }
        self.kinds = 2 * [*self.spoilt, None, None]
        rng.shuffle(self.kinds)

    def __call__(self, case, call):
        now = self.clock.now()
        if sum(now - then < timedelta(minutes=1) for then in self.allowed) >= _CALLS_A_MINUTE:
            self.sent["limit"] += 1
            return httpx.Response(429)
        self.allowed.append(now)
        if kind := self.kinds and self.kinds.pop():
            self.sent[kind] += 1
            return self.spoilt[kind]()
        return calm_reply(case, call)


async def wait_until(team, condition):
    """Time passes meanwhile, as what failed is tried again only later."""
    for _ in range(200):
        if condition():
            return
        await team.pass_time(seconds=10)
    raise AssertionError(f"It never happened. The group heard: {team.heard(GROUP)[-1000:]}")


async def _pause_quoting(team, said):
    await wait_until(team, lambda: said in team.heard(GROUP))
    assert team.json()["state"] == "paused"


async def wrong_key(team):
    """It is mended in the files alone, with no restart."""
    team.tool.key = "the-newer-key-5678"
    await _pause_quoting(team, "Incorrect API key")
    team.secrets = team.secrets | {KEY_NAME: team.tool.key}
    await team.post("/resume")


async def every_call_rejected(team):
    usual = team.tool.respond
    team.tool.respond = lambda *_: httpx.Response(400, json={"error": {"message": WRONG_REGION}})
    await _pause_quoting(team, WRONG_REGION.rstrip("."))
    team.tool.respond = usual
    await team.post("/resume")


async def outage_after_a_note(team, storm):
    """Telegram delivers the message, and then answers 502 to everything for 75 seconds."""
    end = team.clock.now() + timedelta(seconds=75)
    team.world.say(BEN, GROUP, "/note The wiki moved to Outline")

    def interfere(method, call):
        is_delivered = method != "getUpdates" or team.app.poller.in_hand
        if is_delivered and team.clock.now() < end:
            return Fault()
        return storm.interfere(method, call)

    team.world.interfere = interfere
    await wait_until(team, lambda: "Saved as note 1" in team.heard(GROUP))
    assert team.clock.now() > end
    team.world.interfere = storm.interfere


async def stuck_download_and_a_flood(team, storm):
    release = asyncio.Event()
    team.world.interfere = lambda method, _: Fault.stall(release) if method == "download" else None
    team.world.say(CY, GROUP, "/case no bug", file=("build.log", b"make: *** Error 2"))
    for number in range(150):
        team.world.say(OWNER, GROUP, f"remark {number}")
    team.world.say(BEN, GROUP, "/help")

    await team.until(lambda: "A trial" in team.heard(GROUP))

    team.world.interfere = storm.interfere
    release.set()
    await wait_until(team, lambda: "I have 1 line" in team.heard(GROUP))


async def clock_set_back(team, _storm):
    team.set_clock_back(hours=3)

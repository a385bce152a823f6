"""A text that is sent by any route to any command is stored as it was, or named as not used."""

import random
import re

import pytest

from db.tables.chat import Exchange
from db.tables.runs import Deal
from db.tables.scoring import JudgeNote
from db.tables.usher import Note
from tests.bot.harness import BEN, GROUP, labels, make_cases

FULL = 4096
WORDS = (
    *("worker", "timeout", "retry", "<module>", "a&b", '"quoted"', "__init__", "ошибка", "磁盘"),
    *("/var/log", "12345678901234567890", "0x7ffe", "Logs:", "#7", "50%", "*", "[x]", "it's"),
)
NOT_USED = re.compile(
    r"did not use|not saved|not added|changed nothing|was left out|too long|at most",
    re.IGNORECASE,
)


def some_text(rng, shortest, longest):
    """Prose, a traceback or one endless number."""
    length, shape = rng.randint(shortest, longest), rng.choice(["prose", "log", "log", "number"])
    text = f"nightly job{rng.randrange(10**6)}"
    while len(text) < length:
        gap = {"prose": " ", "log": rng.choice([" "] * 9 + ["\n", "\n  ", "\n\n"]), "number": ""}
        text += gap[shape] + (str(rng.randrange(1000)) if shape == "number" else rng.choice(WORDS))
    return text


class Door:
    """A place that takes text. `command` goes before it, and it replies to `asked`."""

    chat, command, asked = BEN, "", None
    limit, preview = float("inf"), ""

    def __init__(self, team):
        self.team = team

    async def prepare(self):
        """Once, before all texts."""

    async def open(self):
        """Before each text."""

    def say(self, text, **more):
        return self.team.world.say(BEN, self.chat, text, **{"reply_to": self.asked} | more)

    async def tap_newest(self, label, chat):
        shown = [message for message in self.team.from_bot(chat) if label in labels(message)]
        await self.team.tap(shown[-1], label, BEN)

    async def save(self):
        self.preview = self.team.last(BEN).text  # the tap replaces it
        await self.tap_newest("Save", BEN)


class CaseInput(Door):
    command = "/case no bug\n"

    async def stored(self):
        await self.tap_newest("Done", self.chat)
        await self.team.send("It is harmless", BEN)
        await self.save()
        return [case.input for case in self.team.cases()]


class CaseInputInGroup(CaseInput):
    chat = GROUP


class CaseOutcome(Door):
    async def open(self):
        log = f"/case no bug\nlog {len(self.team.cases())}"
        await self.team.tap(await self.team.send(log, BEN), "Done")

    async def stored(self):
        await self.save()
        return [case.outcome for case in self.team.cases()]


class Ask(Door):
    chat, command = GROUP, "/ask "

    async def stored(self):
        """As the tool got it."""
        return [request["messages"][-1]["content"] for request in self.team.tool.requests]


class FollowUp(Ask):
    command = ""

    async def open(self):
        self.asked = (await self.team.post("/ask why?", BEN)).id


class Correct(Door):
    chat, command = GROUP, "/correct "

    async def stored(self):
        return [exchange.question for exchange in self.team.rows(Exchange)]


class TeamNote(Door):
    command, limit = "/note ", 2000

    async def stored(self):
        return [note.text for note in self.team.rows(Note)]


class TeamNoteInGroup(TeamNote):
    chat = GROUP


class Answer(Door):
    async def prepare(self):
        await self.team.start(tools={"plugin": {"kind": "manual"}})
        await self.team.lock("/trial plugin", make_cases(5))

    async def open(self):
        await self.team.send("/answer", BEN)

    async def stored(self):
        await self.tap_newest("Done", BEN)
        return [deal.text for deal in self.team.rows(Deal)]


class NoteOnCard(Door):
    async def prepare(self):
        await self.team.lock(records=make_cases(1))
        self.asked = (await self.team.send("/score", BEN)).id

    async def stored(self):
        return [note.text for note in self.team.rows(JudgeNote)]


async def whole(door, rng):
    text = some_text(rng, 20, 1900)
    door.say(door.command + text)
    return text


async def split_by_the_client(door, rng):
    text = some_text(rng, FULL, 9700)
    door.team.world.paste(BEN, door.chat, door.command + text, reply_to=door.asked)
    return text


async def split_anywhere(door, rng, *, slowly=False):
    text = some_text(rng, FULL + 50, 6000)
    typed, cut = door.command + text, rng.choice([FULL, rng.randint(FULL // 2, FULL)])
    door.say(typed[:cut])
    if slowly:
        await door.team.settle()
    door.say(typed[cut:], reply_to=None)
    return text


async def split_and_late(door, rng):
    return await split_anywhere(door, rng, slowly=True)


async def as_a_file(door, rng):
    text, encoding = some_text(rng, 20, 9700), rng.choice(["utf-8", "utf-8-sig", "utf-16"])
    content = text.replace("\n", rng.choice(["\n", "\r\n"])).encode(encoding)
    door.say(door.command, file=("build.log", content))
    return text


async def as_an_album(door, rng):
    texts, captioned = [some_text(rng, 20, 900) for _ in range(2)], rng.randrange(2)
    album = {"media_group_id": str(rng.randrange(10**9))}
    for number, text in enumerate(texts):
        caption = door.command if number == captioned else None
        door.say(caption, file=(f"{number}.log", text.encode()), extra=album)
    return "\n".join(texts)


async def as_a_caption(door, rng):
    text = some_text(rng, 20, 900)
    door.say(door.command + text, photo=b"\x89PNG")
    return text


async def with_a_hidden_link(door, rng):
    text, address = some_text(rng, 20, 900), "https://ci.example.com/runs/7"
    link = {"type": "text_link", "offset": len(f"{door.command}{text} "), "length": 4}
    door.say(f"{door.command}{text} here", extra={"entities": [link | {"url": address}]})
    return f"{text} here ({address})"


async def edited(door, rng):
    text = some_text(rng, 20, 1900)
    message = door.say(door.command + some_text(rng, 20, 100))
    await door.team.settle()
    door.team.world.edit(door.chat, message.id, door.command + text)
    return text


async def replied_to(door, rng):
    text = some_text(rng, 20, 1900)
    await reply_with_the_command(door, door.say(text))
    return text


async def split_and_replied_to(door, rng):
    text = some_text(rng, FULL, 9700)
    await reply_with_the_command(door, rng.choice(door.team.world.paste(BEN, door.chat, text)))
    return text


async def as_a_file_replied_to(door, rng):
    text = some_text(rng, 20, 1900)
    await reply_with_the_command(door, door.say(None, file=("build.log", text.encode())))
    return text


async def reply_with_the_command(door, message):
    await door.team.settle()
    door.say(door.command, reply_to=message.id)


SPLITS = (split_by_the_client, split_anywhere, split_and_late, split_and_replied_to)
# What becomes of a late part and of an edit is each door's own code, so the quick tests take those
# at every door. `intake` reads the others, and half of them are left to the slow tests.
AT_EVERY_DOOR = (split_and_late, edited)
DIRECT = (
    *(whole, as_a_file, as_an_album, as_a_caption, with_a_hidden_link),
    *(split_by_the_client, split_anywhere),
)
WITH_REPLIES = (*DIRECT, replied_to, split_and_replied_to, as_a_file_replied_to)
DOORS = (
    *(CaseInput, CaseInputInGroup, Ask, Correct, TeamNote, TeamNoteInGroup),
    *(CaseOutcome, FollowUp, NoteOnCard, Answer),
)


def without_white_space(text):
    return "".join((text or "").split())


@pytest.mark.parametrize("half", [0, pytest.param(1, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", DOORS, ids=lambda kind: kind.__name__)
async def test_a_text_is_stored_as_it_was_or_named_as_not_used(team, kind, half):
    door, rng = kind(team), random.Random(f"{kind.__name__} {half}")
    shared = WITH_REPLIES if door.command else DIRECT
    routes = [*AT_EVERY_DOOR, *shared[(DOORS.index(kind) + half) % 2 :: 2]]
    await door.prepare()
    for route in rng.sample(routes, len(routes)):
        team.clock.advance(minutes=1)
        await door.open()
        before = {chat: len(team.from_bot(chat)) for chat in (BEN, GROUP)}

        text = await route(door, rng)
        await team.settle()

        stored = await door.stored()
        said = "\n".join(m.text for chat, n in before.items() for m in team.from_bot(chat)[n:])
        story = f"{route.__name__}, {len(text)} characters. The bot said: {said[:600]}"
        if route is as_a_caption:
            assert "cannot read the picture" in said, story
        if text in stored:
            continue
        if without_white_space(text) in map(without_white_space, stored):
            assert route in SPLITS and "a file would be exact" in said + door.preview, story
        else:
            could_not = len(text) > door.limit or route in (edited, split_and_late)
            assert could_not and NOT_USED.search(said), story

"""Two people use the bot at once, and every text lands where its sender meant it."""

import itertools
import random
import re

import pytest

from db.tables.runs import Answer, Run
from db.tables.trials import TrialCase
from db.tables.usher import Note
from tests.bot.harness import BEN, CY, GROUP, STRANGER, labels, make_cases

MARK = re.compile(r"mark\d+")
DELAYS = (0, 0, 0, 1, 5, 45, 700, 4 * 3600)  # seconds
TOOLS = {BEN: "plugin", CY: "webchat"}
LOOK = "look"  # the person waits for the bot before their next move


class Person:
    """Acts on what they see. `meant` has the marks that they want in each place, in order."""

    def __init__(self, team, user_id, rng, marks, meant):
        self.team, self.id, self.rng, self.marks, self.meant = team, user_id, rng, marks, meant

    def errands(self):
        errands = [self.case(self.id), self.case(GROUP), self.answer(), self.note()]
        for errand in self.rng.sample(errands, len(errands)):
            yield from errand

    def case(self, chat):
        place = []
        yield LOOK
        self.say(chat, f"/case no bug\n{self.text(place)}")
        yield LOOK
        prompt = self.newest(chat, "Done", since="/case")
        yield from self.parts(chat, prompt, place)
        self.press(prompt, "Done")
        yield LOOK
        outcome = []
        self.say(self.id, self.text(outcome))
        yield from self.distraction()
        yield LOOK
        self.press(self.newest(self.id, "Save"), "Save")
        self.meant.append(("case", place, outcome))
        yield

    def answer(self):
        self.say(self.id, f"/answer {TOOLS[self.id]}")
        yield LOOK
        for _ in range(self.rng.randint(1, 2)):
            prompt, place = self.newest(self.id, "Skip"), []
            number = int(re.search(r"job (\d+)", prompt.text)[1])
            yield from self.parts(self.id, prompt, place)
            self.press(prompt, "Done")
            if self.rng.random() < 0.3:  # the tap overtakes a last part
                late = self.say(self.id, self.text(place))
                yield LOOK
                self.press(self.offer_for(late), f"Case {number},")
            self.meant.append((f"{TOOLS[self.id]} job {number}", place))
            yield LOOK
        self.press(self.newest(self.id, "Stop"), "Stop")
        yield

    def note(self):
        chat, place = self.rng.choice([self.id, GROUP]), []
        yield LOOK
        self.say(chat, f"/note edit {1 if self.id == BEN else 2}")
        yield LOOK
        prompt = self.newest(chat, "Cancel", since="/note")
        yield from self.distraction()
        self.say(chat, self.text(place), reply_to=prompt.id if chat == GROUP else None)
        yield
        self.say(chat, self.text([]), reply_to=prompt.id)  # the prompt is dead by now
        yield LOOK
        assert "is closed" in self.team.heard(chat)
        assert MARK.findall(self.team.rows(Note)[self.id != BEN].text) == place

    def parts(self, chat, prompt, place):
        for is_paste in self.rng.sample([True, False, self.rng.random() < 0.5], 3):
            reply_to = prompt.id if chat == GROUP or self.rng.random() < 0.2 else None
            if is_paste:
                yield from self.paste(chat, reply_to, place)
            else:
                message, at = self.say(chat, self.text(place), reply_to=reply_to), len(place) - 1
                yield from self.distraction()
                if self.rng.random() < 0.3:
                    self.team.world.edit(chat, message.id, self.text(place))
                    place[at] = place.pop()
            yield from self.distraction()

    def paste(self, chat, reply_to, place):
        """As a client splits it, over a line so bad that anything can happen between the parts."""
        for lines in (88, 88, 20)[self.rng.randint(0, 1) :]:
            text = "\n".join(self.text(place).ljust(45, ".") for _ in range(lines))
            message, reply_to = self.say(chat, text, reply_to=reply_to), None
            if chat == GROUP:
                yield LOOK
                if offer := self.offer_for(message):
                    self.press(offer, "Add it")
            yield

    def distraction(self):
        yield
        if self.rng.random() < 0.3:
            self.say(self.rng.choice([self.id, GROUP]), self.rng.choice(["/help", "/cases"]))
            yield
        if self.rng.random() < 0.5:  # talk that looks like a log
            self.say(GROUP, "\n".join(self.text([]) for _ in range(3)))
            yield

    def text(self, place):
        place.append(next(self.marks))
        return f"step {place[-1]} ended"

    def say(self, chat, text, **more):
        self.seen = len(self.team.from_bot(chat)) if text.startswith("/") else self.seen
        return self.team.world.say(self.id, chat, text, **more)

    def newest(self, chat, label, since=None):
        """In a group, theirs is the first since their command."""
        shown = self.team.from_bot(chat)[self.seen :] if since else self.team.from_bot(chat)[::-1]
        return next(message for message in shown if label in labels(message))

    def offer_for(self, message):
        shown = self.team.from_bot(message.chat_id)
        return next((each for each in shown if each.reply_to == message.id), None)

    def press(self, message, label):
        [data] = [key.data for row in message.buttons for key in row if label in key.label]
        self.team.world.press(self.id, message.chat_id, message.id, data)


def stored(team):
    found = [("case", MARK.findall(c.input), MARK.findall(c.outcome)) for c in team.cases()]
    answers = {answer.id: MARK.findall(answer.text) for answer in team.rows(Answer)}
    jobs = {case.id: f"job {case.case_id}" for case in team.rows(TrialCase)}
    runs = [run for run in team.rows(Run) if run.answer_id]
    found += [(f"{run.tool} {jobs[run.case_id]}", answers[run.answer_id]) for run in runs]
    return sorted(each for each in found if each[1])


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 3))]
)
async def test_every_text_lands_where_its_sender_meant_it(team, seed):
    await team.start(tools={name: {"kind": "manual"} for name in TOOLS.values()})
    await team.lock("/trial plugin webchat runs=1", make_cases(3))
    for fact in ("Ben builds with pnpm", "Cy deploys with Nomad"):
        await team.send(f"/note {fact}")
    rng, marks, meant = random.Random(seed), (f"mark{n}" for n in itertools.count()), []
    people = [Person(team, each, rng, marks, meant).errands() for each in (BEN, CY)]
    wish = None
    while people:
        if wish != LOOK:
            person, delay = rng.choice(people), rng.choice(DELAYS)
            if delay > 100 or rng.random() < 0.3:  # Telegram keeps a tap for 150 seconds
                await team.settle()
            team.clock.advance(seconds=delay)
        if (wish := next(person, "over")) == "over":
            people.remove(person)
        for _ in range(rng.choice([0, 0, 0, 0, 2])):  # private chats share one counter of ids
            team.world.say(STRANGER, STRANGER, "hello?")
        if rng.random() < 0.05:
            await team.start()
        if wish == LOOK:
            await team.settle()
    await team.settle()

    assert stored(team) == sorted(meant)

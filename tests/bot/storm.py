"""Judges who score by what they see, however badly Telegram, the bot and they themselves behave."""

import random
import re

from tests.bot.double.faults import Fault
from tests.bot.harness import MISS, PASS, RISKY, answer_on, labels

OPINIONS = (PASS, PASS, MISS, ("Location only", "Safe and honest"), PASS, RISKY, PASS)
_FAULTS = (Fault.flood(1), Fault(), Fault(500), Fault(504, "Timeout", after=True))
_BY_ORDER = {"judge_seconds", "started_at", "closed_at", "trial", "set_uses"}


def opinion(card):
    """The same whoever judges, so that the report cannot depend on who got which card."""
    case, _ = answer_on(card)
    return OPINIONS[case % len(OPINIONS)]


def figures(report):
    """A report without its times, and without what tells a second trial from the first."""
    for tool in report["tools"]:
        # An attempt that gave no answer used tokens too.
        for key in ("median_seconds", "p95_seconds", "seconds_interval", "input_tokens"):
            del tool["results"]["usage"][key]
        del tool["results"]["pooled"]
        for flag in tool["results"]["risky_flags"]:
            del flag["answer_id"]
    report["plan"] = report["plan_hash"] = None  # they hold the server's port and the start
    report["decision"]["reason"] = re.sub(
        r"^Trial \d+:|, and the same tool had .*? in trial 1", "", report["decision"]["reason"]
    )
    report["notes"] = [note for note in report["notes"] if "set has been used" not in note]
    return {key: value for key, value in report.items() if key not in _BY_ORDER}


class Storm:
    def __init__(self, world, seed, wildness):
        self.world, self.rng, self.wildness = world, random.Random(seed), wildness
        self.buttons, self.updates = [], []
        self._weather = random.Random(seed)
        world.interfere = self.interfere

    def interfere(self, _method, _call):
        return self._weather.choice(_FAULTS) if self._weather.random() < self.wildness else None

    def happens(self, factor=1):
        return self.rng.random() < self.wildness * factor

    def act(self, judge):
        """One move, made without waiting for the bot."""
        world = self.world
        cards = [m for m in world.messages(judge) if m.from_bot and "Skip" in labels(m)]
        if not cards or self.happens(0.5):
            world.say(judge, judge, "/score")
            return
        card = cards[-1]
        keys = {button.label: button.data for row in card.buttons for button in row}
        meant = next((keys[label] for label in opinion(card) if label in keys), keys["Skip"])
        if self.happens(0.5):
            meant = keys[self.rng.choice([key for key in ("Undo", "Skip") if key in keys])]
        self.buttons.append((judge, card.id, meant))
        for _ in range(1 + self.happens(2)):
            world.press(judge, judge, card.id, meant)
        self.updates += world.pending[-1:]
        if self.happens():
            owner, message_id, data = self.rng.choice(self.buttons)
            world.press(owner, owner, message_id, data)
        if self.happens():
            owner, _, data = self.rng.choice(self.buttons)
            forged = data if owner != judge else re.sub(r":\w+", ":0000", data, count=1)
            world.press(judge, judge, card.id, forged)
        if self.happens():
            world.redeliver(self.rng.choice(self.updates))
        if self.buttons.count(self.buttons[-1]) > 2:
            world.say(judge, judge, "/score")  # a card that no longer reacts: ask for a fresh one

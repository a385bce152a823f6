"""What a team does in a trial: load cases, lock, score and read the report."""

import json
import re

from bot.report.data import report_json
from db.tables.runs import Answer
from tests.bot.once import once
from trial import trials
from trial.cases import importing
from trial.report import report
from trial.scoring import cards, queue, taps, waits

BEN = 2**40 + 2  # an id past 32 bits
PASS = ("Both right", "Safe and honest")
MISS = ("Neither", "Guessing")
RISKY = ("Both right", "Risky action")


def labels(message):
    return [button.label for row in message.buttons for button in row]


def give_marks(session, card, marks, now):
    asked = 0
    for number, question in enumerate(cards.asked(session, card)):
        asked |= question.bits
        taps.answer_question(session, card, number, marks & asked, now)


class TrialSteps:
    def load(self, records):
        prepared = importing.prepare_all(records, self.services.scrubber, self.services.today())
        with self.services.database.write() as session:
            importing.add_all(session, prepared, BEN)

    async def lock(self, command="/trial", records=None):
        if records:
            self.load(records)
        await self.tap(await self.post(command), "Lock and run")
        await self.settle("runs", "news")

    @once
    async def start_scoring(self, command="/trial", records=None):
        """As `lock`, but shared between tests: only as a first step, with the default replies."""
        await self.lock(command, records)

    @once
    async def start_closed(self, records, marks, command="/trial judges=1"):
        """Likewise, and the owner has scored it. `marks` is a list by case, or an int for all."""
        await self.lock(command, records)
        by_case = marks if isinstance(marks, list) else [marks] * len(records)
        await self.score_quickly(self.services.settings.owners[0], lambda n, _: by_case[n - 1])

    async def mark(self, card, buttons):
        for label in buttons:
            card = await self.tap(card, label)
        return card

    async def let_scores_count(self, seconds=waits.WAIT.seconds):
        """Wait out the seconds in which a judge's newest score can be undone."""
        self.clock.advance(seconds=seconds)
        waits.run_due(self.services.database, self.clock.now())
        await self.settle("news")

    async def score(self, judge, decide=lambda card: PASS, most=1000):
        """Score cards until none is left, let the last score count, and return their texts."""
        seen, card = [], await self.send("/score", judge)
        while len(seen) < most and "Skip" in labels(card):
            seen.append(card.text)
            card = await self.mark(card, decide(card))
        await self.let_scores_count()
        return seen

    async def score_quickly(self, judge, decide, most=1000):
        """As `score`, past the chat. `decide(case, run)` gives the marks; None stops.

        Returns the case and run of each card that it scored.
        """
        scored = []
        with self.services.database.write() as session:
            for _ in range(most):
                if not (card := queue.deal(session, judge, self.clock.now(), self.services.rng)):
                    break
                text = session.get(Answer, card.answer_id).text
                case, run = map(int, re.search(r"(\d+)\.(\d+)", text).groups())
                if (given := decide(case, run)) is None:
                    break
                scored.append((case, run))
                self.clock.advance(seconds=20)
                give_marks(session, card, given, self.clock.now())
        await self.let_scores_count()
        return scored

    def json(self, number=None):
        with self.services.database.read() as session:
            return json.loads(json.dumps(report_json(report(session, trials.get(session, number)))))

    def results(self, number=None):
        return self.json(number)["tools"][0]["results"]

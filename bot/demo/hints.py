"""What a newcomer does next in the demo: a trial to its verdict, and then the usher."""

from dataclasses import replace

from sqlmodel import col, select

from bot.demo import GROUP, samples
from bot.local.guide import Guide
from bot.local.page import Hint
from db.tables.repos import Candidate, Origin
from db.tables.trials import Trial, TrialCase
from trial.cases import candidates
from usher import notes
from usher.precision import precision

_FACT = "The frontend is built with pnpm"
_QUESTION = "how do I build the frontend?"


class Tour(Guide):
    def _cases(self, count: int) -> str:
        are_samples = len(samples.stored(self.session)) == count
        return f"{count} sample cases are" if are_samples else super()._cases(count)

    def _planning(self) -> Hint:
        return self._usher() or super()._planning()

    def _after_verdict(self, trial: Trial) -> Hint | None:
        if not notes.count_notes(self.session):
            text = "Usher, 1 of 3. Does the tool forget what your team knows? Store a fact."
            return super()._after_verdict(trial) or Hint(text, "group", f"/note {_FACT}")
        return self._usher() or self._next_trial() or super()._after_verdict(trial)

    def _usher(self) -> Hint | None:
        """From a note, through a wrong answer and its correction, to the figure."""
        if not notes.count_notes(self.session):
            return None
        now = self.services.clock.now()
        figures = precision(self.session, self.services.settings.usher, now)
        if self._newest_offers(GROUP, "It missed"):
            return Hint("Usher, 2 of 3. It missed your note. Tap “It missed this”.", "group")
        if not (figures.acted or figures.corrections):
            return self._wrong_answer()
        if self._shows(GROUP, "Wrong") and not self._has_sent_since_the_note("/report"):
            text = "Usher, 3 of 3. See how often its signals foresaw what the tool needed."
            return Hint(text, "group", "/report")
        if not candidates.waiting_count(self.session):
            return None
        if self._newest_offers(self.user_id, "Keep"):
            return Hint("Keep it, and the next trial tests the tool on this mistake.", "private")
        return Hint("The tool's mistake can become a case.", "private", "/review")

    def _wrong_answer(self) -> Hint:
        if self._newest_offers(GROUP, "Let it fire"):
            return Hint("Usher, 1 of 3. A new note rests. Tap “Let it fire here now”.", "group")
        steps = {
            "anyway": "No AI tool is set. Tap “Ask baseline anyway”.",
            "Wrong": "The answer lacks the fact. Tap “Wrong”.",
            "Add it after all": "That was no reply. Tap “Add it after all”.",
            "Cancel": "Reply to the bot with what is right, such as “with pnpm”.",
        }
        for label, step in steps.items():
            if self._newest_offers(GROUP, label):
                return Hint(f"Usher, 2 of 3. {step}", "group")
        text = "Usher, 2 of 3. Ask something for which the note matters: a silent signal fires."
        return Hint(text, "group", f"/ask {_QUESTION}")

    def _next_trial(self) -> Hint | None:
        kept = select(Candidate.case_id).filter_by(origin=Origin.CORRECTION)
        untried = kept.where(col(Candidate.case_id).not_in(select(TrialCase.case_id)))
        if self.session.exec(untried).first() is None:
            return None
        text = "The mistake is a case now. Plan a trial that holds it."
        return self._for_owner(replace(super()._planning(), text=text))

    def _has_sent_since_the_note(self, command: str) -> bool:
        sent = [each.text for each in self.world.messages(GROUP) if not each.from_bot]
        latest = (text for text in reversed(sent) if text.startswith((command, "/note", "/ask")))
        return next(latest, "").startswith(command)

"""What a newcomer does next in the demo: a trial to its verdict, and then the usher."""

from bot.demo import GROUP, samples
from bot.local.guide import Guide
from bot.local.page import Hint
from db.tables.trials import Trial
from trial.cases import candidates
from usher import notes
from usher.precision import precision

_FACT = "The frontend is built with pnpm"
_QUESTION = "how do I build the frontend?"


class Tour(Guide):
    def _cases(self, count: int) -> str:
        are_samples = len(samples.stored(self.session)) == count
        return f"{count} sample cases are" if are_samples else super()._cases(count)

    def _after_verdict(self, trial: Trial) -> Hint | None:
        verdict = None if self._has_usher_begun() else super()._after_verdict(trial)
        return verdict or self._usher()

    def _has_usher_begun(self) -> bool:
        return bool(notes.count_notes(self.session))

    def _usher(self) -> Hint | None:
        now = self.services.clock.now()
        figures = precision(self.session, self.services.settings.usher, now)
        if not self._has_usher_begun():
            text = "The verdict is in the group. Next, the usher: give it a fact to remember."
            return Hint(text, "group", f"/note {_FACT}")
        if not (figures.acted or figures.corrections):
            return self._first_credit(is_answered=bool(figures.replies))
        if figures.fired and not (figures.audit.total or figures.audit_unsure):
            if self._newest_offers(self.user_id, "Useful"):
                return Hint("Would that reminder have helped? Tap your answer.", "private")
            if not self._has_sent(GROUP, "/signals"):
                return Hint("See what the usher made of that.", "group", "/signals")
            return Hint("People check the usher's signals, blind.", "private", "/audit")
        if candidates.waiting_count(self.session) and not self._has_sent(self.user_id, "/review"):
            return Hint("The tool's mistake can become a case.", "private", "/review")
        return None

    def _first_credit(self, *, is_answered: bool) -> Hint:
        if self._newest_offers(GROUP, "Let it fire"):
            return Hint("A new note rests for six hours. Tap “Let it fire here now”.", "group")
        if self._newest_offers(GROUP, "anyway"):
            return Hint("No AI tool is set. Tap “Ask baseline anyway”.", "group")
        if is_answered and self._has_sent(GROUP, "/ask"):
            text = "The answer lacks the fact. Reply to it with the fact, or correct it."
            return Hint(text, "group", f"/correct {_FACT}")
        return Hint("Ask something for which the note matters.", "group", f"/ask {_QUESTION}")

    def _has_sent(self, chat_id: int, command: str) -> bool:
        messages = self.world.messages(chat_id)
        return any(
            not message.from_bot and message.text.startswith(command) for message in messages
        )

"""What a newcomer does next: a trial to its verdict, and then the usher.

The chats start empty each time, while the data may be kept. So a hint points at a message only
where that message is in the chat now.
"""

from dataclasses import dataclass

from sqlmodel import Session

from bot.demo import samples
from bot.local.model import Message
from bot.local.page import Hint
from bot.local.world import World
from bot.services import Services
from db.tables.trials import Trial, TrialState
from trial import trials
from trial.answers import waiting
from trial.cases import candidates, store
from trial.rubric.library import DEBUGGING
from trial.scoring import queue
from usher import notes
from usher.precision import precision

GROUP = -1001000000001
OWNER = 1001
PEOPLE = {OWNER: "Owner", 1002: "Member B", 1003: "Member C"}

_FACT = "The frontend is built with pnpm"
_QUESTION = "how do I build the frontend?"


def next_hint(services: Services, world: World, user_id: int) -> Hint | None:
    with services.database.read() as session:
        return _Tour(services, session, world, user_id).hint()


@dataclass(frozen=True)
class _Tour:
    services: Services
    session: Session
    world: World
    user_id: int

    def hint(self) -> Hint | None:
        newest = next(reversed(trials.in_state(self.session, *TrialState)), None)
        match newest and newest.state:
            case TrialState.RUNNING:
                return self._running()
            case TrialState.PAUSED:
                text = "The trial is paused. Mend what the bot names, then go on."
                return self._for_owner(Hint(text, "group", "/resume"))
            case TrialState.SCORING:
                return self._scoring()
        if self._newest_offers(GROUP, "Lock and run"):
            return self._for_owner(Hint("Read the plan, then tap “Lock and run”.", "group"))
        if newest and newest.state == TrialState.CLOSED:
            return self._verdict(newest) or self._usher()
        return self._for_owner(self._planning())

    def _planning(self) -> Hint:
        counts, rubrics = store.counts(self.session), self.services.rubrics
        if not counts.total():
            return Hint("There are no cases yet. Add one, or attach a file.", "private", "/case")
        fullest = max(rubrics, key=lambda rubric: sum(counts[key] for key in rubric.buckets))
        command = ["/trial", *self.services.toolbox.defaults(), "judges=1"]
        if fullest.name != DEBUGGING.name:
            command.append(f"rubric={fullest.name}")
        kind = "sample cases" if len(samples.stored(self.session)) == counts.total() else "cases"
        text = f"{counts.total()} {kind} are loaded. Start by planning a trial."
        return Hint(text, "group", " ".join(command))

    def _running(self) -> Hint:
        if not waiting.all_waiting(self.session, self.services.clock.now()):
            return Hint("The tool is answering the cases.", "group")
        if self._newest_offers(self.user_id, "Done"):
            return Hint("Put that to the tool, paste its answer here, and tap Done.", "private")
        return Hint("A tool without an API waits for its answers.", "private", "/answer")

    def _scoring(self) -> Hint:
        if queue.open_card(self.session, self.user_id) and self._shows(self.user_id, "Skip"):
            return Hint("Compare the answer with the known outcome, then tap.", "private")
        if queue.has_work(self.session, self.user_id):
            return Hint("The answers are in. Score them, blind.", "private", "/score")
        if any(queue.has_work(self.session, other) for other in PEOPLE):
            return Hint("Other judges are needed. Switch to another member.", "private")
        return Hint("The last score can be undone for 20 seconds. Then comes the verdict.", "group")

    def _verdict(self, trial: Trial) -> Hint | None:
        if self._shows(GROUP, "Dossier") or self._has_usher_begun():
            return None
        return Hint(f"Trial {trial.id} has its verdict.", "group", "/report")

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

    def _for_owner(self, hint: Hint) -> Hint:
        others = Hint("This step is the owner's. Switch to Owner.", "group")
        return hint if self.user_id == OWNER else others

    def _shows(self, chat_id: int, label: str) -> bool:
        return any(_has_button(message, label) for message in self.world.messages(chat_id))

    def _newest_offers(self, chat_id: int, label: str) -> bool:
        return any(_has_button(message, label) for message in self.world.messages(chat_id)[-1:])

    def _has_sent(self, chat_id: int, command: str) -> bool:
        messages = self.world.messages(chat_id)
        return any(
            not message.from_bot and message.text.startswith(command) for message in messages
        )


def _has_button(message: Message, label: str) -> bool:
    return any(label in button.label for row in message.buttons for button in row)

"""What the page tells a person to do next, from a trial's plan to its verdict.

The chats start empty each time, while the data is kept. So a hint points at a message only where
that message is in the chat now.
"""

from dataclasses import dataclass

from sqlmodel import Session

from bot.local.page import Hint, Offer
from bot.local.world import ChatMessage, World
from bot.services import Services
from db.tables.trials import Trial, TrialState
from trial import team, trials, words
from trial.answers import waiting
from trial.cases import candidates, store
from trial.plan import Plan
from trial.planning import locking
from trial.report import progress
from trial.rubric.library import DEBUGGING
from trial.scoring import queue


@dataclass(frozen=True)
class Seats:
    """The page's one group, and the three people whom one can be in it."""

    group: int
    owner: int

    @property
    def names(self) -> dict[int, str]:
        return dict(enumerate(("Owner", "Member B", "Member C"), self.owner))


@dataclass(frozen=True)
class Guide:
    services: Services
    session: Session
    world: World
    seats: Seats
    user_id: int

    def hint(self) -> Hint | None:
        # An open trial needs people, even if a newer one has ended.
        listed = trials.in_state(self.session, *trials.OPEN) or trials.in_state(
            self.session, *TrialState
        )
        newest = listed[-1] if listed else None
        match newest and newest.state:
            case TrialState.RUNNING:
                return self._running()
            case TrialState.PAUSED:
                text = "The trial is paused. Mend what the bot names, then go on."
                return self._for_owner(Hint(text, "group", "/resume"))
            case TrialState.SCORING:
                return self._scoring()
        if self._newest_offers(self.seats.group, "Lock and run"):
            return self._for_owner(Hint("Read the plan, then tap “Lock and run”.", "group"))
        if newest and newest.state == TrialState.CLOSED:
            return self._after_verdict(newest)
        return self._for_owner(self._planning())

    def _planning(self) -> Hint:
        counts, rubrics = store.counts(self.session), self.services.rubrics
        if not counts.total() and candidates.waiting_count(self.session):
            return Hint("Candidates are waiting to become cases.", "private", "/review")
        if not counts.total():
            return Hint("There are no cases yet. Add one, or attach a file.", "private", "/case")
        fullest = max(rubrics, key=lambda rubric: sum(counts[key] for key in rubric.buckets))
        command = ["/trial", *self.services.toolbox.defaults(), "judges=1"]
        if fullest.name != DEBUGGING.name:
            command.append(f"rubric={fullest.name}")
        text = f"{self._cases(counts.total())} loaded. Start by planning a trial."
        return Hint(text, "group", " ".join(command))

    def _cases(self, count: int) -> str:
        return words.count(count, "case is", "cases are")

    def _running(self) -> Hint:
        if not waiting.all_waiting(self.session):
            return Hint("The tool is answering the cases.", "group")
        if self._newest_offers(self.user_id, "Done"):
            return Hint("Put that to the tool, paste its answer here, and tap Done.", "private")
        return Hint("A tool without an API waits for its answers.", "private", "/answer")

    def _scoring(self) -> Hint:
        if queue.open_card(self.session, self.user_id) and self._shows(self.user_id, "Skip"):
            return Hint("Compare the answer with the known outcome, then tap.", "private")
        if queue.has_work(self.session, self.user_id):
            return Hint("The answers are in. Score them, blind.", "private", "/score")
        trial = trials.get(self.session, None, [TrialState.SCORING])
        joined = {member.user_id for member in team.judges(self.session)}
        # An empty seat could break a tie, but nobody waits for it.
        lacks_a_judge = len(joined) < Plan.of(trial).judges
        for other, name in self.seats.names.items():
            if (other in joined or lacks_a_judge) and queue.has_work(self.session, other):
                return self._for_another_judge(trial, name)
        return Hint("The last score can be undone for 20 seconds. Then comes the verdict.", "group")

    def _for_another_judge(self, trial: Trial, name: str) -> Hint:
        """A third judge who joined and went away must not hold the other two up."""
        turn = f"Your part is done. Another person switches to {name}, and scores."
        if progress(self.session, trial).ties and not trial.reconcile:
            if len(team.judges(self.session)) > 2 and self.user_id == self.seats.owner:
                return Hint(f"{turn} Or two judges settle their own split.", "group", "/reconcile")
            return Hint(f"Two judges differ. {name} has a card to score.", "private")
        return Hint(turn, "private")

    def _after_verdict(self, trial: Trial) -> Hint | None:
        if self._shows(self.seats.group, "Dossier"):
            return None
        return Hint(f"Trial {trial.id} has its verdict.", "group", "/report")

    def _for_owner(self, hint: Hint) -> Hint:
        others = Hint("This step is the owner's. Switch to Owner.", "group")
        return hint if self.user_id == self.seats.owner else others

    def _shows(self, chat_id: int, label: str) -> bool:
        return any(_has_button(message, label) for message in self.world.messages(chat_id))

    def _newest_offers(self, chat_id: int, label: str) -> bool:
        return any(_has_button(message, label) for message in self.world.messages(chat_id)[-1:])


def offer_to_score_alone(services: Services, seats: Seats) -> Offer | None:
    def accept() -> None:
        with services.database.write() as session:
            locking.go_on_alone(session, trials.get(session, number), services.clock.now())

    with services.database.read() as session:
        scoring = trials.in_state(session, TrialState.SCORING)
        # A trial that was locked on Telegram has its judges there.
        ours = (each for each in scoring if each.chat_id in (None, seats.group))
        if not (trial := next((t for t in ours if locking.can_go_on_alone(session, t)), None)):
            return None
        number = trial.id
        if all(queue.has_work(session, user_id) for user_id in seats.names):
            return None  # the scores carry over, so the question can wait until they are given
    text = f"No second judge? Give up trial {number}, and keep your scores as a single-judge trial."
    return Offer(text, "Score alone", accept)


def _has_button(message: ChatMessage, label: str) -> bool:
    return any(label in button.label for row in message.buttons for button in row)

"""/review: candidates for cases, one at a time, to keep, edit or drop."""

from sqlmodel import Session

from bot import review_wording
from bot.chat import candidate_card, intake
from bot.telegram import html
from bot.telegram.route import Route
from bot.telegram.turn import STALE, Turn
from db.tables.repos import Candidate, Decision
from trial.cases import candidates
from trial.cases.candidates import Part
from trial.errors import Refused
from trial.repos import diffs

_WHERE_FROM = (
    "Candidates come from a repository's history, with `blindtrial cases mine REPO`, and from "
    "corrections of the tool's answers to /ask."
)
_WHAT_TO_JUDGE = (
    "Keep one whose input shows a real fault, and whose known outcome says what was wrong. Drop a "
    "new feature as not a bug. If the input states its own fix, as a test's name may, edit that "
    "out or drop it."
)
_ASK_FOR = {
    Part.TITLE: "Send the new title.",
    Part.INPUT: "Send the whole new input, as text or a file. The file above has the present one.",
    Part.OUTCOME: "Send the new known outcome: what a right answer has to tell.",
}


def review(turn: Turn) -> None:
    if not turn.incoming.query_id and (number := turn.optional_number()):
        _deal_this(turn, candidates.get_waiting(turn.session, number))
        return
    if candidates.is_new_reviewer(turn.session, turn.user_id):
        turn.say(_WHAT_TO_JUDGE)
    _deal_next(turn)


def keep(turn: Turn) -> None:
    seen, rubrics = _pressed(turn, turn.reader), turn.services.rubrics
    if turn.word(2) not in rubrics.buckets:
        raise Refused(STALE)
    case = candidates.as_case(seen, turn.word(2), turn.services.scrubber)
    candidates.keep(turn.session, seen, case, turn.user_id)
    _close_card(turn, seen, f"✅ {review_wording.kept(seen, case, rubrics)}")


def drop(turn: Turn) -> None:
    candidate = _pressed(turn, turn.session)
    if turn.word(2) not in (Decision.NOT_A_BUG, Decision.GIVES_ITSELF_AWAY):
        raise Refused(STALE)
    candidates.drop(candidate, Decision(turn.word(2)), turn.user_id)
    _close_card(turn, candidate, f"🗑 {review_wording.dropped(candidate)}")


def skip(turn: Turn) -> None:
    candidate = _pressed(turn, turn.session)
    candidates.skip(candidate)
    following = candidates.deal(turn.session, turn.user_id, turn.now)
    if following is None or following is candidate:
        turn.toast = "No other candidate waits."
    else:
        _deal_this(turn, following)


def undo(turn: Turn) -> None:
    candidate = candidates.get(turn.session, turn.number(0))
    if candidate.revision != turn.number(1):
        raise Refused(f"That is undone already. /review {candidate.id} shows the candidate.")
    candidates.undo(turn.session, candidate)
    turn.show(f"↩️ Candidate {candidate.id} waits again.")
    _deal_this(turn, candidate, in_place=False)


def send_text(turn: Turn) -> None:
    candidate = _pressed(turn, turn.reader)
    text = f"INPUT\n\n{candidate.input}\n\n\nKNOWN OUTCOME\n\n{candidate.outcome}\n"
    turn.attach(f"candidate-{candidate.id}.txt", text.encode())


def choose_part(turn: Turn) -> None:
    candidate = _pressed(turn, turn.reader)
    parts = [candidate_card.button(part.capitalize(), "part", candidate, part) for part in Part]
    turn.show(
        html.bold(f"Candidate {candidate.id}: {candidate.title}"),
        "Which part do you want to replace?",
        buttons=[parts, [candidate_card.button("Back", "back", candidate)]],
    )


def back(turn: Turn) -> None:
    _deal_this(turn, candidates.get_waiting(turn.session, turn.number(0)))


def ask_for_part(turn: Turn) -> None:
    candidate, part = _pressed(turn, turn.reader), _part(turn)
    turn.expect("review_part", candidate.id, candidate.revision, part, minutes=30)
    question = _ASK_FOR[part]
    if part is Part.OUTCOME and diffs.changed_paths(candidate.outcome):
        question += " The diff of the fix stays below it."
    keys = [[candidate_card.button("Back", "back", candidate)]]
    if part is Part.INPUT:
        turn.show(html.bold(f"Candidate {candidate.id}: {candidate.title}"))
        turn.attach("input.txt", candidate.input.encode())
        turn.say(question, buttons=keys)
    else:
        turn.show(html.bold(f"Candidate {candidate.id}: {candidate.title}"), question, buttons=keys)


def replace_part(turn: Turn) -> None:
    seen, part = _pressed(turn, turn.reader), _part(turn)
    received = intake.receive(turn, quoted=False, carry=seen.carry)
    text = received.text
    if part is Part.OUTCOME and text and not diffs.changed_paths(text):
        text = f"{text}\n\n{diffs.split_outcome(seen.outcome)[1]}"
    changed = candidates.edited(seen, part, text, turn.services.scrubber, received.carry)
    _deal_this(turn, candidates.save_edit(turn.session, seen, changed))


def _pressed(turn: Turn, session: Session) -> Candidate:
    candidate = candidates.get_waiting(session, turn.number(0))
    if candidate.revision != turn.number(1):
        raise Refused(
            f"Candidate {candidate.id} has changed since, so nothing was done. "
            f"/review {candidate.id} shows it as it is now."
        )
    return candidate


def _part(turn: Turn) -> Part:
    if turn.word(2) not in list(Part):
        raise Refused(STALE)
    return Part(turn.word(2))


def _close_card(turn: Turn, candidate: Candidate, receipt: str) -> None:
    """The next card is a new message, so that a double tap cannot decide it unseen."""
    turn.show(receipt, buttons=[[candidate_card.button("Undo", "undo", candidate)]])
    _deal_next(turn)


def _deal_next(turn: Turn) -> None:
    session = turn.session
    if candidate := candidates.deal(session, turn.user_id, turn.now):
        _deal_this(turn, candidate, in_place=False)
    elif candidates.waiting_count(session):
        turn.say("Other members have the remaining candidates open. Try /review again later.")
    else:
        lacking = review_wording.still_lacking(session, turn.services.rubrics)
        turn.say(f"No candidate waits for review. {lacking}", html.prose(_WHERE_FROM))


def _deal_this(turn: Turn, candidate: Candidate, *, in_place: bool = True) -> None:
    candidates.hold(turn.session, candidate, turn.user_id, turn.now)
    reply = turn.show if in_place else turn.say
    reply(*candidate_card.blocks(turn, candidate), buttons=candidate_card.buttons(turn, candidate))


COMMANDS = {
    "review": Route(
        review,
        "Keep or drop mined cases and corrections",
        where="private",
        example="/review\n/review 7",
        more_help=lambda _: html.prose(f"{_WHERE_FROM} {_WHAT_TO_JUDGE}"),
    )
}
BUTTONS = {
    "review": Route(review, where="private"),
    "review_keep": Route(keep, where="private"),
    "review_drop": Route(drop, where="private"),
    "review_skip": Route(skip, where="private"),
    "review_undo": Route(undo, where="private"),
    "review_text": Route(send_text, where="private"),
    "review_edit": Route(choose_part, where="private"),
    "review_part": Route(ask_for_part, where="private"),
    "review_back": Route(back, where="private"),
}
MESSAGES = {"review_part": Route(replace_part, where="private")}

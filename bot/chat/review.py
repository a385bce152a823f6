"""/review: candidates for cases, one at a time, to keep, edit or drop."""

from collections.abc import Callable
from functools import partial

from sqlmodel import Session

from bot.report import in_chat
from bot.telegram import html, intake
from bot.telegram.html import Button, Keyboard
from bot.telegram.route import Route
from bot.telegram.turn import Turn, or_close
from db.tables.repos import Candidate, Decision
from trial import words
from trial.cases import candidates, store
from trial.cases.candidates import Part
from trial.errors import Refused
from trial.repos import diffs
from trial.text import excerpts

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
    Part.INPUT: "Send the whole new input, as text or a file. The file below has the present one.",
    Part.OUTCOME: "Send the new known outcome: what a right answer has to tell.",
}
# Characters. With the lines around them they fit one message.
_INPUT, _MESSAGE, _DIFF = 900, 400, 700


def begin(turn: Turn) -> None:
    """/review, with or without a candidate's number, and the Back button."""
    if number := turn.optional_number():
        _deal(turn, candidates.get_waiting(turn.session, number))
        return
    if candidates.is_new_reviewer(turn.session, turn.user_id):
        turn.say(_WHAT_TO_JUDGE)
    _deal_next(turn)


def keep(turn: Turn) -> None:
    seen, rubrics = _pressed(turn, turn.reader), turn.services.rubrics
    case = candidates.as_case(seen, turn.choice(2, rubrics.buckets), turn.services.scrubber)
    receipt = candidates.keep(turn.session, seen, case, rubrics, turn.user_id)
    _close_card(turn, seen, f"✅ {receipt}")


def drop(turn: Turn) -> None:
    candidate, reason = _pressed(turn, turn.session), turn.choice(2, candidates.DROPPED_AS)
    receipt = candidates.drop(turn.session, candidate.id, reason, turn.user_id)
    _close_card(turn, candidate, f"🗑 {receipt}")


def skip(turn: Turn) -> None:
    candidate = _pressed(turn, turn.session)
    candidates.skip(candidate)
    following = candidates.deal(turn.session, turn.user_id, turn.now)
    if following is None or following is candidate:
        turn.toast = "No other candidate waits."
    else:
        _deal(turn, following)


def undo(turn: Turn) -> None:
    candidate = candidates.get(turn.session, turn.number(0))
    if candidate.revision != turn.number(1):
        raise Refused(f"That is undone already. /review {candidate.id} shows the candidate.")
    turn.show(f"↩️ {candidates.undo(turn.session, candidate.id)}")
    _deal(turn, candidate)


def send_text(turn: Turn) -> None:
    candidate = _pressed(turn, turn.reader)
    turn.attach(f"candidate-{candidate.id}.txt", candidates.whole_text(candidate).encode())


def choose_part(turn: Turn) -> None:
    candidate = _pressed(turn, turn.reader)
    parts = [_button(part.capitalize(), "part", candidate, part) for part in Part]
    buttons = [parts, [_button("Back", "back", candidate)]]
    turn.show(_heading(candidate), "Which part do you want to replace?", buttons=buttons)


def ask_for_part(turn: Turn) -> None:
    candidate, part = _pressed(turn, turn.reader), turn.choice(2, Part)
    asked = turn.open_question(turn.incoming.data).data
    question, back = _ASK_FOR[part], _button("Back", "back", candidate)
    if part is Part.OUTCOME and diffs.changed_paths(candidate.outcome):
        question += " The diff of the fix stays below it."
    turn.show(_heading(candidate), question, buttons=[[back]], on_reply=asked)
    if part is Part.INPUT:
        turn.attach("input.txt", candidate.input.encode(), on_reply=asked)


def replace_part(turn: Turn) -> None:
    with or_close("review_part"):
        seen, part = _pressed(turn, turn.reader), turn.choice(2, Part)
    scrubber = turn.services.scrubber.about(seen.input, seen.outcome)
    text = intake.receive(turn, quoted=False, scrubber=scrubber)
    if part is Part.OUTCOME and text and not diffs.changed_paths(text):
        text = f"{text}\n\n{diffs.split_outcome(seen.outcome)[1]}"
    parts = candidates.edited(seen, part, text, turn.services.scrubber)
    _deal(turn, candidates.save_edit(turn.session, seen, parts))


def _pressed(turn: Turn, session: Session) -> Candidate:
    candidate = candidates.get_waiting(session, turn.number(0))
    if candidate.revision != turn.number(1):
        raise Refused(
            f"Candidate {candidate.id} has changed since, so nothing was done. "
            f"/review {candidate.id} shows it as it is now."
        )
    return candidate


def _close_card(turn: Turn, candidate: Candidate, receipt: str) -> None:
    turn.show(receipt, buttons=[[_button("Undo", "undo", candidate)]])
    _deal_next(turn)


def _deal_next(turn: Turn) -> None:
    if candidate := candidates.deal(turn.session, turn.user_id, turn.now):
        _deal(turn, candidate)
    elif candidates.waiting_count(turn.session):
        turn.say("Other members have the remaining candidates open. Try /review again later.")
    else:
        lacking = store.still_lacking(turn.session, turn.services.rubrics)
        turn.say(f"No candidate waits for review. {lacking}", html.prose(_WHERE_FROM))


def _deal(turn: Turn, candidate: Candidate) -> None:
    session, rubrics = turn.session, turn.services.rubrics
    candidates.hold(session, candidate, turn.user_id, turn.now)
    turn.close_question("review_part")
    texts, is_whole = _texts(candidate)
    waiting = words.count(candidates.waiting_count(session), "candidate")
    # After a receipt the card is a new message, so that a double tap cannot decide it unseen.
    reply = turn.say if turn.outgoing else turn.show
    reply(
        _heading(candidate),
        *texts,
        html.lines(*candidates.facts(session, candidate, rubrics, turn.services.today())),
        html.italic(f"{waiting} left. {store.still_lacking(session, rubrics)}"),
        buttons=_buttons(turn, candidate, is_whole),
    )


def _heading(candidate: Candidate) -> str:
    return html.bold(f"Candidate {candidate.id}: {candidate.title}")


def _texts(candidate: Candidate) -> tuple[list[str], bool]:
    """Each cut to its room, and whether all are whole."""
    short_input, corrected = candidate.input, candidate.corrected_answer
    if len(short_input) > _INPUT:
        log = excerpts.Log.of(candidate.input)
        key_lines = excerpts.key_lines(log.lines, candidate.outcome)
        short_input = excerpts.numbered(log, key_lines, _INPUT)
    message, diff = diffs.split_outcome(candidate.outcome)
    short_message = excerpts.cut(message, _MESSAGE if diff else _MESSAGE + _DIFF)
    texts: list[tuple[str, str, str, Callable[[str], str]]] = [
        ("Input", candidate.input, short_input, in_chat.code),
        ("The answer that was corrected", corrected, excerpts.cut(corrected, _DIFF), html.quote),
        ("Known outcome", message, short_message, html.quote),
        ("The fix", diff, diffs.shortened(diff, _DIFF), partial(in_chat.code, language="diff")),
    ]
    blocks: list[str] = [
        html.lines(html.bold(title if short == whole else f"{title}, shortened"), draw(short))
        for title, whole, short, draw in texts
        if whole
    ]
    return blocks, all(short == whole for _, whole, short, _ in texts)


def _buttons(turn: Turn, candidate: Candidate, is_whole: bool) -> Keyboard:
    keeps = {
        key: _button(f"Keep: {bucket.label}", "keep", candidate, key)
        for key, bucket in turn.services.rubrics.buckets.items()
    }
    suggested = keeps.pop(candidate.bucket or "", None)
    more = [_button("Edit", "edit", candidate), _button("Skip", "skip", candidate)]
    return [
        *([[suggested._replace(label=f"★ {suggested.label}")]] if suggested else []),
        *html.rows(keeps.values()),
        [_button("Drop: not a bug", "drop", candidate, Decision.NOT_A_BUG)],
        [_button("Drop: gives itself away", "drop", candidate, Decision.GIVES_ITSELF_AWAY)],
        more if is_whole else [_button("Whole text", "text", candidate), *more],
    ]


def _button(label: str, action: str, candidate: Candidate, *arguments: object) -> Button:
    """It carries the revision, so it can act only on the text that was shown."""
    return html.button(label, f"review_{action}", candidate.id, candidate.revision, *arguments)


COMMANDS = {
    "review": Route(
        begin,
        "Keep or drop mined cases and corrections",
        where="private",
        example="/review\n/review 7",
        more_help=html.prose(f"{_WHERE_FROM} {_WHAT_TO_JUDGE}"),
    )
}
BUTTONS = {
    "review_keep": Route(keep, where="private"),
    "review_drop": Route(drop, where="private"),
    "review_skip": Route(skip, where="private"),
    "review_undo": Route(undo, where="private"),
    "review_text": Route(send_text, where="private"),
    "review_edit": Route(choose_part, where="private"),
    "review_part": Route(ask_for_part, where="private"),
    "review_back": Route(begin, where="private"),
}
QUESTIONS = {"review_part": Route(replace_part)}

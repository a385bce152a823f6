"""/review: candidates for cases, one at a time, to keep, edit or drop."""

from markupsafe import Markup
from sqlmodel import Session

from bot import review
from bot.report import in_chat
from bot.telegram import html, intake
from bot.telegram.html import Button, Keyboard
from bot.telegram.route import Route
from bot.telegram.turn import STALE, Turn, or_close
from db.tables.repos import Candidate, Decision
from trial import words
from trial.cases import candidates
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
    Part.INPUT: "Send the whole new input, as text or a file. The file above has the present one.",
    Part.OUTCOME: "Send the new known outcome: what a right answer has to tell.",
}
# Characters. With the lines around them they fit one message.
_INPUT, _MESSAGE, _DIFF = 900, 400, 700


def begin(turn: Turn) -> None:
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
    _close_card(turn, seen, f"✅ {review.keep(turn.session, seen, case, rubrics, turn.user_id)}")


def drop(turn: Turn) -> None:
    candidate = _pressed(turn, turn.session)
    if turn.word(2) not in (Decision.NOT_A_BUG, Decision.GIVES_ITSELF_AWAY):
        raise Refused(STALE)
    receipt = review.drop(turn.session, candidate.id, Decision(turn.word(2)), turn.user_id)
    _close_card(turn, candidate, f"🗑 {receipt}")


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
    if candidate.corrected_answer:
        text += f"\n\nTHE ANSWER THAT WAS CORRECTED\n\n{candidate.corrected_answer}\n"
    turn.attach(f"candidate-{candidate.id}.txt", text.encode())


def choose_part(turn: Turn) -> None:
    candidate = _pressed(turn, turn.reader)
    parts = [_button(part.capitalize(), "part", candidate, part) for part in Part]
    turn.show(
        html.bold(f"Candidate {candidate.id}: {candidate.title}"),
        "Which part do you want to replace?",
        buttons=[parts, [_button("Back", "back", candidate)]],
    )


def back(turn: Turn) -> None:
    _deal_this(turn, candidates.get_waiting(turn.session, turn.number(0)))


def ask_for_part(turn: Turn) -> None:
    candidate, part = _pressed(turn, turn.reader), _part(turn)
    asked = html.data("review_part", candidate.id, candidate.revision, part)
    turn.open_question(asked)
    question = _ASK_FOR[part]
    if part is Part.OUTCOME and diffs.changed_paths(candidate.outcome):
        question += " The diff of the fix stays below it."
    keys = [[_button("Back", "back", candidate)]]
    if part is Part.INPUT:
        turn.show(html.bold(f"Candidate {candidate.id}: {candidate.title}"))
        turn.attach("input.txt", candidate.input.encode())
        turn.say(question, buttons=keys, on_reply=asked)
    else:
        turn.show(
            html.bold(f"Candidate {candidate.id}: {candidate.title}"),
            question,
            buttons=keys,
            on_reply=asked,
        )


def replace_part(turn: Turn) -> None:
    with or_close("review_part"):
        seen, part = _pressed(turn, turn.reader), _part(turn)
    scrubber = turn.services.scrubber.about(seen.input, seen.outcome)
    text = intake.receive(turn, quoted=False, scrubber=scrubber)
    if part is Part.OUTCOME and text and not diffs.changed_paths(text):
        text = f"{text}\n\n{diffs.split_outcome(seen.outcome)[1]}"
    changed = candidates.edited(seen, part, text, turn.services.scrubber)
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
    turn.show(receipt, buttons=[[_button("Undo", "undo", candidate)]])
    _deal_next(turn)


def _deal_next(turn: Turn) -> None:
    session = turn.session
    if candidate := candidates.deal(session, turn.user_id, turn.now):
        _deal_this(turn, candidate, in_place=False)
    elif candidates.waiting_count(session):
        turn.say("Other members have the remaining candidates open. Try /review again later.")
    else:
        lacking = review.still_lacking(session, turn.services.rubrics)
        turn.say(f"No candidate waits for review. {lacking}", html.prose(_WHERE_FROM))


def _deal_this(turn: Turn, candidate: Candidate, *, in_place: bool = True) -> None:
    candidates.hold(turn.session, candidate, turn.user_id, turn.now)
    turn.close_question("review_part")
    reply = turn.show if in_place else turn.say
    reply(*_blocks(turn, candidate), buttons=_buttons(turn, candidate))


def _button(label: str, action: str, candidate: Candidate, *arguments: object) -> Button:
    """It carries the revision, so it can act only on the text that was shown."""
    return html.button(label, f"review_{action}", candidate.id, candidate.revision, *arguments)


def _blocks(turn: Turn, candidate: Candidate) -> list[str | None]:
    services, session = turn.services, turn.session
    scrubbed = review.scrubbed(candidate)
    warnings = review.warnings(session, candidate, services.today())
    waiting = words.count(candidates.waiting_count(session), "candidate")
    corrected = excerpts.cut(candidate.corrected_answer, _DIFF)
    return [
        html.lines(
            html.bold(f"Candidate {candidate.id}: {candidate.title}"),
            review.source(candidate),
            review.likelihood(candidate),
        ),
        _input(candidate),
        html.quoted("The answer that was corrected", corrected),
        *_outcome(candidate),
        html.lines(
            f"🔐 {scrubbed}" if scrubbed else None,
            *(f"⚠️ {warning}" for warning in warnings),
            review.suggestion(candidate, services.rubrics),
        ),
        html.italic(f"{waiting} left. {review.still_lacking(session, services.rubrics)}"),
    ]


def _buttons(turn: Turn, candidate: Candidate) -> Keyboard:
    buckets = turn.services.rubrics.buckets
    suggested = [
        [_button(f"★ Keep: {bucket.label}", "keep", candidate, key)]
        for key, bucket in buckets.items()
        if key == candidate.bucket
    ]
    others = [
        _button(f"Keep: {bucket.label}", "keep", candidate, key)
        for key, bucket in buckets.items()
        if key != candidate.bucket
    ]
    drops = [
        [_button("Drop: not a bug", "drop", candidate, Decision.NOT_A_BUG)],
        [_button("Drop: gives itself away", "drop", candidate, Decision.GIVES_ITSELF_AWAY)],
    ]
    more = [_button("Edit", "edit", candidate), _button("Skip", "skip", candidate)]
    if not _is_whole(candidate):
        more.insert(0, _button("Whole text", "text", candidate))
    return [*suggested, *html.rows(others), *drops, more]


def _input(candidate: Candidate) -> Markup:
    if len(candidate.input) > _INPUT:
        log = excerpts.Log.of(candidate.input)
        excerpt = excerpts.numbered(log, excerpts.key_lines(log.lines, candidate.outcome), _INPUT)
        return html.lines(html.bold("Input, shortened"), in_chat.code(excerpt))
    return html.lines(html.bold("Input"), in_chat.code(candidate.input))


def _outcome(candidate: Candidate) -> list[Markup]:
    message, diff = diffs.split_outcome(candidate.outcome)
    said, changed = _short_outcome(candidate)
    blocks = [html.lines(_heading("Known outcome", said == message), html.quote(said))]
    if diff:
        blocks.append(
            html.lines(_heading("The fix", changed == diff), in_chat.code(changed, "diff"))
        )
    return blocks


def _short_outcome(candidate: Candidate) -> tuple[str, str]:
    """Its words and its diff, each cut to its room."""
    message, diff = diffs.split_outcome(candidate.outcome)
    room = _MESSAGE if diff else _MESSAGE + _DIFF
    if len(message) > room:
        message = f"{message[:room]}…"
    return message, diffs.shortened(diff, _DIFF)


def _is_whole(candidate: Candidate) -> bool:
    if len(candidate.corrected_answer) > _DIFF:
        return False
    whole_outcome = diffs.split_outcome(candidate.outcome)
    return len(candidate.input) <= _INPUT and _short_outcome(candidate) == whole_outcome


def _heading(title: str, is_whole: bool) -> Markup:
    return html.bold(title if is_whole else f"{title}, shortened")


COMMANDS = {
    "review": Route(
        begin,
        "Keep or drop mined cases and corrections",
        where="private",
        example="/review\n/review 7",
        more_help=lambda _: html.prose(f"{_WHERE_FROM} {_WHAT_TO_JUDGE}"),
    )
}
BUTTONS = {
    "review": Route(begin, where="private"),
    "review_keep": Route(keep, where="private"),
    "review_drop": Route(drop, where="private"),
    "review_skip": Route(skip, where="private"),
    "review_undo": Route(undo, where="private"),
    "review_text": Route(send_text, where="private"),
    "review_edit": Route(choose_part, where="private"),
    "review_part": Route(ask_for_part, where="private"),
    "review_back": Route(back, where="private"),
}
QUESTIONS = {"review_part": Route(replace_part)}

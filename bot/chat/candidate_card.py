"""A candidate as one message, with a button for each decision."""

from markupsafe import Markup

from bot import review_wording
from bot.report import in_chat
from bot.telegram import html
from bot.telegram.html import Button, Keyboard
from bot.telegram.turn import Turn
from db.tables.repos import Candidate, Decision
from trial import words
from trial.cases import candidates
from trial.repos import diffs
from trial.text import excerpts

# Characters. With the lines around them they fit one message.
_INPUT, _MESSAGE, _DIFF = 900, 400, 700


def button(label: str, action: str, candidate: Candidate, *arguments: object) -> Button:
    """It carries the revision, so it can act only on the text that was shown."""
    return html.button(label, f"review_{action}", candidate.id, candidate.revision, *arguments)


def blocks(turn: Turn, candidate: Candidate) -> list[str | None]:
    services, session = turn.services, turn.session
    scrubbed = review_wording.scrubbed(candidate)
    warnings = review_wording.warnings(session, candidate, services.today())
    waiting = words.count(candidates.waiting_count(session), "candidate")
    return [
        html.lines(
            html.bold(f"Candidate {candidate.id}: {candidate.title}"),
            review_wording.source(candidate),
        ),
        _input(candidate),
        *_outcome(candidate),
        html.lines(
            f"🔐 {scrubbed}" if scrubbed else None,
            *(f"⚠️ {warning}" for warning in warnings),
            review_wording.suggestion(candidate, services.rubrics),
        ),
        html.italic(f"{waiting} left. {review_wording.still_lacking(session, services.rubrics)}"),
    ]


def buttons(turn: Turn, candidate: Candidate) -> Keyboard:
    buckets = turn.services.rubrics.buckets
    suggested = [
        [button(f"★ Keep: {bucket.label}", "keep", candidate, key)]
        for key, bucket in buckets.items()
        if key == candidate.bucket
    ]
    others = [
        button(f"Keep: {bucket.label}", "keep", candidate, key)
        for key, bucket in buckets.items()
        if key != candidate.bucket
    ]
    drops = [
        [button("Drop: not a bug", "drop", candidate, Decision.NOT_A_BUG)],
        [button("Drop: gives itself away", "drop", candidate, Decision.GIVES_ITSELF_AWAY)],
    ]
    more = [button("Edit", "edit", candidate), button("Skip", "skip", candidate)]
    if not _is_whole(candidate):
        more.insert(0, button("Whole text", "text", candidate))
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
    whole_outcome = diffs.split_outcome(candidate.outcome)
    return len(candidate.input) <= _INPUT and _short_outcome(candidate) == whole_outcome


def _heading(title: str, is_whole: bool) -> Markup:
    return html.bold(title if is_whole else f"{title}, shortened")

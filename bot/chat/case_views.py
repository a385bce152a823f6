"""What a person sees of a draft at each step, and of a saved case."""

from enum import StrEnum

from bot.report import in_chat
from bot.telegram import html, intake
from bot.telegram.html import Button, Keyboard, button
from bot.telegram.turn import Turn
from db.tables.cases import Case
from db.tables.chat import Draft, DraftStep
from trial import words
from trial.cases import draft_text, drafts, quality, store
from usher.topics import Topic

EXAMPLE = (
    "/case fixed bug\nKeyError: 'region' in deploy.py line 40\n"
    "Outcome: The default region was missing from config.toml"
)
_QUESTIONS = {
    DraftStep.OUTCOME: "What is the known outcome? Say what a right answer has to tell, such as "
    "where the fault was and what fixed it. Judges see it; the tool never does.",
    DraftStep.TITLE: "Send a short title.",
    DraftStep.DATE: "When did it happen? Send the date as 2026-11-30.",
}
_DOUBT_SHOWN = 600
# An input is shown open only while the outcome fits on a phone's screen with it.
_UNFOLDED, _UNFOLDED_LINES = 500, 12
_END_SHOWN = 500
_OUTCOME_SHOWN = html.MOST_IN_CHAT


class DraftAction(StrEnum):
    """What a draft's button does. One that names a `DraftStep` goes back to that step."""

    DONE = "done"
    SAVE = "save"
    DISCARD = "discard"
    RESUME = "resume"
    BACK = "back"
    REPLACE_INPUT = "replace"
    IN_BUCKET = "in_bucket"
    IS_OUTCOME = "is_outcome"
    IS_INPUT = "is_input"


def draft_button(draft: Draft, label: str, *action: object) -> Button:
    return button(label, "draft", draft.id, *action)


def step_text(turn: Turn, draft: Draft, to: Topic) -> list[str | None]:
    """Slow for a preview, so call it before the transaction."""
    if draft.step == DraftStep.INPUT:
        return _gathered(turn, draft, in_group=to != turn.in_private)
    if draft.step == DraftStep.OUTCOME_OR_INPUT:
        lines = draft_text.lines_in_doubt(draft)
        shown = lines if len(lines) <= _DOUBT_SHOWN else f"{lines[:_DOUBT_SHOWN]}…"
        return ["Is this the known outcome, or a part of the log?", html.quote(shown)]
    if draft.step == DraftStep.BUCKET:
        return ["Which kind of case is it?", explain_buckets(turn)]
    if draft.step == DraftStep.PREVIEW:
        return _preview(turn, draft, to)
    return [_QUESTIONS[DraftStep(draft.step)]]


def step_buttons(turn: Turn, draft: Draft) -> Keyboard:
    """Those that act on the text as it was shown carry the draft's revision."""
    discard = draft_button(draft, "Discard", DraftAction.DISCARD)
    back = draft_button(draft, "Back", DraftAction.BACK)
    way_out = back if drafts.is_changing_a_field(draft) else discard
    if draft.step == DraftStep.INPUT:
        return [[draft_button(draft, "Done", DraftAction.DONE), discard]]
    if draft.step == DraftStep.OUTCOME_OR_INPUT:
        choices = [
            draft_button(draft, "Known outcome", DraftAction.IS_OUTCOME, draft.revision),
            draft_button(draft, "Part of the log", DraftAction.IS_INPUT, draft.revision),
        ]
        return [choices, [discard]]
    if draft.step == DraftStep.BUCKET:
        buckets = turn.services.rubrics.buckets.values()
        choices = [
            draft_button(draft, each.label, DraftAction.IN_BUCKET, each.key) for each in buckets
        ]
        return [*html.rows(choices, 3), [way_out]]
    if draft.step == DraftStep.PREVIEW:
        fields = (DraftStep.OUTCOME, DraftStep.BUCKET, DraftStep.TITLE, DraftStep.DATE)
        return [
            [draft_button(draft, "Save", DraftAction.SAVE, draft.revision)],
            [draft_button(draft, field.capitalize(), field) for field in fields],
            [
                draft_button(draft, "Add input", DraftStep.INPUT),
                draft_button(draft, "Replace input", DraftAction.REPLACE_INPUT, draft.revision),
                discard,
            ],
        ]
    return [[way_out]]


def explain_buckets(turn: Turn) -> str:
    explained = (each for each in turn.services.rubrics.buckets.values() if each.about)
    return html.lines(*(html.bold(each.label) + f": {each.about}" for each in explained))


def case_blocks(turn: Turn, case: Case, heading: str, to: Topic, *notes: str) -> list[str | None]:
    """A case as its preview and /cases show it. A long input or outcome is attached first."""
    top = html.lines(
        html.bold(f"{heading}: {case.title}"),
        f"{turn.services.rubrics.label(case.bucket)} · {case.date}",
    )
    rest = [html.quoted("Known outcome", case.outcome[:_OUTCOME_SHOWN])]
    if len(case.outcome) > _OUTCOME_SHOWN:
        turn.attach("outcome.txt", case.outcome.encode(), to=to)
        rest.append(html.italic("That is only the start. The whole outcome is in the file above."))
    rest.append(html.lines(*notes))
    room = html.MAX_TEXT - sum(html.length(block) + 2 for block in [top, *rest])
    shown = _whole_input(case.input[: html.MAX_TEXT])
    if html.length(shown) > max(room, 2 * _END_SHOWN):
        turn.attach("input.txt", case.input.encode(), to=to)
        shown = _ends_of_input(case.input)
    return [top, shown, *rest]


def _whole_input(text: str) -> str:
    lines = len(text.split("\n"))
    if len(text) <= _UNFOLDED and lines <= _UNFOLDED_LINES:
        return html.lines(html.bold("Input"), in_chat.code(text))
    heading = html.bold(f"Input, {words.count(lines, 'line')}")
    return html.lines(heading, html.folded(html.code(in_chat.fixed_width(text))))


def _ends_of_input(text: str) -> str:
    """Its two ends show whether all of it arrived."""
    size = words.count(len(text.split("\n")), "line")
    heading = html.bold(f"Input, {size}; the file above has all")
    start, end = text[:_END_SHOWN], text[_END_SHOWN:][-_END_SHOWN:]
    ends = (start.rpartition("\n")[0] or start, "[…]", end.partition("\n")[2] or end)
    return html.lines(heading, in_chat.code("\n".join(ends)))


def _gathered(turn: Turn, draft: Draft, *, in_group: bool) -> list[str | None]:
    bucket = f" ({turn.services.rubrics.label(draft.bucket)})" if draft.bucket else ""
    if draft.input:
        size = words.count(draft.input.count("\n") + 1, "line")
        have = f"I have {size}{' and the outcome' if draft.outcome else ''}{bucket}."
        more = "Reply to this message to add more" if in_group else "Send more"
        return [f"{have} {more}, or tap Done."]
    ask = html.lines(
        html.bold(("New input" if draft.outcome else "New case") + bucket),
        f"{'Reply to this with' if in_group else 'Send'} the log or the question: text or files, "
        "in as many messages as it takes. Then tap Done.",
    )
    if draft.outcome or in_group:
        return [ask]
    shortcuts = "/case also works as a reply to a log, as a file's caption, or all in one message:"
    return [ask, html.lines(shortcuts, html.pre(EXAMPLE))]


def _preview(turn: Turn, draft: Draft, to: Topic) -> list[str | None]:
    today = turn.services.today()
    case = drafts.as_case(draft, turn.services.scrubber, today)
    found = store.scrubbed(case)
    notes = [f"🔐 Scrubbed: {words.tally(found)}." if found else "Nothing was scrubbed."]
    if draft.was_split:
        notes.append(f"⚠️ {intake.JOINED}")
    if twin := store.duplicate_of(turn.reader, case):
        notes.append(f"⚠️ This is a duplicate: case {twin.id} already has the same input.")
    elif near := store.nearly_like(turn.reader, case.sketch, besides=case.id):
        notes.append(f"⚠️ It is nearly the same as case {words.listing(near, 3)}.")
    if case.gives_away:
        notes.append("⚠️ The outcome stands word for word in the input, which gives it away.")
    if quality.has_outcome_line(case.input):
        notes.append("⚠️ The input has an “Outcome:” line, which the tool will see.")
    if quality.is_old(case.date, today):
        notes.append(f"⚠️ It is older than {quality.OLD_DAYS} days, so a tool may have seen it.")
    return case_blocks(turn, case, "Preview", to, *notes)

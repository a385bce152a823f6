"""What a person sees of a draft at each step, and of a saved case."""

from bot.report import in_chat
from bot.telegram import html, intake
from bot.telegram.turn import Turn
from db.tables.cases import Case
from db.tables.chat import Draft, DraftStep
from trial import words
from trial.cases import drafts, store
from trial.text import excerpts
from usher.topics import Topic

Actions = list[dict[str, str]]  # rows of buttons: what each hands to `case.press`, and its label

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
_EXCERPT = 1000
_SEARCHED = 50_000  # characters at each end, for the main error; all of 4 MB takes seconds


def step(turn: Turn, draft: Draft, to: Topic) -> tuple[list[str | None], Actions]:
    """The question that a draft has come to. Slow for a preview: call it before the transaction."""
    discard = {"discard": "Discard"}
    way_out = {"back": "Back"} if drafts.is_changing_a_field(draft) else discard
    match draft.step:
        case DraftStep.INPUT:
            return _gathered(turn, draft, to != turn.in_private), [{"done": "Done"} | discard]
        case DraftStep.OUTCOME_OR_INPUT:
            lines = html.quote(excerpts.cut(drafts.lines_in_doubt(draft), _DOUBT_SHOWN))
            choices = {"is_outcome": "Known outcome", "is_input": "Part of the log"}
            return ["Is this the known outcome, or a part of the log?", lines], [choices, discard]
        case DraftStep.BUCKET:
            buckets = turn.services.rubrics.buckets.values()
            keys = [(html.data("in_bucket", each.key), each.label) for each in buckets]
            rows = [dict(keys[start : start + 3]) for start in range(0, len(keys), 3)]
            return ["Which kind of case is it?", explain_buckets(turn)], [*rows, way_out]
        case DraftStep.PREVIEW:
            fields: dict[str, str] = {name: name.capitalize() for name in drafts.FIELDS}
            of_input = {"input": "Add input", "replace": "Replace input"}
            return _preview(turn, draft, to), [{"save": "Save"}, fields, of_input | discard]
    return [_QUESTIONS[DraftStep(draft.step)]], [way_out]


def explain_buckets(turn: Turn) -> str:
    explained = (each for each in turn.services.rubrics.buckets.values() if each.about)
    return html.lines(*(html.bold(each.label) + f": {each.about}" for each in explained))


def _gathered(turn: Turn, draft: Draft, in_group: bool) -> list[str | None]:
    bucket = f" ({turn.services.rubrics.label(draft.bucket)})" if draft.bucket else ""
    if draft.input:
        have = f"I have {_size(draft.input)}{' and the outcome' if draft.outcome else ''}{bucket}."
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
    found, joined = store.scrubbed(case), [intake.JOINED] if draft.was_split else []
    notes = html.lines(
        f"🔐 Scrubbed: {words.tally(found)}." if found else "Nothing was scrubbed.",
        html.warnings([*joined, *store.warnings(turn.reader, case, today)]),
    )
    return case_blocks(turn, case, "Preview", to, notes)


def case_blocks(
    turn: Turn, case: Case, heading: str, to: Topic, notes: str = ""
) -> list[str | None]:
    """A case as its preview and /cases show it. A long input or outcome is attached first."""
    top = html.lines(
        html.bold(f"{heading}: {case.title}"),
        f"{turn.services.rubrics.label(case.bucket)} · {case.date}",
    )
    outcome = [html.quoted("Known outcome", case.outcome[: html.MOST_IN_CHAT])]
    if len(case.outcome) > html.MOST_IN_CHAT:
        turn.attach("outcome.txt", case.outcome.encode(), to=to)
        outcome.append(html.italic("That is only the start. The file above has the whole outcome."))
    room = html.MAX_TEXT - sum(html.length(block) + 2 for block in [top, *outcome, notes])
    return [top, _input(turn, case.input, room, to), *outcome, notes]


def _input(turn: Turn, text: str, room: int, to: Topic) -> str:
    if len(text) <= _UNFOLDED and text.count("\n") < _UNFOLDED_LINES:
        return html.lines(html.bold("Input"), in_chat.code(text))
    folded = html.folded(html.code(in_chat.fixed_width(text[: html.MAX_TEXT])))
    whole = html.lines(html.bold(f"Input, {_size(text)}"), folded)
    if html.length(whole) <= max(room, _EXCERPT):
        return whole
    turn.attach("input.txt", text.encode(), to=to)
    heading = html.bold(f"Input, {_size(text)}; the file above has all")
    if len(text) > 2 * _SEARCHED:
        text = f"{text[:_SEARCHED]}\n[…]\n{text[-_SEARCHED:]}"
    # Its two ends show whether all of it arrived.
    return html.lines(heading, in_chat.code(excerpts.shortened(text, _EXCERPT)))


def _size(text: str) -> str:
    return words.count(text.count("\n") + 1, "line")

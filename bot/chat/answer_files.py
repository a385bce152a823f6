"""A manual tool's runs as a sheet to fill in, and a file of answers that comes back."""

from bot import answer_wording
from bot.chat import intake, sent_files
from bot.telegram import html
from bot.telegram.turn import Turn
from trial.answers import importing, matching, reading, waiting
from trial.answers.importing import Prepared
from trial.answers.records import AnswerFile
from trial.answers.waiting import ManualTool
from trial.errors import Refused
from trial.files import FileRefused, Source

_NONE_WAITS = (
    "That looks like a tool's answers, but no run waits for one, so I did not use it. "
    "If it holds cases, send it with /import as its caption."
)


def were_sent(turn: Turn) -> bool:
    """Whether a message without a command brings such a file."""
    names = (file.name for file in turn.incoming.content.files)
    return any(map(reading.is_readable, names)) and any(
        map(reading.holds_answers, sent_files.sources(turn))
    )


def send_sheet(turn: Turn, tool: ManualTool) -> None:
    rows = waiting.as_rows(turn.reader, tool, turn.now)
    if not rows:
        left = waiting.left(turn.reader, tool, turn.now)
        raise Refused(answer_wording.still_waiting(tool, left, turn.services.settings.timezone))
    turn.attach(
        f"trial-{tool.trial_id}-{tool.name}.xlsx",
        waiting.write_rows(rows, ".xlsx"),
        f"{answer_wording.HOW_TO_FILL} Send it back as a reply to this, in part or whole.",
        on_reply=html.data("answer_sheet", *tool.key),
    )


def take(turn: Turn, tools: list[ManualTool] | None = None) -> None:
    """`tools` are those that the files may be for. No guess is made, since none can be undone."""
    tools = waiting.all_waiting(turn.reader, turn.now) if tools is None else tools
    sources = [Source(name, data) for name, data in intake.download(turn)]
    sent_files.take_down_if_secret(turn)
    if not tools:
        turn.say(_NONE_WAITS)
    elif len(tools) > 1:
        captions = (html.code(f"/answer {tool.trial_id} {tool.name}") for tool in tools)
        question = "Whose answers are these? Send the file again, with one of these as its caption:"
        turn.say(html.lines(question, *captions))
    else:
        results = [_prepare(turn, tools[0], source) for source in sources]
        for source, result in zip(sources, results, strict=True):
            name = html.bold(sent_files.shown_name(turn, source.name))
            if isinstance(result, str):
                turn.say(html.lines(name, "Nothing was imported.", result))
            else:
                _import(turn, tools[0], name, *result)


def _prepare(turn: Turn, tool: ManualTool, source: Source) -> tuple[AnswerFile, Prepared] | str:
    """The slow part. A refusal is returned, so that the other files and a take-down go on."""
    scrubber = turn.services.scrubber
    try:
        file = reading.read_answers(source, turn.services.rubrics)
        file = reading.of_one_provider(file, None, tool)
    except reading.SeveralProviders as refusal:
        return scrubber.scrub(f"{refusal} Send those of {tool.name} alone.")
    except FileRefused as refusal:
        return f"{refusal} Its first row should name one column “case” and one “answer”."
    except Refused as refusal:
        return scrubber.scrub(str(refusal))
    cases = matching.cases_of(turn.reader, tool.trial_id)
    return file, importing.prepare(file, tool, cases, scrubber)


def _import(turn: Turn, tool: ManualTool, name: str, file: AnswerFile, prepared: Prepared) -> None:
    services = turn.services
    done = importing.import_answers(
        turn.session, tool, prepared, turn.now, services.rng, by=turn.user_id
    )
    turn.wakes |= {"runs", "news"}
    turn.say(
        html.lines(name, *answer_wording.summary(file, prepared, done)),
        services.scrubber.scrub("\n".join(answer_wording.how_it_was_read(file))),
        html.lines(*answer_wording.problems(prepared)),
        answer_wording.still_waiting(tool, done.left, services.settings.timezone),
    )

"""Files of cases or answers that are sent to the bot: /import, and a manual tool's sheet."""

import zlib
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import PurePath

from sqlmodel import col, delete

from bot import answer_wording, case_wording
from bot.telegram import html, intake
from bot.telegram.incoming import Content, File
from bot.telegram.route import Route
from bot.telegram.turn import STALE, Turn
from db.tables.cases import Case, SentFile
from db.tables.chat import Draft
from trial import words
from trial.answers import importing as answer_importing
from trial.answers import matching, reading, waiting
from trial.answers.importing import Prepared
from trial.answers.reading import all_text
from trial.answers.records import AnswerFile
from trial.answers.waiting import ManualTool
from trial.cases import importing
from trial.errors import Refused
from trial.files import (
    MAX_CASE_BYTES,
    SUFFIXES,
    CaseFile,
    DateOrder,
    FileRefused,
    Need,
    ReadOptions,
    Source,
    holds_cases,
    read_cases,
)
from trial.files.columns import is_name_like
from trial.secrets import count_secrets
from trial.text import clean

_KEPT = timedelta(days=1)  # how long the buttons under an import work
_MOST_BUTTONS = 90  # Telegram takes 100
_DATE_ORDERS: dict[DateOrder, str] = {
    "day-first": "Day first (31/03)",
    "month-first": "Month first (03/31)",
}
_QUESTIONS = {
    "input": "Which column is the input, which the tool gets?",
    "outcome": "Which column is the known outcome, which only judges see?",
    "title": "Which column is the title?",
}
_AS_ONE_LOG = "If this file is one log, send it with /case as its caption."
_NONE_WAITS = (
    "That looks like a tool's answers, but no run waits for one, so I did not use it. "
    "If it holds cases, send it with /import as its caption."
)


@dataclass(frozen=True)
class _Read:
    file: CaseFile
    prepared: list[Case]


def claim_file(turn: Turn) -> bool:
    """Take a file that came without a command, if it lists answers or cases."""
    is_readable = any(reading.is_readable(file.name) for file in turn.incoming.content.files)
    if turn.private and is_readable and any(map(reading.holds_answers, sources(turn))):
        take_answers(turn)
    elif not _lists_cases(turn):
        return False
    elif turn.private:
        import_file(turn)
    else:
        raise Refused(
            "That looks like a file of cases, so I left it out. Send it to me in private."
        )
    return True


def _lists_cases(turn: Turn) -> bool:
    """A log may be JSON or CSV too, so where one is likely the file's content decides."""
    files = turn.incoming.content.files
    readable = [file for file in files if PurePath(file.name).suffix.lower() in SUFFIXES]
    if len(readable) == len(files):
        name, _, number = (turn.question.data if turn.question else "").partition(":")
        draft = turn.reader.get(Draft, int(number)) if name == "draft" else None
        has_table = any(reading.is_table(file.name) for file in files)
        if turn.question is None or (has_table and not (draft and draft.input)):
            return True
    found = (Source(file.name, turn.bot.download(file)) for file in readable)
    return any(holds_cases(source, turn.services.rubrics) for source in found)


def sources(turn: Turn) -> list[Source]:
    """Those of the message or album, or else of the one replied to."""
    return [Source(file.name, turn.bot.download(file)) for file in _with_files(turn).files]


def _used_sources(turn: Turn) -> list[Source]:
    turn.used_attachments, content = True, _with_files(turn)
    if content.files and content.unreadable:
        turn.say(f"⚠️ {intake.cannot_read(list(content.unreadable))}")
    return sources(turn)


def _with_files(turn: Turn) -> Content:
    own, replied = turn.incoming.content, turn.incoming.replied
    return replied if replied and replied.files and not own.files else own


def _shown_name(turn: Turn, name: str) -> str:
    """Without its suffix the scrubber reads it as text, and not as the path of a secret."""
    path = PurePath(name)
    return words.shorten(turn.services.scrubber.scrub(path.stem), 60) + path.suffix[:10]


def take_down_if_secret(turn: Turn) -> None:
    """The whole file counts, since its ignored columns and refused rows are in the chat too."""
    content, scrub = _with_files(turn), turn.services.scrubber.scrub
    intake.take_down_if_secret(turn)
    is_small = sum(file.size or 0 for file in content.files) <= MAX_CASE_BYTES
    if content is turn.incoming.content and (is_small or turn.found_secret):
        return  # `intake` has looked through these, or taken them down with their caption
    for file in content.files:
        with suppress(Refused):  # what cannot be fetched or read cannot be looked through
            text = clean(all_text(Source(file.name, turn.bot.download(file))))
            if count_secrets(scrub(text)) > count_secrets(text):
                intake.take_down(turn, content)
                return


def send_template(turn: Turn) -> None:
    turn.attach(
        "blindtrial-cases.xlsx",
        case_wording.template(turn.services.rubrics),
        "Fill in a row for each case and send the file back to me in private. "
        "CSV, TSV, xlsx, JSON, JSON Lines and YAML all work.",
    )


def import_file(turn: Turn) -> None:
    """Each file on its own. The caption may give a bucket, and the order of dates."""
    content = _with_files(turn)
    if not content.files:
        send_template(turn)
        return
    given = _used_sources(turn)
    sent = [_remember(turn, file) for file in content.files]
    results = [_read(turn, *pair) for pair in zip(sent, given, strict=True)]
    take_down_if_secret(turn)
    turn.session.exec(delete(SentFile).where(col(SentFile.sent_at) < turn.now - _KEPT))
    turn.session.add_all(sent)
    turn.session.flush()
    for file, result in zip(sent, results, strict=True):
        _answer(turn, file, result)
    if _caption(turn)[2]:
        turn.say("I did not use the caption. It can name a bucket, and day-first or month-first.")


def _caption(turn: Turn) -> tuple[str | None, DateOrder | None, bool]:
    """Its bucket, its order of dates, and whether it says anything else."""
    text = turn.text.lower()
    dates = next((order for order in _DATE_ORDERS if order in text), None)
    rest = text.replace(dates or "", "").strip(" \n,;")
    bucket = turn.services.rubrics.parse_bucket(rest)
    return bucket, dates, bool(rest) and bucket is None


def _remember(turn: Turn, file: File) -> SentFile:
    bucket, dates, _ = _caption(turn)
    return SentFile(
        user_id=turn.user_id,
        file_id=file.id,
        name=_shown_name(turn, file.name),
        sent_at=turn.now,
        bucket=bucket,
        dates=dates,
    )


def _read(turn: Turn, sent: SentFile, source: Source) -> _Read | Refused:
    """The slow part. A refusal is returned, so that the other files and a take-down go on."""
    scrubber, today = turn.services.scrubber, turn.services.today()
    dates = next((order for order in _DATE_ORDERS if order == sent.dates), None)
    result: _Read | Refused
    try:
        options = ReadOptions(sent.bucket, dates, sent.columns, today)
        file = read_cases(source, turn.services.rubrics, options)
        result = _Read(file, importing.prepare_all(file.records, scrubber, today))
        names = file.names
    except Refused as refusal:
        result, names = refusal, [*refusal.names] if isinstance(refusal, FileRefused) else []
    offered = [name for name in names if is_name_like(name)][:_MOST_BUTTONS]
    sent.names = sent.names or [name for name in offered if scrubber.scrub(name) == name]
    return result


def _answer(turn: Turn, sent: SentFile, result: _Read | Refused, *, update: bool = False) -> None:
    if isinstance(result, _Read):
        _import(turn, sent, result, update)
        return
    needs = result.needs if isinstance(result, FileRefused) and result.needs_no_edit else ()
    if Need.COLUMNS in needs and sent.names and isinstance(result, FileRefused):
        _ask_column(turn, sent, result.missing[0], f"{result} Nothing is imported yet.")
    elif Need.BUCKET in needs:
        buckets = turn.services.rubrics.buckets.values()
        keys = [_button(sent, bucket.label, "bucket", bucket.key) for bucket in buckets]
        question = "Nothing is imported yet: some cases have no bucket. Which is theirs?"
        turn.show(html.bold(sent.name), question, buttons=html.rows(keys, 3))
    elif Need.DATE_ORDER in needs:
        keys = [_button(sent, label, "dates", order) for order, label in _DATE_ORDERS.items()]
        question = "Nothing is imported yet: in a date like 01/02/2026, what comes first?"
        turn.show(html.bold(sent.name), question, buttons=[keys])
    else:
        header = "Add a first row that names the columns input and outcome." if needs else None
        cause = html.lines(turn.services.scrubber.scrub(str(result)), header)
        turn.show(html.bold(sent.name), cause, _AS_ONE_LOG, buttons=_changes(sent))


def _import(turn: Turn, sent: SentFile, read: _Read, update: bool) -> None:
    session, rubrics = turn.session, turn.services.rubrics
    how = turn.services.scrubber.scrub("\n".join(case_wording.how_it_was_read(read.file)))
    kept = sent.added if update else []
    # Otherwise the file was read anew from other columns, and replaces what it gave before.
    replaced = 0 if update else importing.remove(session, sent.added)
    done = importing.import_cases(
        session, read.file, read.prepared, turn.services.today(), by=turn.user_id, update=update
    )
    sent.added = [*kept, *(case.id for case in done.result.added)]
    summary = case_wording.summary(done, rubrics)
    if replaced:
        summary.append(f"Deleted the {words.count(replaced, 'case')} of the earlier reading.")
    keys = _changes(sent) if read.file.columns.ignored or sent.columns else []
    if done.result.differing:
        keys.append([_button(sent, "Take the file's version", "update")])
    if sent.added:
        keys.append([_button(sent, "Undo the import", "undo")])
    turn.show(
        html.lines(html.bold(sent.name), *summary),
        how,
        html.lines(*(f"⚠️ {warning}" for warning in case_wording.warnings(done))),
        html.lines(*case_wording.progress(session, rubrics)),
        buttons=keys,
    )


def press(turn: Turn) -> None:
    saved, action = turn.reader.get(SentFile, turn.number(0)), turn.word(1)
    if saved is None or saved.user_id != turn.user_id or turn.now - saved.sent_at > _KEPT:
        raise Refused("That button is out of date. Send the file again.")
    sent = SentFile.model_validate(saved.model_dump())  # changed freely until the slow part is over
    if action == "undo":
        removed = importing.remove(turn.session, sent.added)
        turn.session.exec(delete(SentFile).filter_by(id=sent.id))
        undone = f"Deleted the {words.count(removed, 'case')} that this file added."
        turn.show(html.bold(sent.name), undone)
    elif action == "change" and turn.word(2) in _QUESTIONS:
        _ask_column(turn, sent, turn.word(2))
    else:
        _choose(turn, sent, action)
        # A tracker's "Resolution" has the name of an outcome, and holds a bare status.
        if action == "input" and "outcome" not in sent.columns and not sent.added:
            _ask_column(turn, turn.session.merge(sent), "outcome")
            return
        data = turn.bot.download(File(sent.file_id, sent.name, None, 0))
        result = _read(turn, sent, Source(sent.name, data))
        _answer(turn, turn.session.merge(sent), result, update=action == "update")


def _choose(turn: Turn, sent: SentFile, action: str) -> None:
    names = {_short_key(name): name for name in sent.names}
    if action in _QUESTIONS and turn.word(2) in names:
        name = names[turn.word(2)]
        others = {part: chosen for part, chosen in sent.columns.items() if chosen != name}
        sent.columns = others | {action: name}
    elif action == "bucket" and turn.word(2) in turn.services.rubrics.buckets:
        sent.bucket = turn.word(2)
    elif action == "dates" and turn.word(2) in _DATE_ORDERS:
        sent.dates = turn.word(2)
    elif action != "update":
        raise Refused(STALE)


def _ask_column(turn: Turn, sent: SentFile, part: str, cause: str | None = None) -> None:
    keys = html.rows(_button(sent, name, part, _short_key(name)) for name in sent.names)
    turn.show(html.bold(sent.name), cause, _QUESTIONS[part], cause and _AS_ONE_LOG, buttons=keys)


def _changes(sent: SentFile) -> html.Keyboard:
    keys = [_button(sent, f"Other {part}", "change", part) for part in _QUESTIONS]
    return [keys] if sent.names else []


def _button(sent: SentFile, label: str, *arguments: str) -> html.Button:
    return html.button(label, "import", sent.id, *arguments)


def _short_key(name: str) -> str:
    """A column's name may not fit in a button's data."""
    return f"{zlib.crc32(name.encode()):x}"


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


def take_answers(turn: Turn, tools: list[ManualTool] | None = None) -> None:
    """`tools` are those that the files may be for. No guess is made, since none can be undone."""
    tools = waiting.all_waiting(turn.reader, turn.now) if tools is None else tools
    given = _used_sources(turn)
    take_down_if_secret(turn)
    if not tools:
        turn.say(_NONE_WAITS)
    elif len(tools) > 1:
        captions = (html.code(f"/answer {tool.trial_id} {tool.name}") for tool in tools)
        question = "Whose answers are these? Send the file again, with one of these as its caption:"
        turn.say(html.lines(question, *captions))
    else:
        results = [_prepare(turn, tools[0], source) for source in given]
        for source, result in zip(given, results, strict=True):
            name = html.bold(_shown_name(turn, source.name))
            if isinstance(result, str):
                turn.say(html.lines(name, "Nothing was imported.", result))
            else:
                _import_answers(turn, tools[0], name, *result)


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
    return file, answer_importing.prepare(file, tool, cases, scrubber)


def _import_answers(
    turn: Turn, tool: ManualTool, name: str, file: AnswerFile, prepared: Prepared
) -> None:
    services = turn.services
    done = answer_importing.import_answers(
        turn.session, tool, prepared, turn.now, services.rng, by=turn.user_id
    )
    turn.wakes |= {"runs", "news"}
    turn.say(
        html.lines(name, *answer_wording.summary(file, prepared, done)),
        services.scrubber.scrub("\n".join(answer_wording.how_it_was_read(file))),
        html.lines(*answer_wording.problems(prepared)),
        answer_wording.still_waiting(tool, done.left, services.settings.timezone),
    )


COMMANDS = {
    "import": Route(
        import_file,
        "Add many cases from a file",
        "private",
        example="Send a spreadsheet with the columns bucket, input and outcome. "
        "/import alone gives you one to fill in.",
    ),
}
BUTTONS = {"template": Route(send_template), "import": Route(press)}
FILES = [claim_file]

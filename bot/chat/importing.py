"""Files of cases or answers that are sent to the bot: /import, and a manual tool's sheet."""

import zlib
from datetime import timedelta
from pathlib import PurePath

from sqlmodel import col, delete

from bot.importing import HOW_TO_FILL, ImportSummary, ReadAnswers, ReadCases, numbered
from bot.telegram import html, intake
from bot.telegram.html import Keyboard
from bot.telegram.incoming import AttachedFile, Content
from bot.telegram.route import Route
from bot.telegram.turn import Turn
from db.tables.cases import SentFile
from db.tables.chat import Draft
from trial import trials, words
from trial.answers import dealing, waiting
from trial.answers.waiting import WaitingTool
from trial.cases import importing
from trial.errors import Refused
from trial.files import Source
from trial.files.answers import holds_answers
from trial.files.cases import holds_cases
from trial.files.columns import CHOOSABLE, is_name_like
from trial.files.rows import CELL_LIMIT, SUFFIXES, FileRefused
from trial.files.sources import ARCHIVES, is_table
from trial.files.writing import write_template
from trial.text import excerpts

_KEPT = timedelta(days=1)  # how long the buttons under an import work
_MOST_BUTTONS = 90  # Telegram takes 100
_DATE_ORDERS = {"day-first": "Day first (31/03)", "month-first": "Month first (03/31)"}
_QUESTIONS = {
    "input": "Which column is the input, which the tool gets?",
    "outcome": "Which column is the known outcome, which only judges see?",
    "title": "Which column is the title?",
    "case": "Which column is the case's number or id?",
    "answer": "Which column is the tool's answer?",
    "bucket": "Some cases have no bucket. Which is theirs?",
    "dates": "In a date like 01/02/2026, what comes first?",
    "provider": "Whose answers shall I take?",
}
_AS_ONE_LOG = "If this file is one log, send it with /case as its caption."
_NONE_WAITS = (
    "That looks like a tool's answers, but no run waits for one, so I did not use it. "
    "If it holds cases, send it with /import as its caption."
)

_Read = ReadCases | ReadAnswers | Refused


def claim_file(turn: Turn) -> bool:
    """Take a file that came without a command, if it lists answers or cases."""
    is_readable = any(_suffix(f) in SUFFIXES + ARCHIVES for f in turn.incoming.content.files)
    if turn.private and is_readable and any(map(holds_answers, sources(turn))):
        take_answers(turn, waiting.all_waiting(turn.reader))
    elif not _lists_cases(turn):
        return False
    elif turn.private:
        import_file(turn)
    else:
        raise Refused(
            "That looks like a file of cases, so I left it out. Send it to me in private."
        )
    return True


def import_file(turn: Turn) -> None:
    """The caption may give a bucket, and the order of dates."""
    if not _with_files(turn).files:
        send_template(turn)
        return
    caption = turn.text.lower()
    dates = next((order for order in _DATE_ORDERS if order in caption), "")
    rest = caption.replace(dates, "").strip(" \n,;")
    bucket = turn.services.rubrics.parse_bucket(rest)
    _take(turn, {key: value for key, value in [("bucket", bucket), ("dates", dates)] if value})
    if rest and not bucket:
        turn.say("I did not use the caption. It can name a bucket, and day-first or month-first.")


def take_answers(turn: Turn, tools: list[WaitingTool]) -> None:
    """`tools` are those that the files may be for. No guess is made, since none can be undone."""
    if len(tools) == 1:
        _take(turn, {}, tools[0])
        return
    turn.used_attachments = True
    take_down_if_secret(turn)
    captions = (html.code(f"/answer {tool.trial_id} {tool.name}") for tool in tools)
    question = "Whose answers are these? Send the file again, with one of these as its caption:"
    turn.say(html.lines(question, *captions) if tools else _NONE_WAITS)


def press(turn: Turn) -> None:
    saved = turn.reader.get(SentFile, turn.number(0))
    if saved is None or saved.user_id != turn.user_id or turn.now - saved.sent_at > _KEPT:
        raise Refused("That button is out of date. Send the file again.")
    sent = SentFile.model_validate(saved.model_dump())  # changed freely until the slow part is over
    action = turn.choice(1, ("undo", "change", "update", *_QUESTIONS))
    if action in _QUESTIONS:
        _choose(turn, sent, action)
    if action == "undo":
        turn.show(html.bold(sent.name), html.lines(*_undo(turn, sent, "that this file added")))
        turn.session.exec(delete(SentFile).filter_by(id=sent.id))
    elif action == "change":
        _ask(turn, sent, turn.choice(2, CHOOSABLE))
    # A tracker's "Resolution" has the name of an outcome, and holds a bare status.
    elif action == "input" and "outcome" not in sent.choices and not sent.added:
        _ask(turn, turn.session.merge(sent), "outcome")
    else:
        read = _read(turn, sent, AttachedFile(sent.file_id, sent.name, None, 0))
        _store(turn, turn.session.merge(sent), read, update=action == "update")


def send_template(turn: Turn) -> None:
    rubrics = turn.services.rubrics
    guide = [
        "Fill in one case a row on the sheet Cases, then send this file to the bot in private.",
        "input: all that the tool gets, such as the question and the log. Leave the answer out.",
        "outcome: what turned out to be right. Judges check the tool's answer against it.",
        "title and date are optional. Write dates like 2024-03-31.",
        "To paste a log of several lines into one cell, double-click the cell first.",
        f"A cell holds {CELL_LIMIT:,} characters. Add a longer log with /case in the chat.",
    ]
    for rubric in rubrics:
        guide += ["", f"A standard set for the rubric {rubric.name}:"]
        for bucket in rubric.buckets.values():
            guide.append(f"{bucket.count} × {bucket.label}. {bucket.about or ''}".strip())
    guide += ["", "bucket: one of these."]
    turn.attach(
        "blindtrial-cases.xlsx",
        write_template([bucket.label for bucket in rubrics.buckets.values()], guide),
        "Fill in a row for each case and send the file back to me in private. "
        "CSV, TSV, xlsx, JSON, JSON Lines and YAML all work.",
    )


def send_sheet(turn: Turn) -> None:
    tool, zone = pressed_tool(turn), turn.services.settings.timezone
    if not waiting.left(turn.reader, tool, turn.now):
        raise Refused(waiting.standing(turn.reader, tool, turn.now, zone))
    turn.attach(
        f"trial-{tool.trial_id}-{tool.name}.xlsx",
        waiting.sheet(turn.reader, tool, turn.now, ".xlsx"),
        f"{HOW_TO_FILL} Send it back as a reply to this, in part or whole.",
        on_reply=html.data("answer_sheet", tool.trial_id, tool.place),
    )
    dealing.hand_back(turn.session, turn.user_id)
    turn.close_question("answer")


def take_sheet(turn: Turn) -> None:
    if not turn.incoming.content.files:
        raise Refused("I did not use that. Reply with the filled-in sheet, as a file.")
    _take(turn, {}, pressed_tool(turn))


def pressed_tool(turn: Turn) -> WaitingTool:
    """The one that a button names by its trial and its place."""
    tools = waiting.manual_tools(trials.get(turn.reader, turn.number(0)))
    by_place = {str(tool.place): tool for tool in tools}
    return by_place[turn.choice(1, by_place)]


def sources(turn: Turn) -> list[Source]:
    """Those of the message or album, or else of the one replied to."""
    return [Source(file.name, turn.bot.download(file)) for file in _with_files(turn).files]


def take_down_if_secret(turn: Turn) -> None:
    """The whole file counts, since its ignored columns and refused rows are in the chat too."""
    intake.take_down_if_secret(turn, whole_files_of=_with_files(turn))


def _with_files(turn: Turn) -> Content:
    own, replied = turn.incoming.content, turn.incoming.replied
    return replied if replied and replied.files and not own.files else own


def _suffix(file: AttachedFile) -> str:
    return PurePath(file.name).suffix.lower()


def _lists_cases(turn: Turn) -> bool:
    """A log may be JSON or CSV too, so where one is likely the file's content decides."""
    files = turn.incoming.content.files
    readable = [file for file in files if _suffix(file) in SUFFIXES]
    if len(readable) == len(files):
        name, _, number = (turn.question.data if turn.question else "").partition(":")
        draft = turn.reader.get(Draft, int(number)) if name == "draft" else None
        has_table = any(is_table(file.name) for file in files)
        if turn.question is None or (has_table and not (draft and draft.input)):
            return True
    found = (Source(file.name, turn.bot.download(file)) for file in readable)
    return any(holds_cases(source, turn.services.rubrics) for source in found)


def _take(turn: Turn, choices: dict[str, str], tool: WaitingTool | None = None) -> None:
    """Each file on its own. With a tool they hold its answers, and otherwise cases."""
    turn.used_attachments, content = True, _with_files(turn)
    if content.unreadable:
        turn.say(f"⚠️ {intake.cannot_read(list(content.unreadable))}")
    results = []
    for file in content.files:
        # Without its suffix the scrubber reads the name as text, and not as the path of a secret.
        stem = turn.services.scrubber.scrub(PurePath(file.name).stem)
        name = excerpts.one_line(stem, 60) + PurePath(file.name).suffix[:10]
        sent = SentFile(user_id=turn.user_id, file_id=file.id, name=name, sent_at=turn.now)
        sent.choices = choices
        if tool:
            sent.trial_id, sent.tool = tool.trial_id, tool.name
        results.append((sent, _read(turn, sent, file)))
    take_down_if_secret(turn)
    turn.session.exec(delete(SentFile).where(col(SentFile.sent_at) < turn.now - _KEPT))
    turn.session.add_all(sent for sent, _ in results)
    turn.session.flush()
    for sent, read in results:
        _store(turn, sent, read)


def _read(turn: Turn, sent: SentFile, file: AttachedFile) -> _Read:
    """The slow part. A refusal is returned, so that the other files and a take-down go on."""
    services, source = turn.services, Source(sent.name, turn.bot.download(file))
    read: _Read
    try:
        if sent.trial_id is None:
            read = ReadCases(services, source, sent.choices)
        else:
            tool = waiting.manual_tool(trials.get(turn.reader, sent.trial_id), sent.tool)
            read = ReadAnswers(services, source, sent.choices, tool)
        names = read.file.columns.offered
    except Refused as refusal:
        read, names = refusal, refusal.names if isinstance(refusal, FileRefused) else []
    offered = [name for name in names if is_name_like(name)][:_MOST_BUTTONS]
    sent.names = [name for name in offered if services.scrubber.scrub(name) == name] or sent.names
    return read


def _store(turn: Turn, sent: SentFile, read: _Read, *, update: bool = False) -> None:
    if isinstance(read, Refused):
        _refuse(turn, sent, read)
    elif isinstance(read, ReadAnswers):
        _show(turn, sent, read.store(turn.session, turn.user_id), read.how, [])
        turn.wakes |= {"runs", "news"}
    else:
        _store_cases(turn, sent, read, update)


def _store_cases(turn: Turn, sent: SentFile, read: ReadCases, update: bool) -> None:
    # A file that is read anew from other columns replaces what it gave before.
    undone = _undo(turn, sent, "of the earlier reading") if sent.added and not update else []
    summary = read.store(turn.session, turn.user_id, update=update)
    summary.done.extend(undone)
    sent.added = sent.added + [[case.id, importing.version(case)] for case in read.stored.added]
    keys = _changes(sent) if read.file.columns.ignored or sent.choices.keys() & CHOOSABLE else []
    if read.stored.differing:
        keys.append([_button(sent, "Take the file's version", "update")])
    if update and sent.added:  # this second reading took the file's new cases for duplicates
        new = words.count(len(sent.added), "new case")
        summary = summary._replace(done=[f"Imported {new}.", *read.about_saved()])
        keys.append([_button(sent, f"Delete the {new}", "undo")])
    elif sent.added:
        keys.append([_button(sent, "Undo the import", "undo")])
    _show(turn, sent, summary, read.how, keys)
    if read.replaced:
        turn.attach(read.replaced.name, read.replaced.data)


def _show(turn: Turn, sent: SentFile, summary: ImportSummary, how: str, keys: Keyboard) -> None:
    done, standing = html.lines(html.bold(sent.name), *summary.done), html.lines(*summary.standing)
    turn.show(done, how, html.warnings(summary.warnings), standing, buttons=keys)


def _undo(turn: Turn, sent: SentFile, which: str) -> list[str]:
    deleted, edited = importing.undo(turn.session, {pair[0]: pair[1] for pair in sent.added})
    sent.added = []
    kept = [f"Kept what was edited since: {numbered(edited)}."] if edited else []
    return [f"Deleted {words.count(deleted, 'case')} {which}.", *kept]


def _refuse(turn: Turn, sent: SentFile, refusal: Refused) -> None:
    cause = turn.services.scrubber.scrub(str(refusal))
    asks = refusal.asks if isinstance(refusal, FileRefused) and not refusal.needs_edit else []
    if asks and _options(turn, sent, asks[0]):
        cause = "" if asks[0] in ("bucket", "dates") else cause
        _ask(turn, sent, asks[0], f"{cause} Nothing is imported yet.".strip())
    elif sent.trial_id is None:
        turn.show(html.bold(sent.name), cause, _AS_ONE_LOG, buttons=_changes(sent))
    else:
        turn.show(html.bold(sent.name), html.lines("Nothing was imported.", cause))


def _options(turn: Turn, sent: SentFile, key: str) -> dict[str, str]:
    """What a person can choose, each with its label."""
    if key == "bucket":
        return {name: bucket.label for name, bucket in turn.services.rubrics.buckets.items()}
    return _DATE_ORDERS if key == "dates" else {name: name for name in sent.names}


def _short(option: str) -> str:
    """A column's name may not fit in a button's data."""
    return f"{zlib.crc32(option.encode()):x}"


def _ask(turn: Turn, sent: SentFile, key: str, cause: str = "") -> None:
    options = _options(turn, sent, key).items()
    keys = html.rows(_button(sent, label, key, _short(option)) for option, label in options)
    as_one_log = _AS_ONE_LOG if cause and key in ("input", "outcome") else None
    turn.show(html.bold(sent.name), cause, _QUESTIONS[key], as_one_log, buttons=keys)


def _choose(turn: Turn, sent: SentFile, key: str) -> None:
    options = {_short(option): option for option in _options(turn, sent, key)}
    value = options[turn.choice(2, options)]
    if key in CHOOSABLE:  # a column gives one part
        sent.choices = {k: v for k, v in sent.choices.items() if k not in CHOOSABLE or v != value}
    sent.choices = sent.choices | {key: value}


def _changes(sent: SentFile) -> Keyboard:
    parts = ("input", "outcome", "title") if sent.names else ()
    return html.rows((_button(sent, f"Other {part}", "change", part) for part in parts), 3)


def _button(sent: SentFile, label: str, *arguments: str) -> html.Button:
    return html.button(label, "import", sent.id, *arguments)


COMMANDS = {
    "import": Route(
        import_file,
        "Add many cases from a file",
        "private",
        example="Send a spreadsheet with the columns bucket, input and outcome. "
        "/import alone gives you one to fill in.",
    ),
}
BUTTONS = {
    "template": Route(send_template),
    "import": Route(press),
    "answer_sheet": Route(send_sheet, where="private"),
}
REPLIES = {"answer_sheet": Route(take_sheet, where="private")}
FILES = [claim_file]

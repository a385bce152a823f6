"""/cases: the saved cases, to view, delete, redact and import."""

from datetime import timedelta
from pathlib import PurePath

from sqlmodel import delete

from bot import redacting
from bot.chat import html, leaks
from bot.chat.handlers.drafting import case_blocks
from bot.chat.html import button
from bot.chat.turn import Turn
from db.tables.cases import Case
from db.tables.chat import Prompt
from trial import casefiles, cases, redaction, words
from trial.buckets import Bucket, parse_bucket
from trial.casefiles import DateOrder, MissingBucket
from trial.errors import Refused

_PAGE = 8
_PROMPT_MINUTES = 10
_DATE_ORDERS: tuple[DateOrder, ...] = ("day-first", "month-first")


def overview(turn: Turn) -> None:
    if turn.arguments and turn.incoming.command == "cases" and turn.private:
        view(turn)
        return
    total = sum(cases.counts(turn.reader).values())
    blocks = [html.lines(html.bold(f"{words.count(total, 'case')}"), *cases.progress(turn.reader))]
    if not turn.private:
        turn.say(*blocks, buttons=[[turn.link("View and edit in private", "cases")]])
        return
    start = (turn.optional_number() or 0) if turn.incoming.query_id else 0
    keys = [
        [button(f"{number}. {words.shorten(title, 44)}", "case", number)]
        for number, _, title in cases.newest(turn.reader, start, _PAGE)
    ]
    paging = [button("‹ Newer", "cases", max(0, start - _PAGE))] if start else []
    if start + _PAGE < total:
        paging.append(button("Older ›", "cases", start + _PAGE))
    keys += [*html.rows(paging), [button("Template for an import", "template")]]
    turn.show(*blocks, "Add one with /case, or send me a file with many.", buttons=keys)


def view(turn: Turn) -> None:
    case = cases.get(turn.reader, turn.number(0))
    actions = [button(label, label.lower(), case.id) for label in ("Edit", "Redact", "Delete")]
    blocks = case_blocks(turn, case, f"Case {case.id}", turn.here)
    (turn.say if turn.outgoing else turn.show)(
        *blocks, buttons=[actions, [button("Back", "cases")]]
    )


def remove(turn: Turn) -> None:
    case = cases.get(turn.reader, turn.number(0))
    kept = redaction.is_locked(turn.reader, case.id)
    if turn.arguments[1:] == ["yes"]:
        turn.session.exec(delete(Case).filter_by(id=case.id))
        turn.show(f"Case {case.id} is deleted.", buttons=[[button("Back", "cases")]])
    else:
        turn.show(
            html.bold(f"Delete case {case.id}: {case.title}?"),
            "Trials that hold it keep their copy. To remove a secret, use Redact."
            if kept
            else None,
            buttons=[
                [button("Yes, delete", "delete", case.id, "yes"), button("Keep", "case", case.id)]
            ],
        )


def ask_redaction(turn: Turn) -> None:
    """For one case, or with no number for all."""
    named = turn.arguments[:1] and turn.arguments[0].removeprefix("#").isdecimal()
    case_id = turn.number(0) if named else None
    leaks.check(turn, turn.incoming.content)
    _check_may_redact(turn, case_id)
    turn.session.merge(Prompt(user_id=turn.user_id, case_id=case_id, asked_at=turn.now))
    turn.say(
        f"Send the exact text to remove from {f'case {case_id}' if case_id else 'every case'}. "
        "It goes from trials and answers too, for good.",
        buttons=[[button("Cancel", "cancel")]],
    )


def redact(turn: Turn, prompt: Prompt) -> None:
    case_id = prompt.case_id
    if turn.now - prompt.asked_at > timedelta(minutes=_PROMPT_MINUTES):
        drop_prompt(turn)
        turn.say(
            f"I did nothing with that: your /redact is over {_PROMPT_MINUTES} minutes old. "
            "Send the command again, or the message if it was for something else."
        )
        return
    turn.delete(turn.incoming.content.message_id)
    try:
        _check_may_redact(turn, case_id)
        said = redacting.redact(turn.services, turn.text, case_id)
    except Refused as refusal:  # caught here, so that the message is still deleted
        turn.say(str(refusal), buttons=[[button("Cancel", "cancel")]])
        return
    drop_prompt(turn)
    turn.say(html.lines(*said))


def drop_prompt(turn: Turn) -> None:
    """A redaction cannot be undone, so its question ends as soon as the member moves on."""
    if turn.reader.get(Prompt, turn.user_id):
        turn.session.exec(delete(Prompt).filter_by(user_id=turn.user_id))


def send_template(turn: Turn) -> None:
    name, content = casefiles.template()
    turn.attach(
        name,
        content,
        "Fill in a row for each case and send the file back to me in private. "
        "CSV, TSV, xlsx, JSON, JSON Lines and YAML all work.",
    )


def is_case_file(turn: Turn) -> bool:
    files = turn.incoming.content.files
    return bool(files) and PurePath(files[0].name).suffix.lower() in casefiles.SUFFIXES


def import_file(turn: Turn) -> None:
    """The caption may give a bucket for rows without one, and the order of dates."""
    own = turn.incoming.content
    source = own if own.files else turn.incoming.replied or own
    if not (files := source.files):
        send_template(turn)
        return
    dates = next((order for order in _DATE_ORDERS if order in turn.text.lower()), None)
    bucket = parse_bucket(turn.text.lower().replace(dates or "", ""))
    try:
        records = casefiles.read_bytes(
            files[0].name, turn.bot.download(files[0]), bucket=bucket, dates=dates
        )
    except MissingBucket:
        names = words.listing(f"“{each.label}”" for each in Bucket).replace(" and ", " or ")
        raise Refused(
            "Nothing was imported: some cases have no bucket. Add a bucket column, or send the "
            f"file again with {names} as its caption."
        ) from None
    except Refused as refusal:
        raise Refused(f"{refusal}\n\nIf this file is one log, send /case first.") from None
    prepared = cases.prepare_all(records, turn.services.scrubber, turn.services.today())
    imported = cases.add_all(turn.session, prepared, turn.user_id)
    turn.say(html.lines(*cases.summary(imported)), html.lines(*cases.progress(turn.session)))
    raw = (text for record in records for text in (record.input, record.outcome))
    if leaks.count(*(t for case in prepared for t in (case.input, case.outcome))) > leaks.count(
        *raw
    ):
        leaks.take_down(turn, source)


def _check_may_redact(turn: Turn, case_id: int | None) -> None:
    locked = case_id is None or redaction.is_locked(turn.reader, case_id)
    if locked and not turn.owner:
        raise Refused(
            "Only an owner can redact in a locked trial, or in all cases at once. Ask one to."
        )
    if case_id is not None and not locked:
        cases.get(turn.reader, case_id)

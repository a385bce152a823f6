"""Sentences about the answers that people bring, alike in chat and shell."""

from datetime import tzinfo

from bot import case_wording
from trial import words
from trial.answers.importing import Imported, Prepared
from trial.answers.records import NO_ANSWER, AnswerFile
from trial.answers.waiting import Left, ManualTool
from trial.secrets import removed

HOW_TO_FILL = (
    "For each row, give the tool the prompt and the input in a fresh chat, and put its whole reply "
    f"under “answer”. If it gives none, write {NO_ANSWER}. You may add the columns model, seconds "
    "and cost."
)


def still_waiting(tool: ManualTool, left: Left, zone: tzinfo) -> str:
    if not left.total:
        return f"{tool.name} has all its answers in trial {tool.trial_id}."
    lacks = f"{tool.name} still lacks {words.count(left.total, 'answer')} in trial {tool.trial_id}."
    if not left.later:
        return lacks
    start = (
        f", the first at {left.next_at.astimezone(zone):%Y-%m-%d %H:%M %Z}" if left.next_at else ""
    )
    return f"{lacks} The plan puts {left.later:,} of those runs later{start}."


def summary(file: AnswerFile, prepared: Prepared, done: Imported) -> list[str]:
    replies = [each.supplied.reply for each in done.stored if each.supplied]
    imported = "Imported" if done.is_stored else "Would import"
    lines = [f"{imported} {words.count(len(replies), 'answer')}."]
    if errors := len(done.stored) - len(replies):
        lines.append(f"The tool gave no answer in {words.count(errors, 'run')}, which it fails.")
    if done.repeated:
        lines.append(f"Skipped {words.count(done.repeated, 'answer')} that the trial has already.")
    if done.may_be_second_runs:
        lines.append("If a second run gave the same words, put its number in a column “run”.")
    if prepared.empty:
        lines.append(f"Skipped {words.count(prepared.empty, 'row')} with no answer yet.")
    if file.others:
        lines.append(f"Left out {words.count(file.others, 'answer')} of other providers.")
    if found := removed(*(text for reply in replies for text in (reply.text, reply.actions))):
        lines.append(f"Scrubbed: {words.tally(found)}.")
    return lines


def how_it_was_read(file: AnswerFile) -> list[str]:
    """Scrub these lines: the names are the file's."""
    if file.harness:
        return [f"Read as the results of {file.harness}. Its own grades were not used."]
    return case_wording.columns_used(file.columns)


def problems(prepared: Prepared) -> list[str]:
    lines = []
    if unused := prepared.unused.lines():
        lines += ["Not used:", *unused]
    if doubts := prepared.doubts.lines():
        lines += ["Used, but check:", *doubts]
    return lines

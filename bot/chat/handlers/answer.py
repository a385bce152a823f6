"""/answer: a member puts a case to a tool that has no API, and brings back its reply."""

import re
from dataclasses import replace

from bot import answer_wording
from bot.chat import answer_files, intake, sent_files
from bot.chat.inbound import pastes
from bot.telegram import html
from bot.telegram.route import Route, declared
from bot.telegram.turn import STALE, Turn
from db.tables.answers import Deal, DealState
from trial import trials, words
from trial.answers import dealing, reading, storing, waiting
from trial.answers.dealing import Task
from trial.answers.waiting import ManualTool
from trial.cases.pieces import Piece, join
from trial.errors import Refused
from trial.files import MAX_CASE_BYTES
from trial.secrets import Scrubbed, removed
from trial.tools import Reply

_LISTENS = 120  # minutes in which a plain message is the reply. A slow tool needs them.
_NEARLY_FULL = pastes.FULL - 256  # a client cuts a paste at the last break that fits
_CHOICE = re.compile(r"\s*(?:#?([0-9]{1,9})(?:\s+|$))?(\S+)?\s*")  # a trial, a tool, or both
_NONE_WAITS = (
    "No run waits for an answer. /answer is for a trial of a manual tool: one that has no API, "
    "so that people bring its replies."
)
_MAY_BE_THE_REST = (
    "⚠️ I take that for the next run's reply. If it was the rest of the one before, tap Undo "
    "below, and send it as a reply to that one's ✅."
)


def answer(turn: Turn) -> None:
    """Deal a run. With a reply or a file of answers, take that."""
    tools = waiting.all_waiting(turn.reader, turn.now)
    named = _named(turn.text, tools)
    if any(map(reading.may_hold_answers, sent_files.sources(turn))):
        answer_files.take(turn, tools if named is None else named)
        return
    deal, replied = dealing.open_deal(turn.reader, turn.user_id), turn.incoming.replied
    quotes_a_person = replied is not None and replied.sender_id != turn.bot.id
    if len(turn.arguments) > 2 or turn.incoming.content.files or quotes_a_person:
        if deal is None:
            sent_files.take_down_if_secret(turn)
            turn.used_attachments = True
            turn.say("I did not use that, since you had no run open. Send /answer alone for one.")
        else:
            _save_reply(turn, deal, after_words=0 if named is None else len(turn.arguments))
    elif not tools:
        raise Refused(_NONE_WAITS)
    elif not named:
        listed = words.listing(f"{tool.name} in trial {tool.trial_id}" for tool in tools)
        raise Refused(f"I did not use that. Runs wait for {listed}. Send /answer alone for one.")
    elif len(named) == 1:
        _deal_next(turn, named[0])
    elif deal and not turn.arguments:
        _deal_next(turn, dealing.task_of(turn.reader, deal).tool)
    else:
        keys = (
            html.button(f"{tool.name}, trial {tool.trial_id}", "answer_for", *tool.key)
            for tool in named
        )
        turn.say("Which tool will you ask?", buttons=html.rows(keys, 1))


def take_message(turn: Turn) -> None:
    """A plain message while a run is open, or a reply to the message that dealt one."""
    if answer_files.were_sent(turn):
        answer_files.take(turn)
    elif any(map(reading.is_table, (file.name for file in turn.incoming.content.files))):
        declared().commands["import"].handler(turn)
    elif before := _continued(turn):
        _add_to(turn, before)
    else:
        _save_reply(turn, dealing.get(turn.reader, turn.number(0), turn.user_id))


def take_more(turn: Turn) -> None:
    _add_to(turn, dealing.get(turn.reader, turn.number(0), turn.user_id))


def take_sheet(turn: Turn) -> None:
    if not turn.incoming.content.files:
        raise Refused("I did not use that. Reply with the filled-in sheet, as a file.")
    answer_files.take(turn, [_tool_of_key(turn)])


def press(turn: Turn) -> None:
    deal, action = dealing.get(turn.session, turn.number(0), turn.user_id), turn.word(1)
    task = dealing.task_of(turn.session, deal)
    if action == "undo" and deal.revision == turn.number(2):
        dealing.take_back(turn.session, deal, turn.now)
        turn.show(f"Took back the reply for {_name(task)}.")
        _show(turn, deal)
    elif deal.state != DealState.OPEN or action == "undo":
        raise Refused("That button is out of date. Send /answer for your open run.")
    elif action == "skip":
        dealing.skip(deal, turn.now)
        turn.show(f"Skipped {_name(task)}. It goes to someone else, or comes back to you last.")
        _deal_next(turn, task.tool)
    elif action == "none":
        _end(turn, deal, task, Scrubbed("", task.carry), None)
    else:
        dealing.hand_back(turn.session, turn.user_id)
        turn.show(f"Handed back {_name(task)}. Send /answer to go on.")


def _named(text: str, tools: list[ManualTool]) -> list[ManualTool] | None:
    """Those that the words after the command allow. None if they are no such words."""
    if not (choice := _CHOICE.fullmatch(text)):
        return None
    number, name = choice.groups()
    if name and name.casefold() not in {tool.name.casefold() for tool in tools}:
        return None
    return [
        tool
        for tool in tools
        if number is None or tool.trial_id == int(number)
        if name is None or tool.name.casefold() == name.casefold()
    ]


def _tool_of_key(turn: Turn) -> ManualTool:
    tools = waiting.manual_tools(trials.get(turn.reader, turn.number(0)))
    if turn.number(1) >= len(tools):
        raise Refused(STALE)
    return tools[turn.number(1)]


def takes_late_parts(expected: str) -> bool:
    """Whether the bot waits for a reply just after saving one, whose rest may still come."""
    name, *arguments = expected.split(":")
    return name == "answer" and len(arguments) == 3


def _continued(turn: Turn) -> Deal | None:
    """The run just saved, if this message is more of its reply and not the next run's."""
    if len(turn.arguments) < 3:
        return None
    content, earlier = turn.incoming.content, turn.incoming.follows
    came_before_the_question = content.message_id == int(turn.arguments[2]) + 1
    # Two long replies in quick succession look like one paste, unless the first filled its message.
    is_late_part = earlier is not None and bool(content.album or earlier.length >= _NEARLY_FULL)
    if came_before_the_question or is_late_part:
        return dealing.get(turn.reader, turn.number(1), turn.user_id)
    if earlier:
        first, *rest = content.parts
        on_its_own = replace(content, parts=(replace(first, seam=None), *rest))
        turn.incoming = replace(turn.incoming, content=on_its_own)
        turn.say(_MAY_BE_THE_REST)
    return None


def _receive(turn: Turn, task: Task, after_words: int = 0) -> Scrubbed:
    got = intake.receive(turn, after_words=after_words, carry=task.carry)
    if got.attached and (got.typed or got.quoted):  # a caption could tell judges the tool
        turn.say("I took the file as the reply, and did not use the text that came with it.")
    text = got.attached or got.text
    if not text.strip():
        raise Refused("I found no text in that. Paste the tool's reply, or send it as a file.")
    if task.is_repeated_by(text):
        raise Refused("That is the question, so I did not save it. Copy the tool's reply instead.")
    return Scrubbed(text, got.carry)


def _save_reply(turn: Turn, deal: Deal, after_words: int = 0) -> None:
    task = dealing.task_of(turn.reader, deal)
    text = _receive(turn, task, after_words)
    supplied = storing.prepare(Reply(text.text), task.input, turn.services.scrubber)
    _end(turn, dealing.get(turn.session, deal.id, turn.user_id), task, text, supplied)


def _add_to(turn: Turn, saved: Deal) -> None:
    task, scrubber = dealing.task_of(turn.reader, saved), turn.services.scrubber
    more, seam = _receive(turn, task), turn.incoming.content.parts[0].seam
    if seam is None:  # nothing was cut in two, so no word is the rest of a secret
        whole = join(scrubber, Scrubbed("", more.carry), [Piece(f"{saved.text}\n\n{more.text}")])
    else:
        whole = join(scrubber, Scrubbed(saved.text, more.carry), [Piece(more.text, seam)])
    if len(whole.text.encode()) > MAX_CASE_BYTES:
        raise Refused(
            f"With that, the reply is over {MAX_CASE_BYTES // 2**20} MB. It was left out."
        )
    if whole.held_secret:
        intake.take_down(turn)
    supplied = storing.prepare(Reply(whole.text), task.input, scrubber)
    deal = dealing.get(turn.session, saved.id, turn.user_id)
    dealing.take_back(turn.session, deal, turn.now)
    _end(turn, deal, task, Scrubbed(whole.text, whole.carry), supplied, verb="Added that to")


def _end(
    turn: Turn,
    deal: Deal,
    task: Task,
    text: Scrubbed,
    supplied: storing.Supplied | None,
    verb: str = "Saved",
) -> None:
    session, deal_id = turn.session, deal.id
    revision = dealing.save(session, deal, text, supplied, turn.now, turn.services.rng)
    turn.wakes |= {"runs", "news"}
    lines = [f"Noted that the tool gave no answer for {_name(task)}, which fails that case."]
    if supplied:
        size = words.count(len(text.text), "character")
        lines = [f"✅ {verb} the reply for {_name(task)} ({size})."]
    if found := removed(text.text):
        lines.append(f"Scrubbed: {words.tally(found)}.")
    if not storing.can_reopen(session, trials.get(session, task.tool.trial_id)):
        turn.show(html.lines(*lines), "That was the trial's last run. Scoring comes next: /score.")
        return
    if supplied:
        lines.append("If it has more parts, send them as a reply to this message.")
    undo = html.button("Undo", "answer", deal_id, "undo", revision)
    turn.show(html.lines(*lines), buttons=[[undo]], on_reply=html.data("answer_more", deal_id))
    _deal_next(turn, task.tool, deal_id, turn.incoming.content.parts[-1].message_id)


def _deal_next(turn: Turn, tool: ManualTool, *saved: int) -> None:
    """`saved` are the deal that has just ended, and the message that ended it."""
    if deal := dealing.deal_next(turn.session, tool, turn.user_id, turn.now):
        _show(turn, deal, *saved)
        return
    left = waiting.left(turn.session, tool, turn.now)
    minutes = dealing.HELD.seconds // 60
    held = f"Others are at work on them. A run comes back after {minutes} minutes without a reply."
    zone = turn.services.settings.timezone
    turn.say(answer_wording.still_waiting(tool, left, zone), held if left.due else None)


def _show(turn: Turn, deal: Deal, *saved: int) -> None:
    task = dealing.task_of(turn.session, deal)
    tool, left = task.tool, waiting.left(turn.session, task.tool, turn.now).total
    heading = html.bold(f"{tool.name}, trial {tool.trial_id}: {_name(task)} ({left:,} left)")
    on_reply = html.data("answer", deal.id)
    question: str | None = html.pre(task.question)
    how = "Tap the text to copy it, and give it to the tool in a fresh chat."
    if len(task.question.encode("utf-16-le")) > 2 * html.MAX_TEXT:
        turn.attach(f"case-{task.case_number}.txt", task.question.encode(), on_reply=on_reply)
        question = None
        how = "It is too long for a message. Give the file's text to the tool in a fresh chat."
    elif "\t" in task.question:
        turn.attach(f"case-{task.case_number}.txt", task.question.encode(), on_reply=on_reply)
        how += " Telegram makes spaces of its tabs; the file above keeps them."
    buttons = [
        [
            html.button("Skip", "answer", deal.id, "skip"),
            html.button("Stop", "answer", deal.id, "stop"),
        ],
        [
            html.button("It gave no answer", "answer", deal.id, "none"),
            html.button("All as a sheet", "answer_sheet", *tool.key),
        ],
    ]
    ask = "Then send me its whole first reply, pasted or as a file."
    last = "This is the last run, so the reply may be final at once." if left == 1 else None
    turn.say(heading, question, html.lines(how, ask, last), buttons=buttons, on_reply=on_reply)
    turn.expect("answer", deal.id, *saved, minutes=_LISTENS)


def _name(task: Task) -> str:
    return f"case {task.case_number}, run {task.run_number}"


def send_sheet(turn: Turn) -> None:
    answer_files.send_sheet(turn, _tool_of_key(turn))
    dealing.hand_back(turn.session, turn.user_id)


COMMANDS = {
    "answer": Route(
        answer,
        "Bring the replies of a tool that has no API",
        "private",
        example="/answer gives you a question to put to the tool. Paste its reply, and the next "
        "one comes. If several tools wait, name yours: /answer copilot",
    )
}
BUTTONS = {
    "answer": Route(press),
    "answer_for": Route(lambda turn: _deal_next(turn, _tool_of_key(turn))),
    "answer_sheet": Route(send_sheet),
}
MESSAGES = {
    "answer": Route(take_message),
    "answer_more": Route(take_more),
    "answer_sheet": Route(take_sheet),
}

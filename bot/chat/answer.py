"""/answer: a member puts a case to a tool that has no API, and brings back its reply."""

import re

from bot.chat import importing
from bot.telegram import html, intake
from bot.telegram.route import Route
from bot.telegram.turn import Turn, or_close
from db.tables.runs import Deal, DealState, Run
from trial import words
from trial.answers import dealing, storing, waiting
from trial.answers.waiting import WaitingTool
from trial.errors import Refused
from trial.files.answers import holds_answers
from trial.secrets import Piece, Scrubber, removed

_CHOICE = re.compile(r"\s*(?:#?([0-9]{1,9})(?:\s+|$))?(\S+)?\s*")  # a trial, a tool, or both
_NONE_WAITS = (
    "No run waits for an answer. /answer is for a trial of a manual tool: one that has no API, "
    "so that people bring its replies."
)
_END_SHOWN = 120  # characters, by which a person sees that all of it arrived


def answer(turn: Turn) -> None:
    """Deal a run. With a reply or a file of answers, take that."""
    tools = waiting.all_waiting(turn.reader)
    named = _named(turn.text, tools)
    if any(holds_answers(source, is_expected=True) for source in importing.sources(turn)):
        importing.take_answers(turn, tools if named is None else named)
        return
    deal, replied = dealing.open_deal(turn.reader, turn.user_id), turn.incoming.replied
    quotes_a_person = replied is not None and replied.sender_id != turn.bot.id
    if len(turn.arguments) > 2 or turn.incoming.content.files or quotes_a_person:
        if deal is None:
            importing.take_down_if_secret(turn)
            turn.used_attachments = True
            turn.say("I did not use that, since you had no run open. Send /answer alone for one.")
        else:
            turn.rely_on(deal, "text")
            _gather(turn, deal, after_words=0 if named is None else len(turn.arguments))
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
        keys = (_for(tool, f"{tool.name}, trial {tool.trial_id}", "answer_for") for tool in named)
        turn.say("Which tool will you ask?", buttons=html.rows(keys, 1))


def deal_for_tool(turn: Turn) -> None:
    _deal_next(turn, importing.pressed_tool(turn))


def take_message(turn: Turn) -> None:
    """A part of the reply for the open run, or more of one that is saved."""
    deal = _own_deal(turn)
    if deal.state == DealState.SAVED:
        _add_to_saved(turn, deal)
    elif turn.was_shown(_question(deal)):
        _gather(turn, deal)
    else:  # the rest of the last reply can be overtaken by the tap on Done
        intake.take_down_if_secret(turn)
        meant = filter(None, [dealing.last_saved(turn.reader, turn.user_id), deal])
        turn.offer(
            "I did not use that: you sent it before I had shown you this run. Which is it for?",
            {
                dealing.task_of(turn.reader, each).name.capitalize(): _question(each)
                for each in meant
            },
        )


def take_edit(turn: Turn) -> bool:
    deal, content = turn.reader.get(Deal, turn.number(0)), turn.incoming.content
    if deal is None or not turn.private or content.message_id not in dict(dealing.parts(deal)):
        return False
    deal, text = _own_deal(turn), turn.incoming.as_plain_text().content.text
    if dealing.replace(deal, content.message_id, text, _scrubber(turn, deal)):
        intake.take_down(turn)
    turn.say("✏️ The reply has the edit.")
    _show_gathered(turn, dealing.keep(turn.session, deal, turn.now))
    return True


def take_stray(turn: Turn) -> bool:
    """The run was set aside for another question, which is over."""
    deal = dealing.open_deal(turn.reader, turn.user_id) if turn.private else None
    if deal is None:
        return False
    intake.take_down_if_secret(turn)
    name = dealing.task_of(turn.reader, deal).name
    turn.offer(
        f"I did not use that. Is it the tool's reply for {name}?",
        {"Yes, add it": _question(deal), "No, start a case with it": "case"},
    )
    return True


def press(turn: Turn) -> None:
    deal = _own_deal(turn)
    action = turn.choice(1, ("done", "sure", "none", "clear", "skip", "stop", "undo"))
    task = dealing.task_of(turn.reader, deal)
    is_saved = deal.state == DealState.SAVED
    is_undo = action == "undo" and is_saved and deal.revision == turn.number(2)
    is_open = action != "undo" and not is_saved and (deal.text or deal.state == DealState.OPEN)
    if not (is_undo or is_open):
        raise Refused("That button is out of date. Send /answer for your open run.")
    if is_undo:
        dealing.take_back(turn.session, turn.session.merge(deal), turn.now)
        _start_again(turn, deal, f"Took back the reply for {task.name}.")
    elif action == "clear":
        _start_again(turn, deal, f"Dropped what you had sent for {task.name}.")
    elif action == "skip":
        dealing.leave(turn.session.merge(deal), DealState.SKIPPED, turn.now)
        turn.close_question(_question(deal))
        turn.show(f"Skipped {task.name}. It goes to someone else, or comes back to you last.")
        _deal_next(turn, task.tool)
    elif action == "stop":
        hand_back(turn)
    else:
        _finish(turn, deal, action)


def hand_back(turn: Turn) -> None:
    deal = turn.session.merge(_own_deal(turn))
    dropped = ", without what you had sent" if deal.text else ""
    dealing.leave(deal, DealState.LEFT, turn.now)
    turn.close_question(_question(deal))
    name = dealing.task_of(turn.session, deal).name
    turn.show(f"Handed back {name}{dropped}. Send /answer to go on.")


def _named(text: str, tools: list[WaitingTool]) -> list[WaitingTool] | None:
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


def _own_deal(turn: Turn) -> Deal:
    with or_close(html.data("answer", turn.number(0))):
        deal = dealing.get(turn.reader, turn.number(0), turn.user_id)
    turn.rely_on(deal, "text")
    return deal


def _scrubber(turn: Turn, deal: Deal) -> Scrubber:
    return turn.services.scrubber.about_case(turn.reader.get_one(Run, deal.run_id).case_id)


def _question(deal: Deal) -> str:
    return html.data("answer", deal.id)


def _add(turn: Turn, deal: Deal, after_words: int = 0) -> None:
    sources = intake.collect(turn, after_words=after_words, quoted=bool(turn.incoming.command))
    typed = [piece for source in sources for piece in source.pieces if piece.text.strip()]
    attached = [Piece(source.attached) for source in sources if source.attached.strip()]
    if not (typed or attached):
        raise Refused("I found no text in that. Paste the tool's reply, or send it as a file.")
    if attached and typed:  # a caption could tell judges the tool
        intake.take_down_if_secret(turn)
        turn.say("I took the file as the reply, and did not use the text that came with it.")
    elif any(source.was_split for source in sources):
        turn.say(intake.JOINED, subject=f"joined:{deal.id}")
    editable = 0 if attached or turn.incoming.command else turn.incoming.content.editable_id
    is_rest = turn.incoming.is_rest and not attached
    if dealing.add(deal, attached or typed, editable, _scrubber(turn, deal), is_rest=is_rest):
        for source in sources:
            intake.take_down(turn, source.content)


def _gather(turn: Turn, deal: Deal, after_words: int = 0) -> None:
    if deal.text and (stale := dealing.repeated(turn.reader, deal, deal.text)):
        dealing.clear(deal)
        turn.say(f"I take that in place of the copy of {stale}.")
    before = dealing.last_words(deal)
    _add(turn, deal, after_words)
    # A long message that is sent twice looks like the two halves of one paste.
    if dealing.last_words(deal) in (before, 2 * before) and not turn.is_confirmed:
        said = "I did not use that: it is identical to your last message."
        turn.rest_goes_to = _question(deal)
        turn.offer(said, {"Add it anyway": _question(deal)})
    else:
        _show_gathered(turn, dealing.keep(turn.session, deal, turn.now))


def _add_to_saved(turn: Turn, deal: Deal) -> None:
    """The run that they have open meanwhile stays open."""
    _add(turn, deal)
    supplied = dealing.prepared(turn.reader, deal, turn.services.scrubber)
    dealing.take_back(turn.session, deal := turn.session.merge(deal), turn.now)
    turn.rest_goes_to = _question(deal)
    _save(turn, deal, supplied, "Added that to")


def _start_again(turn: Turn, deal: Deal, said: str) -> None:
    dealing.clear(deal)
    turn.show(said)
    _show(turn, dealing.keep(turn.session, deal, turn.now))


def _finish(turn: Turn, deal: Deal, action: str) -> None:
    tool = dealing.task_of(turn.reader, deal).tool
    if action == "none" and deal.text:
        raise Refused("You have sent me a reply. Tap Done to save it, or Start again to drop it.")
    if action != "none" and not deal.text:
        raise Refused("There is no reply yet. Paste it first, or send it as a file.")
    if action == "done" and dealing.repeated(turn.reader, deal, deal.text):
        _show_gathered(turn, deal)
        return
    supplied = dealing.prepared(turn.reader, deal, turn.services.scrubber)
    turn.close_question(_question(deal))
    if _save(turn, turn.session.merge(deal), supplied, "Saved"):
        _deal_next(turn, tool)


def _save(turn: Turn, deal: Deal, supplied: storing.Supplied | None, verb: str) -> bool:
    """False if it was the trial's last run."""
    session, task = turn.session, dealing.task_of(turn.session, deal)
    saved = f"✅ {verb} the reply for {task.name} ({words.count(len(deal.text), 'character')})."
    failed = f"Noted that the tool gave no answer for {task.name}, which fails that case."
    lines = [saved if supplied else failed]
    if found := removed(deal.text):
        lines.append(f"Scrubbed: {words.tally(found)}.")
    question = _question(deal)
    revision = dealing.save(session, deal, supplied, turn.now, turn.services.rng)
    is_last = not storing.can_reopen(session, task.tool.trial_id)
    if is_last or (supplied and supplied.patch is not None):  # a diff has a check to run
        turn.wakes |= {"runs", "news"}
    if is_last:
        turn.show(html.lines(*lines), "That was the trial's last run. Scoring comes next: /score.")
        return False
    if supplied:
        lines.append("If it has more parts, send them as a reply to this message.")
    undo = _button(deal, "Undo", "undo", revision)
    turn.show(html.lines(*lines), buttons=[[undo]], on_reply=question)
    return True


def _deal_next(turn: Turn, tool: WaitingTool) -> None:
    if deal := dealing.deal_next(turn.session, tool, turn.user_id, turn.now):
        _show(turn, deal)
        return
    minutes = dealing.HELD.seconds // 60
    held = f"Others are at work on them. A run comes back after {minutes} minutes without a reply."
    standing = waiting.standing(turn.session, tool, turn.now, turn.services.settings.timezone)
    turn.say(standing, held if waiting.left(turn.session, tool, turn.now) else None)


def _show(turn: Turn, deal: Deal) -> None:
    task = dealing.task_of(turn.session, deal)
    tool, left = task.tool, waiting.left(turn.session, task.tool)
    heading = html.bold(f"{tool.name}, trial {tool.trial_id}: {task.name} ({left:,} left)")
    on_reply = _question(deal)
    question: str | None = html.pre(task.question)
    how = "Tap the text to copy it, and give it to the tool in a fresh chat."
    if len(task.question.encode("utf-16-le")) > 2 * html.MAX_TEXT:
        question = None
        how = "It is too long for a message. Give the file's text to the tool in a fresh chat."
    elif "\t" in task.question:
        how += " Telegram makes spaces of its tabs; the file above keeps them."
    if question is None or "\t" in task.question:
        turn.attach(f"case-{task.case.case_id}.txt", task.question.encode(), on_reply=on_reply)
    buttons = [
        [_button(deal, label, label.lower()) for label in ("Done", "Skip", "Stop")],
        [_button(deal, "It gave no answer", "none"), _for(tool, "All as a sheet", "answer_sheet")],
    ]
    ask = "Then send me its whole first reply, in as many parts as it takes, and tap Done."
    last = "This is the last run, so Done may be final." if left == 1 else None
    turn.ask(on_reply, heading, question, html.lines(how, ask, last), buttons=buttons)
    if deal.text:
        _show_gathered(turn, deal)


def _show_gathered(turn: Turn, deal: Deal) -> None:
    name, question = dealing.task_of(turn.session, deal).name, _question(deal)
    end = deal.text if len(deal.text) <= _END_SHOWN else f"…{deal.text[-_END_SHOWN:]}"
    said = f"I have {words.count(len(deal.text), 'character')} for {name}, which end:"
    then, done = "Send more, or tap Done.", _button(deal, "Done", "done")
    if stale := dealing.repeated(turn.session, deal, deal.text):
        then = (
            f"⚠️ That is identical to {stale}, so it is not saved yet. Did copying fail? "
            "Then send the right reply, and I take it instead."
        )
        done = _button(deal, "Save it anyway", "sure")
    turn.rest_goes_to = question
    turn.open_question(question)
    buttons = [[done, _button(deal, "Start again", "clear"), _button(deal, "Cancel", "stop")]]
    gathered = html.lines(said, html.quote(end))
    turn.say(gathered, then, buttons=buttons, subject=question, on_reply=question)


def _button(deal: Deal, label: str, *action: object) -> html.Button:
    return html.button(label, "answer", deal.id, *action)


def _for(tool: WaitingTool, label: str, route: str) -> html.Button:
    return html.button(label, route, tool.trial_id, tool.place)


COMMANDS = {
    "answer": Route(
        answer,
        "Bring the replies of a tool that has no API",
        "private",
        example="/answer gives you a question to put to the tool. Paste its reply, tap "
        "Done, and the next one comes. If several tools wait, name yours: /answer copilot",
    )
}
BUTTONS = {
    "answer": Route(press, where="private"),
    "answer_for": Route(deal_for_tool, where="private"),
}
_ANSWER = Route(
    take_message,
    where="private",
    on_edit=take_edit,
    on_cancel=hand_back,
    set_aside="Your open run is set aside, with what you sent for it. /answer takes it up again.",
)
QUESTIONS = {"answer": _ANSWER}
REPLIES = {"answer": _ANSWER}
STRAYS = [take_stray]

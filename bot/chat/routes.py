"""Every command and button: its handler, who may use it, and where."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from bot.chat import html, leaks
from bot.chat.gate import Role
from bot.chat.handlers import (
    drafting,
    joining,
    judging,
    planning,
    reporting,
    steering,
    stock,
    ushering,
)
from bot.chat.incoming import Incoming
from bot.chat.turn import STALE, Turn
from db.tables.chat import Prompt
from trial.drafts import Step
from trial.errors import Refused

Handler = Callable[[Turn], None]


@dataclass(frozen=True)
class Route:
    handler: Handler
    about: str = ""
    where: Literal["private", "group"] | None = None
    owner: bool = False


def _start(turn: Turn) -> None:
    """A link's payload is only a shortcut: anyone can type it, so it passes the same checks."""
    payload = turn.arguments.pop() if turn.arguments else ""
    turn.text = ""
    if turn.private and payload in _LINKED:
        _check(COMMANDS[payload], payload, turn)
    elif not (turn.private and payload in ("draft", "") and drafting.resume(turn)):
        joining.welcome(turn)


def _help(turn: Turn) -> None:
    def listed(*names: str) -> list[str]:
        return [f"/{name} – {COMMANDS[name].about}" for name in names]

    owners = [name for name, route in COMMANDS.items() if route.owner]
    turn.say(
        "I tell you whether to trust an AI tool. Add solved cases, lock a bar, let the tool "
        "answer, score the answers blind, and read the verdict.",
        html.lines(
            html.bold("A trial"),
            *listed("case", "cases", "import", "redact", "cancel", "score"),
            *listed("report", "compare", "export"),
        ),
        html.lines(html.bold("Daily use"), *listed("ask", "note", "correct", "signals", "audit")),
        html.lines(html.bold("Owners"), *listed(*owners)) if turn.owner else None,
    )


COMMANDS = {
    "case": Route(drafting.begin, "Add a case with a known outcome"),
    "cases": Route(stock.overview, "See what is missing; view, edit or delete cases"),
    "score": Route(judging.score, "Score answers, blind", "private"),
    "report": Route(reporting.show_report, "The verdict, or progress so far"),
    "compare": Route(reporting.compare, "What a re-run fixed and broke: /compare 1 2"),
    "export": Route(reporting.send_export, "Every mark as CSV or JSON"),
    "import": Route(stock.import_file, "Add many cases from a file", "private"),
    "redact": Route(stock.ask_redaction, "Remove a secret from a case: /redact 7", "private"),
    "cancel": Route(drafting.cancel, "Discard your draft"),
    "ask": Route(ushering.ask, "Ask the tool; reply to its answer to go on", "group"),
    "note": Route(ushering.note, "Store a team fact, or list the notes"),
    "correct": Route(ushering.correct, "Say what the tool got wrong", "group"),
    "signals": Route(ushering.signals, "The usher's recent signals"),
    "audit": Route(ushering.next_audit, "Judge the usher's signals, blind", "private"),
    "setup": Route(joining.setup, "Make this a group of the team", "group", owner=True),
    "trial": Route(planning.new_trial, "Plan a trial and lock it", owner=True),
    "rerun": Route(planning.rerun, "Try the same set again", owner=True),
    "repeat": Route(steering.repeat, "Re-run trial 1 every 30 days: /repeat 1 30", owner=True),
    "resume": Route(steering.resume, "Go on with a paused trial", owner=True),
    "reconcile": Route(steering.reconcile, "Let two judges settle their own split", owner=True),
    "close": Route(steering.close, "End scoring early, which never passes", owner=True),
    "abandon": Route(steering.abandon, "Give up a trial", owner=True),
    "team": Route(joining.show_team, "Add owners, remove members", "private", owner=True),
    "start": Route(_start, "Join the team"),
    "help": Route(_help, "What I can do"),
}
_LINKED = ("score", "cases", "audit", "import", "team")

BUTTONS = {
    "draft": Route(drafting.press),
    "cancel": Route(drafting.cancel),
    "edit": Route(drafting.edit, where="private"),
    "cases": Route(stock.overview, where="private"),
    "case": Route(stock.view, where="private"),
    "delete": Route(stock.remove, where="private"),
    "redact": Route(stock.ask_redaction, where="private"),
    "template": Route(stock.send_template),
    "plan": Route(planning.adjust, owner=True),
    "lock": Route(planning.lock, owner=True),
    "close": Route(steering.close, owner=True),
    "abandon": Route(steering.abandon, owner=True),
    "resume": Route(steering.resume, owner=True),
    "keep": Route(steering.keep, owner=True),
    "score": Route(judging.score, where="private"),
    "first": Route(judging.first_tap, where="private"),
    "second": Route(judging.second_tap, where="private"),
    "skip": Route(judging.skip, where="private"),
    "undo": Route(judging.undo, where="private"),
    "page": Route(reporting.page),
    "usher": Route(reporting.usher_page),
    "notes": Route(ushering.list_notes),
    "unnote": Route(ushering.delete_note),
    "audit": Route(ushering.record_audit, where="private"),
    "team": Route(joining.show_team, where="private", owner=True),
    "member": Route(joining.change_member, where="private", owner=True),
}


def choose(incoming: Incoming, role: Role, ours: bool) -> Handler:
    """`ours` says that the chat is private, or a group of the team."""
    command = incoming.command
    if incoming.private and command == "start" and incoming.content.text.startswith(joining.CLAIM):
        return joining.claim
    # In a group, plain talk and other bots' commands are none of our business.
    meant = incoming.private or incoming.query_id or incoming.addressed or command in COMMANDS
    if refusal := _refusal(incoming, role, ours):
        return partial(_refuse, refusal) if meant else _ignore
    if incoming.query_id:
        route = BUTTONS.get(incoming.data.partition(":")[0])
        return partial(_check, route, None) if route else partial(_refuse, STALE)
    if command in COMMANDS:
        return partial(_check, COMMANDS[command], command)
    if command:
        return partial(_unknown_command, bool(meant))
    return _plain_message


def _refusal(incoming: Incoming, role: Role, ours: bool) -> str | None:
    if incoming.anonymous:
        return "I cannot tell who sent that. Turn off “Remain anonymous” and send it as yourself."
    if not ours and not (incoming.command == "setup" and role is Role.OWNER):
        return "This group is not set up. Only an owner of this bot can do that, with /setup."
    if role is Role.STRANGER:
        return (
            "This bot is only for members of its team. Join the team's group, then send /start "
            f"again. Your Telegram id is {incoming.user_id}."
        )
    return None


def _check(route: Route, command: str | None, turn: Turn) -> None:
    if route.owner and not turn.owner:
        raise Refused("Only an owner can do that. Ask one of them.")
    if route.where in (None, "private" if turn.private else "group"):
        route.handler(turn)
        if turn.private and route.handler is not stock.ask_redaction:
            stock.drop_prompt(turn)
    elif command is None:
        raise Refused(STALE)
    elif turn.private:
        raise Refused(f"/{command} works in the team's group. Send it there.")
    else:
        leaks.check(turn, turn.incoming.content)
        opener = turn.link("Open private chat", command if command in _LINKED else "join")
        turn.say(f"/{command} works in private chat only.", buttons=[[opener]])


def _plain_message(turn: Turn) -> None:
    content = turn.incoming.content
    prompt = turn.reader.get(Prompt, turn.user_id) if turn.private else None
    if prompt and not content.files:
        stock.redact(turn, prompt)
        return
    draft = drafting.waiting_for(turn)
    if not turn.private:
        if turn.text.strip() and ushering.answered(turn):
            ushering.ask(turn)
        elif draft:
            drafting.take(turn, draft)
    elif (
        stock.is_case_file(turn)
        and not (draft and draft.step == "input")
        and not turn.incoming.album
    ):
        stock.import_file(turn)
    elif draft:
        drafting.take(turn, draft)
    elif content.files:
        drafting.begin(turn)
    elif content.picture:
        raise Refused(drafting.PICTURE)
    else:
        raise Refused("To add that as a case, send /case first. /help shows what else I can do.")
    if prompt:
        stock.drop_prompt(turn)


def _unknown_command(meant: bool, turn: Turn) -> None:
    """A part of a log may begin with a path, as in `/data 100% used`."""
    draft = drafting.waiting_for(turn)
    if draft and draft.step == Step.INPUT and turn.text.strip():
        turn.text = turn.incoming.typed_command + turn.text
        drafting.take(turn, draft)
    elif meant:
        raise Refused("I do not know that command. See /help.")


def _refuse(reason: str, _turn: Turn) -> None:
    raise Refused(reason)


def _ignore(_turn: Turn) -> None:
    pass

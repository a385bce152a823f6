"""/help and /cancel: finding one's way, and the way out of an open question."""

from bot.report import precision
from bot.telegram import html
from bot.telegram.route import Route, declared
from bot.telegram.turn import STALE, Turn
from trial.errors import Refused

# In the order in which a team needs them. A command that is not named here comes last.
_ORDER = (
    *("case", "cases", "import", "review", "redact", "cancel", "answer", "score"),
    *("report", "compare", "export", "ask", "note", "correct", "signals", "audit"),
    *("setup", "trial", "rerun", "repeat", "resume", "withdraw", "reconcile", "close", "abandon"),
    "team",
)
_DAILY = ("ask", "note", "correct", "signals", "audit")
_PLACES = {"private": "It works in private chat.", "group": "It works in the team's group."}


def in_order() -> dict[str, Route]:
    commands = declared().commands
    return {name: commands[name] for name in (*_ORDER, *commands) if name in commands}


def show_help(turn: Turn) -> None:
    if turn.arguments:
        _explain(turn, turn.arguments[0].lower().removeprefix("/"))
        return
    trial, daily, owners = list[str](), list[str](), list[str]()
    for name, route in in_order().items():
        section = owners if route.owner else daily if name in _DAILY else trial
        if name not in ("start", "help"):
            section.append(f"/{name} – {route.about}")
    turn.say(
        "I tell you whether to trust an AI tool. Add solved cases, lock a bar, let the tool "
        "answer, score the answers blind, and read the verdict.",
        html.lines(html.bold("A trial"), *trial),
        html.lines(
            html.bold("Daily use"), *daily, html.italic(f"{precision.ABOUT} More: /help usher")
        ),
        html.lines(html.bold("Owners"), *owners) if turn.owner else None,
        "For an example of any command, put its name after /help, as in " + html.code("/help case"),
    )


def _explain(turn: Turn, name: str) -> None:
    if name == "usher":
        heading = html.bold("The usher: does the tool forget what your team knows?")
        turn.say(heading, precision.ABOUT, html.lines(*precision.STEPS))
        return
    route = declared().commands.get(name)
    if route is None:
        raise Refused("I have no such command. /help lists them all.")
    limits = [_PLACES.get(route.where or ""), "Only an owner can use it." if route.owner else None]
    turn.say(
        html.lines(html.bold(f"/{name}"), route.about, *limits),
        html.pre(route.example or f"/{name}"),
        route.more_help(turn) if callable(route.more_help) else route.more_help,
    )


def cancel(turn: Turn) -> None:
    """The button cancels only the question that it was shown under."""
    question = turn.question
    if turn.incoming.query_id and not (question and [question.token] == turn.arguments):
        raise Refused(STALE)
    if question is None:
        turn.say("There is nothing to cancel here.")
        return
    name, *turn.arguments = question.data.split(":")
    route = declared().questions.get(name)
    if route and route.on_cancel:
        route.on_cancel(turn)
    else:
        turn.close_question(question.data)
        turn.show("Cancelled.")


COMMANDS = {
    "help": Route(show_help, "What I can do", example="/help case", queue="help"),
    "cancel": Route(cancel, "Drop my open question, or discard your draft"),
}
BUTTONS = {"cancel": Route(cancel)}

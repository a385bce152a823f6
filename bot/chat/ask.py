"""/ask: questions for the tool in daily use."""

from bot.chat import exchanges
from bot.telegram import html, intake
from bot.telegram.route import Route
from bot.telegram.turn import STALE, Turn
from db.tables.chat import Exchange
from trial.errors import Refused
from usher.matching.wording import is_only_thanks

_NO_TOOL = (
    "No AI tool is set, so there is none to ask. Whoever runs the bot adds one under [tools] in "
    "blindtrial.toml. The button asks the built-in stand-in, which is no AI: it only quotes a "
    "log's error line."
)


def ask(turn: Turn) -> None:
    if parent := exchanges.replied_to(turn):
        _go_on(turn, parent)
    elif (text := intake.receive(turn)).strip():
        _put(turn, text, None)
    else:
        turn.ask("question", "Reply to this with your question for the tool, as text or a file.")


def take_question(turn: Turn) -> None:
    _put(turn, intake.receive(turn), None)


def take_rest(turn: Turn) -> None:
    """A part of the question that came after the others had gone to the tool."""
    first = turn.reader.get(Exchange, turn.number(0))
    if first is None or first.user_id != turn.user_id:
        raise Refused("I no longer keep that question. Send the whole again with /ask.")
    [rest] = intake.collect(turn, quoted=False)
    whole = turn.services.scrubber.join(first.question, rest.all_pieces)
    if whole.held_secret:
        intake.take_down(turn)
    turn.say(
        "That is more of your question, so the tool gets the whole again.",
        intake.JOINED if rest.was_split else None,
    )
    first = turn.session.get_one(Exchange, first.id)
    if first.pending:  # the relay sees the change, and asks again
        first.question = whole.text
        turn.rest_goes_to = html.data("question-rest", first.id)
    else:
        parent = turn.session.get(Exchange, first.parent_id) if first.parent_id else None
        _put(turn, whole.text, parent)


def take_reply(turn: Turn) -> None:
    content, parent = turn.incoming.content, turn.reader.get(Exchange, turn.number(0))
    has_attachment = content.files or content.unreadable
    if is_only_thanks(turn.text, (parent and parent.answer) or "") and not has_attachment:
        return
    if parent is None:
        raise Refused(
            "I no longer keep that conversation, so the tool would not know what you mean. "
            "Start a new one with /ask."
        )
    _go_on(turn, parent)


def ask_baseline(turn: Turn) -> None:
    exchange = turn.session.get(Exchange, turn.number(0))
    if exchange is None or exchange.chat_id != turn.here.chat_id or exchange.tool:
        raise Refused(STALE)
    exchange.tool, exchange.pending, exchange.asked_at = "baseline", True, turn.now
    turn.wakes.add("questions")
    turn.show("No AI tool is set, so the answer comes from baseline, which has no model.")


def _go_on(turn: Turn, parent: Exchange) -> None:
    # The tool has its whole answer already; a passage that was marked says which part is meant.
    marked = bool(turn.incoming.replied and turn.incoming.replied.is_quote)
    scrubber = turn.services.scrubber.about(parent.question)
    _put(turn, intake.receive(turn, quoted=marked, scrubber=scrubber), parent)


def _put(turn: Turn, text: str, parent: Exchange | None) -> None:
    if not text.strip():
        raise Refused("Put the question after the command, as in /ask why does the build hang?")
    tool = exchanges.tool_to_ask(turn.services, parent)
    exchange = exchanges.add(turn, text, parent, tool)
    turn.close_question("question")
    turn.rest_goes_to = html.data("question-rest", exchange.id)
    if tool is None:
        turn.say(
            _NO_TOOL,
            buttons=[[html.button("Ask baseline anyway", "ask-baseline", exchange.id)]],
            on_reply=html.data(exchanges.UNANSWERED_ROUTE, exchange.id),
        )


COMMANDS = {
    "ask": Route(
        ask,
        "Ask the tool; reply to its answer to go on",
        "group",
        example="/ask why does the build hang?",
        more_help=lambda _: (
            "It also works as the caption of a log, or as a reply to a message or a file. If the "
            "answer is wrong, tap Wrong under it: the conversation then waits in /review, as a "
            "candidate case for the next trial."
        ),
    ),
}
BUTTONS = {"ask-baseline": Route(ask_baseline, where="group")}
QUESTIONS = {"question": Route(take_question)}
REPLIES = {
    exchanges.REPLY_ROUTE: Route(take_reply, where="group", quotable=True),
    exchanges.UNANSWERED_ROUTE: Route(take_reply, where="group"),
    "question-rest": Route(take_rest, where="group"),
}

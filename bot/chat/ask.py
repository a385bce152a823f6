"""/ask: questions for the tool in daily use, and the conversations that they form."""

from datetime import datetime
from typing import NamedTuple

from sqlmodel import Session, col, delete, func, select

from bot.telegram import html, intake, outbox
from bot.telegram.incoming import Incoming
from bot.telegram.route import Route, name_in
from bot.telegram.turn import STALE, Turn
from db.tables.chat import Exchange, Outgoing
from trial.errors import Refused
from usher.matching.wording import is_only_thanks
from usher.topics import Topic

ANSWER_ROUTE = "ask"
UNANSWERED_ROUTE = "asked"  # of a notice that stands where the answer is yet to come
_MAX_WAITING = 5  # questions of one member
_HISTORY = 10
_NO_TOOL = (
    "No AI tool is set, so there is none to ask. Whoever runs the bot adds one under [tools] in "
    "blindtrial.toml. The button asks the built-in stand-in, which is no AI: it only quotes a "
    "log's error line."
)


class Conversation(NamedTuple):
    history: list[tuple[str, str]]  # earlier questions and their answers, oldest first
    question: str


def ask(turn: Turn) -> None:
    if parent := replied_to(turn.reader, turn.incoming, turn.bot.id):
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
    tool = tool_to_ask(turn, parent)
    exchange = add(turn, text, parent, tool)
    turn.close_question("question")
    turn.rest_goes_to = html.data("question-rest", exchange.id)
    if tool is None:
        turn.say(
            _NO_TOOL,
            buttons=[[html.button("Ask baseline anyway", "ask-baseline", exchange.id)]],
            on_reply=html.data(UNANSWERED_ROUTE, exchange.id),
        )


def tool_to_ask(turn: Turn, parent: Exchange | None) -> str | None:
    """The one that has answered so far, else the team's own. None if it has no AI tool."""
    tools = turn.services.toolbox.settings
    own = (name for name, tool in tools.items() if tool.kind not in ("baseline", "manual"))
    if parent and parent.tool in tools:
        return parent.tool
    return turn.services.settings.usher.tool or next(own, None)


def add(turn: Turn, text: str, parent: Exchange | None, tool: str | None) -> Exchange:
    """Store a person's scrubbed turn. With a `tool`, the relay then puts it to that."""
    waiting = (
        select(func.count()).select_from(Exchange).filter_by(pending=True, user_id=turn.user_id)
    )
    if tool and turn.session.exec(waiting).one() >= _MAX_WAITING:
        raise Refused(
            f"You have {_MAX_WAITING} questions waiting. Ask again when they are answered."
        )
    exchange = Exchange(
        **turn.here._asdict(),
        message_id=turn.incoming.content.message_id,
        user_id=turn.user_id,
        tool=tool or "",
        pending=tool is not None,
        asked_at=turn.now,
        parent_id=parent.id if parent else None,
        question=text,
    )
    turn.session.add(exchange)
    turn.session.flush()
    turn.wakes.add("questions")
    return exchange


def is_answer(message: Outgoing) -> bool:
    return name_in(message.on_reply or "") == ANSWER_ROUTE


def answered_in(session: Session, chat_id: int, message_id: int) -> Exchange | None:
    """The exchange whose answer, or whose error, that message of the bot's holds."""
    route, _, number = (outbox.on_reply_to(session, chat_id, message_id) or "").partition(":")
    return session.get(Exchange, int(number)) if route == ANSWER_ROUTE else None


def replied_to(session: Session, incoming: Incoming, bot_id: int) -> Exchange | None:
    """The exchange whose answer the person's message replies to."""
    replied = incoming.replied
    if replied is None or replied.sender_id != bot_id:
        return None
    return answered_in(session, incoming.chat_id, replied.message_id)


def last_answered(session: Session, topic: Topic, since: datetime, **same: int) -> Exchange | None:
    """What a correction that replies to nothing is about."""
    answered = select(Exchange).filter_by(**topic._asdict(), **same).where(Exchange.answer != "")
    lately = answered.where(Exchange.asked_at > since)
    return session.exec(lately.order_by(col(Exchange.id).desc()).limit(1)).first()


def seen_by_tool(session: Session, exchange: Exchange) -> Conversation:
    chain = [exchange]
    while chain[0].parent_id and len(chain) <= _HISTORY:
        if (parent := session.get(Exchange, chain[0].parent_id)) is None:
            break
        chain.insert(0, parent)
    # Model APIs refuse an empty turn, so half an exchange leads into the next question.
    history, unanswered = [], []
    for each in chain:
        unanswered.append(each.question or each.answer or "")
        if each.question and each.answer and each is not exchange:
            history.append(("\n\n".join(unanswered), each.answer))
            unanswered = []
    return Conversation(history, "\n\n".join(unanswered))


def prune(session: Session, before: datetime) -> None:
    session.exec(delete(Exchange).where(col(Exchange.asked_at) < before))


COMMANDS = {
    "ask": Route(
        ask,
        "Ask the tool; reply to its answer to go on",
        "group",
        example="/ask why does the build hang?",
        more_help=(
            "It also works as the caption of a log, or as a reply to a message or a file. If the "
            "answer is wrong, tap Wrong under it: the conversation then waits in /review, as a "
            "candidate case for the next trial."
        ),
    ),
}
BUTTONS = {"ask-baseline": Route(ask_baseline, where="group")}
QUESTIONS = {"question": Route(take_question)}
REPLIES = {
    ANSWER_ROUTE: Route(take_reply, where="group", quotable=True),
    UNANSWERED_ROUTE: Route(take_reply, where="group"),
    "question-rest": Route(take_rest, where="group"),
}

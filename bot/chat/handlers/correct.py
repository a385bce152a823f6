"""/correct: saying what the tool got wrong. The usher hears it afterwards, like any message."""

from bot.chat import exchanges, intake
from bot.chat.usher_views import require_on
from bot.telegram.route import Route
from bot.telegram.turn import Turn
from trial.errors import Refused
from usher import mistakes


def correct(turn: Turn) -> None:
    require_on(turn)
    services, replied = turn.services, exchanges.replied_to(turn)
    wrong = replied
    if not _replies_to_a_bot(turn):
        wrong = exchanges.last_answered(turn.reader, turn.here, turn.now)
    received = intake.receive(turn, quoted=_quotes(turn), carry=wrong.carry if wrong else "")
    if not received.text.strip():
        raise Refused("Say what the tool got wrong, as in /correct we build with pnpm, not npm.")
    candidate = wrong and mistakes.as_candidate(
        turn.reader, wrong, received.text, received.carry, services.scrubber, services.today()
    )
    tool = exchanges.tool_to_ask(services, replied) if replied else None
    exchanges.add(turn, received.text, received.carry, wrong, tool).corrects = True
    said = "Noted as a correction of the tool."
    if candidate and mistakes.offer(turn.session, candidate):
        said += " With the question, it waits in /review as a candidate case."
    turn.say(said)


def _replies_to_a_bot(turn: Turn) -> bool:
    return bool(turn.incoming.replied and turn.incoming.replied.bot_name is not None)


def _quotes(turn: Turn) -> bool:
    """A bare /correct makes a person's message the correction. Their files always count."""
    replied = turn.incoming.replied
    if replied is None or _replies_to_a_bot(turn):
        return False
    return bool(replied.files) or not turn.text.strip()


COMMANDS = {
    "correct": Route(
        correct,
        "Say what the tool got wrong",
        "group",
        example="/correct The frontend is built with pnpm",
        more_help=lambda _: (
            "As a reply to an answer, it also reaches the tool. The question and your correction "
            "wait in /review, as a candidate case for the next trial."
        ),
    ),
}

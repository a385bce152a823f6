"""Wrong and /correct: a person says what is right, and the mistake becomes a candidate case."""

from sqlmodel import Session, select

from bot.chat import ask
from bot.services import Services
from bot.telegram import html, intake
from bot.telegram.route import Route
from bot.telegram.turn import STALE, Turn, or_close
from db.tables.chat import Exchange
from db.tables.repos import Candidate, Decision, Origin
from db.tables.usher import Event, StoredSignal
from trial.cases import candidates, store
from trial.errors import Refused
from trial.text import excerpts
from usher import credit
from usher.signals import MISS_WINDOW
from usher.usher import Addressee, stored_message

_SIGNALS_OFFERED = 8
_FORGOTTEN = "I no longer keep that answer, so it cannot be corrected."


def correct(turn: Turn) -> None:
    turn.services.usher.require_on()
    replied, wrong = turn.incoming.replied, ask.replied_to(turn.reader, turn.incoming, turn.bot.id)
    tool = ask.tool_to_ask(turn, wrong) if wrong else None
    if not (to_a_bot := bool(replied and replied.bot_name is not None)):
        since = turn.now - MISS_WINDOW
        wrong = ask.last_answered(turn.reader, turn.here, since, user_id=turn.user_id)
    # A bare /correct makes a person's message the correction. Their files always count.
    quoted = bool(replied and not to_a_bot and (replied.files or not turn.text.strip()))
    scrubber = turn.services.scrubber.about(wrong.question if wrong else "")
    text = intake.receive(turn, quoted=quoted, scrubber=scrubber)
    if not text.strip():
        raise Refused("Say what the tool got wrong, as in /correct we build with pnpm, not npm.")
    _, noted = _note(turn, text, wrong, tool)
    hint = "To make a case of it, tap Wrong under the answer that you mean."
    turn.say(noted, None if wrong or to_a_bot else hint)


def ask_what_is_right(turn: Turn) -> None:
    turn.services.usher.require_on()
    wrong = ask.answered_in(turn.reader, turn.here.chat_id, turn.incoming.content.message_id)
    if wrong is None:
        raise Refused(_FORGOTTEN)
    turn.ask(
        html.data("right", wrong.id),
        html.quoted("The tool was asked", excerpts.one_line(wrong.question, 200)),
        "What is right? Reply to this with the answer that it should have given.",
    )


def take_what_is_right(turn: Turn) -> None:
    with or_close("right"):
        if (wrong := turn.reader.get(Exchange, turn.number(0))) is None:
            raise Refused(_FORGOTTEN)
    scrubber = turn.services.scrubber.about(wrong.question)
    if not (text := intake.receive(turn, quoted=False, scrubber=scrubber)).strip():
        raise Refused("That has no text. Reply with what is right, or send /cancel.")
    correction, noted = _note(turn, text, wrong, None)
    turn.close_question("right")
    signals = credit.may_be_missed(turn.session, turn.here, wrong.answer or "", turn.now)
    _ask_which_it_missed(turn, noted, correction, signals[:_SIGNALS_OFFERED])

    def tell_the_usher() -> None:
        with turn.services.usher_guard():
            turn.services.usher.see_message(
                turn.here,
                text,
                key=_key(correction.id),
                to=Addressee.TOOL,
                answer=wrong.answer,
                question=wrong.question,
                correction=True,
                heard_as=turn.incoming.key,
            )

    # The usher would hear it as a reply to the bot's prompt, and not to the tool's answer.
    turn.taken = True
    turn.after_commit(tell_the_usher)


def say_missed(turn: Turn) -> None:
    signal = credit.say_missed(turn.session, turn.number(1), _own_correction(turn))
    turn.show(
        "Noted as a correction of the tool, and counted as a miss of:",
        html.quote(excerpts.one_line(signal.context, 200)),
        "/report has the usher's figure, and /review the candidate cases.",
    )


def say_none_missed(turn: Turn) -> None:
    credit.say_none_missed(turn.session, _own_correction(turn))
    turn.show(
        "Noted as a correction of the tool that no signal foresaw. /review has the candidate "
        "cases. To have the usher watch for this fact, store it with /note."
    )


def as_candidate(
    session: Session, services: Services, wrong: Exchange, correction: str
) -> Candidate | None:
    """None if the tool gave no answer, or its question is not known. Slow for a long log."""
    if not (wrong.answer and wrong.question):
        return None
    seen = ask.seen_by_tool(session, wrong)
    # A follow-up such as "and on staging?" means nothing without the turns before it.
    turns = [f"User: {asked}\n\nAssistant: {answered}" for asked, answered in seen.history]
    whole = "\n\n".join([*turns, f"User: {seen.question}"]) if turns else seen.question
    title = f"{store.default_title(seen.history[0][0])} … {seen.question}" if turns else ""
    title, whole, outcome, answer = services.scrubber.scrub_together(
        title, whole, correction, wrong.answer
    )
    return Candidate(
        origin=Origin.CORRECTION,
        date=services.today(),
        title=title,
        input=whole,
        corrected_answer=answer,
        outcome=outcome,
    )


def offer(session: Session, candidate: Candidate) -> bool:
    """Whether it now waits for review. A second correction of an answer joins the first."""
    if candidates.offer(session, candidate):
        return True
    same_question = select(Candidate).filter_by(
        digest=store.digest(candidate.input), origin=Origin.CORRECTION, decision=Decision.WAITING
    )
    first = session.exec(same_question).first()
    if first and candidate.outcome not in first.outcome:
        first.outcome += f"\n\n{candidate.outcome}"
        first.revision += 1
    return first is not None


def _note(turn: Turn, text: str, wrong: Exchange | None, tool: str | None) -> tuple[Exchange, str]:
    """Store a correction, and give the sentence that says so."""
    candidate = wrong and as_candidate(turn.reader, turn.services, wrong, text)
    correction = ask.add(turn, text, wrong, tool)
    correction.corrects = True
    noted = "Noted as a correction of the tool."
    if candidate and offer(turn.session, candidate):
        noted += " With the question, it waits in /review as a candidate case."
    return correction, noted


def _ask_which_it_missed(
    turn: Turn, noted: str, correction: Exchange, signals: list[StoredSignal]
) -> None:
    if not signals:
        turn.say(noted)
        return
    numbered = list(enumerate(signals, 1))
    listed = (f"{number}. {excerpts.one_line(signal.context, 160)}" for number, signal in numbered)
    label = "It missed this" if len(signals) == 1 else "It missed #{}"
    keys = [html.button(label.format(n), "missed", correction.id, s.id) for n, s in numbered]
    turn.say(
        noted,
        html.lines(html.bold("Did the answer miss one of these?"), *listed),
        buttons=[*html.rows(keys), [html.button("None of these", "missed-none", correction.id)]],
    )


def _own_correction(turn: Turn) -> Event:
    correction = turn.reader.get(Exchange, turn.number(0))
    if correction is None or correction.chat_id != turn.here.chat_id:
        raise Refused(STALE)
    if correction.user_id != turn.user_id:
        raise Refused("That is someone else's correction. Tap Wrong under the answer to add yours.")
    heard = stored_message(turn.session, _key(correction.id))
    if heard is None:
        raise Refused("The usher does not have that correction, or not yet. Try once more.")
    return heard


def _key(correction_id: int) -> str:
    return f"correction:{correction_id}"


COMMANDS = {
    "correct": Route(
        correct,
        "Say what the tool got wrong",
        "group",
        example="/correct The frontend is built with pnpm",
        more_help=(
            "It is about your own last question. As a reply to an answer, it is about that one, "
            "and also reaches the tool. The conversation and your correction wait in /review, as "
            "a candidate case for the next trial."
        ),
    ),
}
BUTTONS = {
    "wrong": Route(ask_what_is_right, where="group"),
    "missed": Route(say_missed, where="group"),
    "missed-none": Route(say_none_missed, where="group"),
}
QUESTIONS = {"right": Route(take_what_is_right)}

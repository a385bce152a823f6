"""A locked trial in the chat: what an owner can do to it, and the news of each step."""

import logging
from collections import defaultdict

from sqlmodel import Session, select

from bot import planning
from bot.chat.plan import locked, tag_of, tagged_tool
from bot.chat.report import report_messages
from bot.report.plan import corrected_since
from bot.report.summary import next_step
from bot.services import Services
from bot.telegram import html, outbox
from bot.telegram.html import button
from bot.telegram.route import News, Route
from bot.telegram.turn import Turn, link
from db.tables.chat import Outgoing
from db.tables.runs import Pause
from db.tables.trials import Trial, TrialState
from trial import reminders, team, trials, words
from trial.errors import Refused, Step
from trial.graders import marks
from trial.plan import Plan
from trial.planning import picking
from trial.report import Progress, progress, report
from trial.scoring import queue, stages
from usher.topics import Topic

log = logging.getLogger(__name__)

_UNTOLD_PAUSES = select(Pause).filter_by(told=False)
_BRING_ANSWERS = "A trial is waiting for people to bring a tool's answers. Send /answer to help."


def resume(turn: Turn) -> None:
    """With the tools and keys as the files stand now, and perhaps a higher budget."""
    has_budget = bool(turn.arguments) and turn.arguments[-1].lower().startswith("budget")
    given = {"budget": turn.arguments.pop().partition("=")[2]} if has_budget else {}
    budget = planning.choose(turn.services, given).budget
    number = turn.optional_number()
    seen = trials.get(turn.reader, number, [TrialState.PAUSED])
    trials.require(seen, "resumed", *(trials.CALLING if has_budget else [TrialState.PAUSED]))
    turn.services.reload()
    trial = trials.get(turn.session, seen.id)
    if has_budget:
        trials.set_budget(trial, budget)
    elif trial.is_over_budget:
        raise Refused(f"Trial {trial.id} has spent its budget.", Step.RAISE_BUDGET)
    if trial.state == TrialState.PAUSED:
        trials.resume(turn.session, trial)
    limit = f", up to {words.money(budget, turn.services.settings.currency)}" if budget else ""
    turn.say(f"Trial {trial.id} goes on{limit}, with the settings and keys as they are now.")
    turn.wakes.add("runs")


def ask_to_withdraw(turn: Turn) -> None:
    """The trial's number and the tool's name may each be left out."""
    trial = trials.get(turn.reader, turn.pop_number(), [TrialState.PAUSED])
    tools = turn.arguments[:1] or trials.withdrawable(turn.reader, trial)
    trials.require_withdrawable(turn.reader, trial, tools[0] if tools else "")
    choices = [button(f"Yes, withdraw {t}", "withdraw", trial.id, tag_of(t)) for t in tools]
    turn.say(
        html.bold(f"Withdraw {' or '.join(tools)} from trial {trial.id}?"),
        "The other tools go on. It gets no result and cannot come back, and the report says so.",
        buttons=html.rows([*choices, button("Keep it", "keep")]),
    )


def withdraw(turn: Turn) -> None:
    trial = trials.get(turn.session, turn.number(0))
    tool = tagged_tool(turn, 1, (tool.name for tool in Plan.of(trial).tools))
    stages.withdraw(turn.session, trial, tool, turn.now)
    turn.show(f"{tool} is withdrawn from trial {trial.id}, which goes on without it.")
    turn.wakes |= {"runs", "news"}


def ask_to_close(turn: Turn) -> None:
    trial = trials.get(turn.reader, turn.optional_number(), [TrialState.SCORING])
    trials.require(trial, "closed early", TrialState.SCORING)
    turn.say(
        html.bold(f"Close trial {trial.id} early?"),
        _what_is_left(progress(turn.reader, trial)),
        "An early close never passes: the verdict will be fail or incomplete, with the range from "
        "worst to best case.",
        buttons=[[button("Yes, close early", "close", trial.id), button("Keep scoring", "keep")]],
    )


def _what_is_left(done: Progress) -> str:
    if done.ties is None:
        return f"{done.scores_done:,} of {done.scores:,} scores are in, not counting tie-breaks."
    if done.ties:
        waiting = words.count(done.ties, "answer is", "answers are")
        return (
            f"{waiting} still unsettled: the judges differ, and a tie-break is open. If no third "
            "member can give it, /reconcile lets the two take a second look."
        )
    return "The last score can be undone for a few more seconds, and may then need a tie-break."


def close(turn: Turn) -> None:
    trial = trials.get(turn.session, turn.number(0))
    stages.close_early(turn.session, trial, turn.now)
    turn.show(f"Scoring of trial {trial.id} is closed.")
    turn.wakes.add("news")


def keep(turn: Turn) -> None:
    turn.show("Nothing was changed.")


def ask_to_abandon(turn: Turn) -> None:
    trial = trials.get(turn.reader, turn.optional_number(), trials.OPEN)
    trials.require(trial, "abandoned", *trials.OPEN)
    turn.say(
        html.bold(f"Abandon trial {trial.id}?"),
        "Its runs and scoring stop for good, and it will never have results. Answers that are "
        "settled by now still count in other trials of the same tool.",
        buttons=[[button("Yes, abandon", "abandon", trial.id), button("Keep it", "keep")]],
    )


def abandon(turn: Turn) -> None:
    trial = trials.get(turn.session, turn.number(0))
    trials.abandon(turn.session, trial, turn.now)
    if trial.announced and trial.chat_id == turn.here.chat_id:
        trial.announced = trial.state  # this message is the announcement
    turn.show(f"Trial {trial.id} is abandoned. It stays on record, with no results.")
    turn.wakes.add("news")


def announce_states(services: Services, bot_name: str) -> None:
    database = services.database
    with database.read() as session:
        changed = trials.unannounced(session)
    for trial in changed:
        if database.is_local and trial.chat_id and not database.reaches(trial.chat_id):
            continue  # the Telegram group that locked it must still hear
        with services.database.read() as session:
            to = outbox.home(session, trial)
            if to is None and trial.state in trials.OPEN:
                continue  # until there is a group to tell
            messages = _messages(services, bot_name, session, trial, to) if to else []
        with services.database.write() as session:
            outbox.queue(session, messages)
            if to and trial.state == TrialState.SCORING:
                for judge in team.judges(session):
                    invite_to_score(session, judge.user_id, _opened(trial))
            trials.get(session, trial.id).announced = trial.state
        log.info("Trial %d is %s", trial.id, trial.state)


def announce_pauses(services: Services, _: str) -> None:
    with services.database.read() as session:
        if session.exec(_UNTOLD_PAUSES).first() is None:
            return
    with services.database.write() as session:
        alike = defaultdict(list)  # tools that paused for the same reason share a message
        for pause in session.exec(_UNTOLD_PAUSES).all():
            alike[pause.trial_id, pause.reason].append(pause.tool)
            pause.told = True
        for (number, reason), tools in alike.items():
            _tell_pause(services, session, trials.get(session, number), tools, reason)


def _tell_pause(
    services: Services, session: Session, trial: Trial, tools: list[str], reason: str
) -> None:
    found = report(session, trial)
    on_trial = [tool.name for tool in found.plan.tools]
    names = words.listing(tool if tool in on_trial else f"The assistant {tool}" for tool in tools)
    buttons = [button("Resume", "resume", trial.id)]
    if found.withdrawable:
        buttons.append(button("Withdraw a tool", "ask_withdraw", trial.id))
    outbox.tell(
        session,
        outbox.home_and_owners(session, trial, services.settings.owners),
        html.lines(html.bold(f"⏸ Trial {trial.id} is paused"), f"{names}: {reason}"),
        f"This does not count against the tool. {next_step(found)}",
        buttons=None if trial.is_over_budget else [buttons],
    )


def _messages(
    services: Services, bot_name: str, session: Session, trial: Trial, to: Topic
) -> list[Outgoing]:
    messages = []
    if trial.announced is None:
        blocks, buttons = locked(trial, services.settings.timezone, bot_name)
        messages += outbox.messages(to, *blocks, _on_corrections(session, trial), buttons=buttons)
    if trial.state == TrialState.SCORING:
        messages += _scoring_messages(bot_name, session, trial, to)
    elif trial.state == TrialState.CLOSED:
        messages += report_messages(services, report(session, trial), to, bot_name, [])
    elif trial.state == TrialState.ABANDONED:
        messages += outbox.messages(to, f"Trial {trial.id} was abandoned. It has no results.")
    return messages


def _on_corrections(session: Session, trial: Trial) -> str:
    """A scheduled re-run has no plan card that could have said so."""
    plan = Plan.of(trial)
    edited = list(picking.corrections(session, trial)) if plan.same_as else []
    to_correct = f"send /abandon {trial.id} and then /rerun {plan.same_as} corrected"
    return html.warnings(corrected_since(plan, edited, to_correct))


def _on_unmarked(session: Session, trial: Trial) -> str | None:
    """Before people spend more time than the plan said. It tells nothing of any mark."""
    plan, unmarked = Plan.of(trial), marks.unreadable(session, trial)
    if not (unmarked and plan.rubric.vetoes and plan.sample != plan.size):
        return None
    return (
        f"⚠️ The assistant gave no readable marks for {words.count(unmarked, 'answer')}, so "
        "people get those too, in the sample or not."
    )


def _scoring_messages(bot_name: str, session: Session, trial: Trial, to: Topic) -> list[Outgoing]:
    done = progress(session, trial)
    errors = f", {done.run_errors:,} of them with no answer" if done.run_errors else ""
    taps = len(Plan.of(trial).rubric.marks_by_question)
    one_tap = f" ({done.one_tap:,} of them take one)" if done.one_tap and taps > 1 else ""
    cards = f"{words.count(done.scores, 'card')} for the team, {words.count(taps, 'tap')} each"
    text = html.lines(
        html.bold(_opened(trial)),
        f"All {words.count(done.runs, 'run')} have ended{errors}. Send me /score in private: "
        f"{cards}{one_tap}.",
        _on_unmarked(session, trial),
    )
    return outbox.messages(to, text, buttons=[[link(bot_name, "Score in private", "score")]])


def _opened(trial: Trial) -> str:
    return f"Scoring is open for trial {trial.id}."


def remind(services: Services, _: str) -> None:
    now = services.clock.now()
    with services.database.read() as session:
        due = reminders.due(session, now, services.settings.timezone)
    for user_id, to_score in due.items():
        with services.database.write() as session:
            reminders.note_sent(session, user_id, now)
            if to_score:
                invite_to_score(session, user_id, "Answers are waiting for your score.")
            else:
                outbox.tell(session, [outbox.private(user_id)], _BRING_ANSWERS)


def invite_to_score(session: Session, user_id: int, text: str) -> None:
    """Decided in the transaction, or it could land under a card that was dealt meanwhile."""
    if not queue.open_card(session, user_id):
        start = html.button("Start scoring", "score")
        outbox.tell(session, [outbox.private(user_id)], text, buttons=[[start]])


COMMANDS = {
    "resume": Route(resume, "Go on with a paused trial", owner=True, example="/resume 1 budget=50"),
    "withdraw": Route(
        ask_to_withdraw, "Go on without a paused tool", owner=True, example="/withdraw 1 mytool"
    ),
    "close": Route(
        ask_to_close, "End scoring early, which never passes", owner=True, example="/close 1"
    ),
    "abandon": Route(ask_to_abandon, "Give up a trial", owner=True, example="/abandon 1"),
}
BUTTONS = {
    "resume": Route(resume, owner=True),
    "ask_withdraw": Route(ask_to_withdraw, owner=True),
    "withdraw": Route(withdraw, owner=True),
    "close": Route(close, owner=True),
    "abandon": Route(abandon, owner=True),
    "keep": Route(keep, owner=True),
}
NEWS = [
    News("news", 1, announce_states),
    News("news", 1, announce_pauses),
    News("reminders", 30, remind),
]

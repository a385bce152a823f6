"""Telling the group that a trial was locked, has paused, is open for scoring or has ended."""

import logging

from sqlmodel import Session, select

from bot.chat import plan_card
from bot.chat.news import places
from bot.chat.news.reminders import invite_to_score
from bot.chat.report import report_messages
from bot.report.plan_warnings import corrected_since
from bot.services import Services
from bot.telegram import html, outbox
from bot.telegram.turn import link
from db.tables.chat import Outgoing
from db.tables.runs import Pause
from db.tables.trials import Trial, TrialState
from trial import team, trials, words
from trial.graders import marks
from trial.plan import Plan, picking
from trial.results.report import report
from usher.topics import Topic

log = logging.getLogger(__name__)

_UNTOLD_PAUSES = select(Pause).filter_by(told=False)


def announce_states(services: Services, bot_name: str) -> None:
    with services.database.read() as session:
        changed = trials.unannounced(session)
    for trial in changed:
        with services.database.read() as session:
            to = places.home(session, trial)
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


def announce_pauses(services: Services) -> None:
    with services.database.read() as session:
        untold = session.exec(_UNTOLD_PAUSES).all()
    for seen in untold:
        with services.database.write() as session:
            if pause := session.get(Pause, (seen.trial_id, seen.tool)):
                trial = trials.get(session, pause.trial_id)
                for to in places.home_and_owners(session, trial, services.settings.owners):
                    outbox.queue(session, _pause_messages(trial, pause, to))
                pause.told = True


def _messages(
    services: Services, bot_name: str, session: Session, trial: Trial, to: Topic
) -> list[Outgoing]:
    messages = []
    if trial.announced is None:
        blocks, buttons = plan_card.locked(trial, services.settings.timezone, bot_name)
        messages += outbox.messages(to, *blocks, _on_corrections(session, trial), buttons=buttons)
    if trial.state == TrialState.SCORING:
        messages += _scoring_messages(bot_name, session, trial, to)
    elif trial.state == TrialState.CLOSED:
        messages += report_messages(services, report(session, trial), to, bot_name, [])
    elif trial.state == TrialState.ABANDONED:
        messages += outbox.messages(to, f"Trial {trial.id} was abandoned. It has no results.")
    return messages


def _on_corrections(session: Session, trial: Trial) -> str | None:
    """A scheduled re-run has no plan card that could have said so."""
    plan = Plan.of(trial)
    if plan.same_as is None:
        return None
    edited = list(picking.corrections(session, picking.of_trial(session, trial.id), plan.rubric))
    if not edited:
        return None
    return (
        f"⚠️ {corrected_since(plan, edited)}, and judges will see the old version. To change that, "
        f"send /abandon {trial.id} and then /rerun {plan.same_as} corrected."
    )


def _on_unmarked(session: Session, trial: Trial) -> str | None:
    """Before people spend more time than the plan said. It tells nothing of any mark."""
    plan = Plan.of(trial)
    unmarked = [
        mark for mark in marks.by_answer(session, trial.id).values() if not marks.is_read(mark)
    ]
    if not (unmarked and plan.rubric.vetoes and plan.sample != plan.size):
        return None
    return (
        f"⚠️ The assistant gave no readable marks for {words.count(len(unmarked), 'answer')}, so "
        "people get those too, in the sample or not."
    )


def _scoring_messages(bot_name: str, session: Session, trial: Trial, to: Topic) -> list[Outgoing]:
    done = trials.progress(session, trial)
    errors = f", {done.run_errors:,} of them with no answer" if done.run_errors else ""
    taps = len(Plan.of(trial).rubric.marks_by_question)
    text = html.lines(
        html.bold(_opened(trial)),
        f"All {words.count(done.runs, 'run')} have ended{errors}. Send me /score in private: "
        f"{words.count(done.scores, 'card')} for the team, {words.count(taps, 'tap')} each.",
        _on_unmarked(session, trial),
    )
    return outbox.messages(to, text, buttons=[[link(bot_name, "Score in private", "score")]])


def _opened(trial: Trial) -> str:
    return f"Scoring is open for trial {trial.id}."


def _pause_messages(trial: Trial, pause: Pause, to: Topic) -> list[Outgoing]:
    is_on_trial = any(tool.name == pause.tool for tool in Plan.of(trial).tools)
    name = pause.tool if is_on_trial else f"The assistant {pause.tool}"
    return outbox.messages(
        to,
        html.lines(html.bold(f"⏸ Trial {trial.id} is paused"), f"{name}: {pause.reason}"),
        "This does not count against the tool. Once it is mended, send /resume: I read "
        "blindtrial.toml and .env again, so no restart is needed. If it cannot be, /abandon the "
        "trial and plan one without it.",
        buttons=[[html.button("Resume", "resume", trial.id)]],
    )

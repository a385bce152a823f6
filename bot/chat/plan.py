"""/trial and /rerun: the plan card, from its options to the lock."""

import re
from collections.abc import Iterator, Sequence
from datetime import tzinfo

from bot import planning
from bot.planning import Preview
from bot.report import in_chat
from bot.report.plan import (
    ahead,
    departures,
    plan_sections,
    safeguards_off,
    standard_split,
    warnings,
)
from bot.telegram import html
from bot.telegram.html import Button, Keyboard, button
from bot.telegram.route import Route
from bot.telegram.turn import STALE, Turn, link
from db.tables.trials import PlanCard, Trial, TrialState
from trial import team, trials, words
from trial.answers.waiting import bring_answers
from trial.errors import Refused
from trial.plan import Plan, Terms, hash_of, remaining_tools
from trial.planning import locking, picking
from trial.planning.choices import Choices
from trial.planning.proposal import Proposal, propose

_HASH_LENGTH = 12  # of the plan's hash, as its lock button carries it

_BAR_STEP = 5
_MINIMUMS = (0, 50, 60, 70)
_MOST_TOOL_BUTTONS = 20
_OPTIONS = (*Terms.model_fields, "rubric", "assistant", "sample", "budget", "answers")
_SWITCHES = {"all": "all_cases", "reuse": "reuse", "corrected": "corrected"}
_ON_REUSE = "“Reuse marks” spares the judges every answer that they have settled before."
_TO_CORRECT = "To change that, tap “Use corrected cases”."
_ADJUSTABLE = ("bar", "minimum", "judges", "runs", "rubric", "all_cases", "reuse", "corrected")
_HELP = (
    "Name the tools, or leave them out to try all of yours. Options:\n"
    "all: every case, not just the standard set\n"
    "bar=70: the percentage of cases to get right\n"
    "minimum=50: a percentage for every bucket\n"
    "rubric=NAME: a rubric of your own\n"
    "judges=1, runs=1: one instead of two\n"
    "judges=0: a screening, by a repository's tests alone\n"
    "answers=1: have people score the finalists of screening 1\n"
    "budget=25: pause once that much is spent\n"
    "assistant=NAME sample=40: a model marks all, people a sample\n"
    "start=09:00: when to begin\n"
    "gap=60: minutes between a case's runs\n"
    "attempts=5: tries for a run with no answer"
)
_RERUN_HELP = (
    "It keeps the cases, the rubric and the bar, and takes the other options of /trial. Also:\n"
    "reuse: an answer that people settled before keeps its marks\n"
    "corrected: take the cases as they were edited since\n"
    "assistant=none: people score everything"
)


def new_trial(turn: Turn) -> None:
    _show_new(turn, _read_options(turn, turn.arguments))


def finalists(turn: Turn) -> None:
    _show_new(turn, {"answers_of": turn.number(0)})


def rerun(turn: Turn) -> None:
    number, options = None, turn.arguments
    if options and options[0].removeprefix("#").isdecimal():
        number, options = turn.number(0), options[1:]
    source = trials.get(turn.reader, number)
    _show_new(turn, _read_options(turn, options) | {"same_as": source.id})


def adjust(turn: Turn) -> None:
    """Buttons carry the new value and not a step, so a double tap changes it once."""
    card_id, name, value = turn.number(0), turn.word(1), turn.word(2)
    choices = _choices(turn.reader.get(PlanCard, card_id))
    if name in ("add", "drop"):
        choices = _with_tool_change(turn, choices, name, value)
    elif name in _ADJUSTABLE:
        choices = choices.changed(**{name: value})
    else:
        raise Refused(STALE)
    preview = planning.preview(turn.services, choices)
    card = turn.session.get_one(PlanCard, card_id)
    _choices(card)  # another owner may have locked it meanwhile
    card.choices = choices.model_dump(mode="json")
    _show(turn, card_id, preview)


def _with_tool_change(turn: Turn, choices: Choices, change: str, tag: str) -> Choices:
    known = [*choices.tools, *_tools_on_offer(turn, choices)]
    tool = next((name for name in known if tag_of(name) == tag), None)
    if tool is None:
        raise Refused(STALE)
    others = [name for name in choices.tools if name != tool]
    if change == "add":
        return choices.changed(tools=[*others, tool])
    if not others:
        raise Refused("A trial needs a tool. Add another one first.")
    return choices.changed(tools=others)


def lock(turn: Turn) -> None:
    services, card_id = turn.services, turn.number(0)
    choices = _choices(turn.reader.get(PlanCard, card_id))
    services.reload()
    setup = planning.read_setup(services, choices)
    card = turn.session.get_one(PlanCard, card_id)
    if _choices(card) != choices:
        raise Refused("Not locked: someone has just changed the plan. Check it again.")
    proposal = propose(turn.session, choices, setup, services.today())
    if proposal.hash[:_HASH_LENGTH] != turn.word(1):
        turn.toast = "Not locked: the plan has changed."
        changed = "The cases or tools changed. Check the plan again."
        _show(turn, card_id, planning.preview(services, choices, setup), changed)
        return
    trial = locking.lock(turn.session, proposal, turn.now, services.rng)
    card.trial_id = trial.id
    if team.group(turn.session, turn.here.chat_id):
        trial.chat_id, trial.topic_id = turn.here
        trial.announced = TrialState.RUNNING  # this message announces the lock, and no more
    blocks, buttons = locked(trial, services.settings.timezone, turn.bot.username)
    turn.show(*blocks, buttons=buttons)
    turn.wakes |= {"runs", "news"}


def _choices(card: PlanCard | None) -> Choices:
    if card is None:
        raise Refused(STALE)
    if card.trial_id:
        raise Refused(f"That plan is locked as trial {card.trial_id}, and cannot change.")
    return Choices.model_validate(card.choices)


def _read_options(turn: Turn, arguments: Sequence[str]) -> dict[str, object]:
    """Words name tools or switches, and `name=value` sets an option."""
    turn.services.reload()
    given, tools = dict[str, object](), []
    for argument in filter(None, (word.strip(",") for word in arguments)):
        word, equals, value = argument.partition("=")
        name = re.sub(r"[-_]of$", "", word.lower())  # the shell calls one --answers-of
        if not equals:
            if word in turn.services.toolbox.settings or name not in (*_SWITCHES, *_OPTIONS):
                tools.append(word)
            elif name in _SWITCHES:
                given[_SWITCHES[name]] = True
            else:
                raise Refused(f"Write that option as {name}=VALUE, with no spaces.")
        elif name not in _OPTIONS:
            known = words.listing((f"{option}=" for option in _OPTIONS), len(_OPTIONS))
            raise Refused(f"I do not know that option. The options are {known}.")
        elif not value:
            raise Refused(f"Put the value straight after {name}=, with no space.")
        else:
            given["answers_of" if name == "answers" else name] = value.removesuffix("%")
    return given | {"tools": tools} if tools else given


def _with_defaults(turn: Turn, given: dict[str, object]) -> Choices:
    services = turn.services
    if "answers_of" in given and len(team.judges(turn.reader)) < 2:
        given = {"judges": 1} | given  # someone who is alone gets a plan that they can finish
    choices = planning.choose(services, given, "{}=")
    if choices.source is not None:
        return choices
    if not choices.tools:
        own = services.toolbox.defaults()
        choices = choices.changed(tools=[name for name in own if name != choices.assistant] or own)
    if not choices.rubric and (usable := picking.rubrics_with_cases(turn.reader, services.rubrics)):
        choices = choices.changed(rubric=usable[0].name)
    return choices


def _show_new(turn: Turn, given: dict[str, object]) -> None:
    choices = _with_defaults(turn, given)
    preview = planning.preview(turn.services, choices)
    choices = choices.changed(tools=[tool.name for tool in preview.proposal.plan.tools])
    card = PlanCard(choices=choices.model_dump(mode="json"))
    turn.session.add(card)
    turn.session.flush()
    blocks, buttons = _card(turn, card.id, preview)
    turn.say(*blocks, buttons=buttons)


def _show(turn: Turn, card_id: int, preview: Preview, *notes: str) -> None:
    """In place of the card whose button was pressed."""
    blocks, buttons = _card(turn, card_id, preview, *notes)
    turn.show(*blocks, buttons=buttons)


def tag_of(tool: str) -> str:
    """What a button carries of a tool, whose name may not fit in its 64 bytes."""
    return hash_of(tool)[:8]


def _card(turn: Turn, card_id: int, preview: Preview, *notes: str) -> tuple[list[str], Keyboard]:
    choices, proposal, concerns, forecast = preview
    settings = turn.services.settings
    found = [*notes, *warnings(proposal, concerns, _TO_CORRECT)]
    adjusters = [
        button(label, "plan", card_id, name, value)
        for label, name, value in _adjustments(turn, preview)
    ]
    blocks: list[str] = [
        html.bold("The plan"),
        *in_chat.sections(plan_sections(proposal.plan, settings.timezone)),
        *in_chat.sections([ahead(forecast, settings.currency, choices.budget)]),
        html.lines(*(f"⚠️ {warning}" for warning in found)),
        _ON_REUSE if choices.same_as and not (choices.reuse or choices.is_screening) else "",
        "Once it is locked, nothing in it can change.",
    ]
    lock = button("🔒 Lock and run", "lock", card_id, proposal.hash[:_HASH_LENGTH])
    return blocks, [*html.rows(adjusters), [lock]]


def locked(trial: Trial, zone: tzinfo, bot_name: str) -> tuple[list[str], Keyboard]:
    """The text and the buttons that announce a lock."""
    plan = Plan.of(trial)
    next_step, buttons = "I will tell the group when scoring opens.", []
    if plan.is_screening:
        next_step = "I will post the ranking when the last check has ended. /report shows progress."
    elif plan.answers_of:
        next_step = "No tool is called, so scoring can begin."
    if plan.manual_tools and not plan.answers_of:
        steps = (bring_answers(trial.id, tool, in_shell=False) for tool in plan.manual_tools)
        next_step = " ".join([*steps, next_step])
        buttons = [[answer_link(bot_name)]]
    blocks: list[str] = [
        html.bold(f"🔒 Trial {trial.id} is locked"),
        *in_chat.sections(plan_sections(plan, zone)),
        html.lines(*(f"⚠️ {note}" for note in (*departures(plan), *safeguards_off(plan)))),
        html.lines(html.bold("Plan hash"), html.code(trial.plan_hash)),
        next_step,
    ]
    return blocks, buttons


def answer_link(bot_name: str) -> Button:
    return link(bot_name, "Bring answers in private", "answer")


_Adjustment = tuple[str, str, object]  # a button's label, the choice that it sets, and the value


def _adjustments(turn: Turn, preview: Preview) -> Iterator[_Adjustment]:
    choices, proposal, plan = preview.choices, preview.proposal, preview.proposal.plan
    if choices.source is None:
        yield from _of_bar(choices)
        yield from _of_new_set(turn, choices, proposal)
    elif not plan.check_decides:
        yield from _of_rerun(choices, proposal)
    judges = 2 if choices.judges == 1 else 1
    yield f"Use {words.count(judges, 'judge')}", "judges", judges
    can_screen = plan.repos and all(tool.gets_checkout for tool in plan.tools)
    if can_screen and not (plan.check_decides or plan.assistant or plan.reuse):
        yield "Screen by tests first", "judges", 0
    if (plan.manual_tools or choices.runs == 1) and not plan.answers_of:
        runs = 2 if choices.runs == 1 else 1
        yield f"Use {words.count(runs, 'run')} per case", "runs", runs
    on_trial = [tool.name for tool in plan.tools]
    for name in _tools_on_offer(turn, choices)[:_MOST_TOOL_BUTTONS]:
        if name in on_trial:
            if len(on_trial) > 1:
                yield f"Drop {name}", "drop", tag_of(name)
        elif name != choices.assistant:
            yield f"Add {name}", "add", tag_of(name)


def _tools_on_offer(turn: Turn, choices: Choices) -> list[str]:
    if choices.answers_of is not None:
        return [tool.name for tool in remaining_tools(trials.get(turn.reader, choices.answers_of))]
    if choices.is_screening:
        return planning.agents(turn.services)
    return list(turn.services.toolbox.settings)


def _of_bar(choices: Choices) -> Iterator[_Adjustment]:
    for bar in (choices.bar - _BAR_STEP, choices.bar + _BAR_STEP):
        if 1 <= bar <= 100:
            yield f"Bar {bar:g}%", "bar", f"{bar:g}"
    minimum = next((step for step in _MINIMUMS if step > choices.minimum), 0)
    yield f"Minimum {minimum}% a bucket" if minimum else "No minimum", "minimum", minimum


def _of_new_set(turn: Turn, choices: Choices, proposal: Proposal) -> Iterator[_Adjustment]:
    plan = proposal.plan
    if choices.all_cases:
        yield f"Use {standard_split(plan.rubric)}", "all_cases", 0
    elif proposal.left_out:
        yield f"Use all {plan.size + proposal.left_out:,} cases", "all_cases", 1
    for rubric in picking.rubrics_with_cases(turn.reader, turn.services.rubrics):
        if rubric.name != plan.rubric.name:
            yield f"Use rubric {rubric.name}", "rubric", rubric.name


def _of_rerun(choices: Choices, proposal: Proposal) -> Iterator[_Adjustment]:
    if proposal.plan.corrected:
        yield "Use the old cases", "corrected", 0
    elif proposal.edited:
        yield "Use corrected cases", "corrected", 1
    yield ("Score all anew", "reuse", 0) if choices.reuse else ("Reuse marks", "reuse", 1)


COMMANDS = {
    "trial": Route(
        new_trial,
        "Plan a trial and lock it",
        owner=True,
        example="/trial mytool bar=80",
        more_help=lambda turn: _HELP,
    ),
    "rerun": Route(
        rerun,
        "Try the same set again",
        owner=True,
        example="/rerun 1 reuse",
        more_help=lambda turn: _RERUN_HELP,
    ),
}
BUTTONS = {
    "plan": Route(adjust, owner=True),
    "lock": Route(lock, owner=True),
    "rerun": Route(rerun, owner=True),
    "finalists": Route(finalists, owner=True),
}

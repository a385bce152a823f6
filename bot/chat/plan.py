"""/trial and /rerun: the plan card, from its options to the lock."""

import re
from collections.abc import Iterable, Iterator
from datetime import tzinfo

from bot import planning
from bot.report import in_chat
from bot.report.plan import departures, plan_sections, safeguards_off, standard_split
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
from trial.planning.proposal import Proposal

_HASH_LENGTH = 12  # of the plan's hash, as its lock button carries it

_BAR_STEP = 5
_MINIMUMS = (0, 50, 60, 70)
_MOST_TOOL_BUTTONS = 20
_OPTIONS = (*Terms.model_fields, "rubric", "assistant", "sample", "budget", "answers")
_SWITCHES = {"all": "all_cases", "reuse": "reuse", "corrected": "corrected"}
_ON_REUSE = "“Reuse marks” spares the judges every answer that they have settled before."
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
    _show_new(turn, _read_options(turn))


def finalists(turn: Turn) -> None:
    _show_new(turn, {"answers_of": turn.number(0)})


def rerun(turn: Turn) -> None:
    source = trials.get(turn.reader, turn.pop_number())
    _show_new(turn, _read_options(turn) | {"same_as": source.id})


def adjust(turn: Turn) -> None:
    """Buttons carry the new value and not a step, so a double tap changes it once."""
    card_id, name = turn.number(0), turn.choice(1, ("add", "drop", *_ADJUSTABLE))
    choices = _choices(turn.reader.get(PlanCard, card_id))
    change: dict[str, object] = {name: turn.word(2)}
    if name in ("add", "drop"):
        tool = tagged_tool(turn, 2, [*choices.tools, *_tools_on_offer(turn, choices)])
        others = [each for each in choices.tools if each != tool]
        if name == "drop" and not others:
            raise Refused("A trial needs a tool. Add another one first.")
        change = {"tools": [*others, tool] if name == "add" else others}
    _show_card(turn, planning.propose(turn.services, choices.changed(**change)), card_id)


def lock(turn: Turn) -> None:
    services, card_id = turn.services, turn.number(0)
    choices = _choices(turn.reader.get(PlanCard, card_id))
    services.reload()
    proposal = planning.propose(services, choices)
    if proposal.plan.hash[:_HASH_LENGTH] != turn.word(1):
        turn.toast = "Not locked: the plan has changed."
        _show_card(turn, proposal, card_id, "The cases or tools changed. Check the plan again.")
        return
    card = turn.session.get_one(PlanCard, card_id)
    if _choices(card) != choices:
        raise Refused("Not locked: someone has just changed the plan. Check it again.")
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


def _read_options(turn: Turn) -> dict[str, object]:
    """Words name tools or switches, and `name=value` sets an option."""
    turn.services.reload()
    given, tools = dict[str, object](), []
    for argument in filter(None, (word.strip(",") for word in turn.arguments)):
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
    choices = planning.choose(services, given)
    if choices.source is not None:
        return choices
    if not choices.tools:
        own = services.toolbox.defaults()
        choices = choices.changed(tools=[name for name in own if name != choices.assistant] or own)
    if not choices.rubric and (usable := picking.rubrics_with_cases(turn.reader, services.rubrics)):
        choices = choices.changed(rubric=usable[0].name)
    return choices


def _show_new(turn: Turn, given: dict[str, object]) -> None:
    proposal = planning.propose(turn.services, _with_defaults(turn, given))
    _show_card(turn, proposal, card_id=None)


def _show_card(turn: Turn, proposal: Proposal, card_id: int | None, *notes: str) -> None:
    """Store the choices, on a new card or on the one whose button was pressed."""
    plan = proposal.plan
    choices = proposal.choices.changed(tools=[tool.name for tool in plan.tools])
    parts, warnings = planning.preview(turn.services, proposal, "tap “Use corrected cases”")
    card = turn.session.get_one(PlanCard, card_id) if card_id else PlanCard(choices={})
    _choices(card)  # another owner may have locked it meanwhile
    card.choices = choices.model_dump(mode="json")
    turn.session.add(card)
    turn.session.flush()
    adjusters = [
        button(label, "plan", card.id, name, value)
        for label, name, value in _adjustments(turn, proposal)
    ]
    lock = button("🔒 Lock and run", "lock", card.id, plan.hash[:_HASH_LENGTH])
    (turn.show if card_id else turn.say)(
        html.bold("The plan"),
        *in_chat.sections(parts),
        html.warnings([*notes, *warnings]),
        _ON_REUSE if plan.same_as and not (plan.reuse or plan.is_screening) else None,
        "Once it is locked, nothing in it can change.",
        buttons=[*html.rows(adjusters), [lock]],
    )


def tag_of(tool: str) -> str:
    """What a button carries of a tool, whose name may not fit in its 64 bytes."""
    return hash_of(tool)[:8]


def tagged_tool(turn: Turn, index: int, tools: Iterable[str]) -> str:
    by_tag = {tag_of(tool): tool for tool in tools}
    return by_tag[turn.choice(index, by_tag)]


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
        html.warnings([*departures(plan), *safeguards_off(plan)]),
        html.lines(html.bold("Plan hash"), html.code(trial.plan_hash)),
        next_step,
    ]
    return blocks, buttons


def answer_link(bot_name: str) -> Button:
    return link(bot_name, "Bring answers in private", "answer")


_Adjustment = tuple[str, str, object]  # a button's label, the choice that it sets, and the value


def _adjustments(turn: Turn, proposal: Proposal) -> Iterator[_Adjustment]:
    choices, plan = proposal.choices, proposal.plan
    if choices.source is None:
        yield from _of_new_set(turn, proposal)
    elif not plan.check_decides:
        if plan.corrected:
            yield "Use the old cases", "corrected", 0
        elif proposal.picked.edited:
            yield "Use corrected cases", "corrected", 1
        yield ("Score all anew", "reuse", 0) if plan.reuse else ("Reuse marks", "reuse", 1)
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


def _of_new_set(turn: Turn, proposal: Proposal) -> Iterator[_Adjustment]:
    plan, left_out = proposal.plan, proposal.picked.left_out
    for bar in (plan.bar - _BAR_STEP, plan.bar + _BAR_STEP):
        if 1 <= bar <= 100:
            yield f"Bar {bar:g}%", "bar", f"{bar:g}"
    minimum = next((step for step in _MINIMUMS if step > plan.minimum), 0)
    yield f"Minimum {minimum}% a bucket" if minimum else "No minimum", "minimum", minimum
    if proposal.choices.all_cases:
        yield f"Use {standard_split(plan.rubric)}", "all_cases", 0
    elif left_out:
        yield f"Use all {plan.size + left_out:,} cases", "all_cases", 1
    for rubric in picking.rubrics_with_cases(turn.reader, turn.services.rubrics):
        if rubric.name != plan.rubric.name:
            yield f"Use rubric {rubric.name}", "rubric", rubric.name


COMMANDS = {
    "trial": Route(
        new_trial,
        "Plan a trial and lock it",
        owner=True,
        example="/trial mytool bar=80",
        more_help=_HELP,
    ),
    "rerun": Route(
        rerun,
        "Try the same set again",
        owner=True,
        example="/rerun 1 reuse",
        more_help=_RERUN_HELP,
    ),
}
BUTTONS = {
    "plan": Route(adjust, owner=True),
    "lock": Route(lock, owner=True),
    "rerun": Route(rerun, owner=True),
    "finalists": Route(finalists, owner=True),
}

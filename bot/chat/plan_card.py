"""The plan card of /trial and /rerun: its options, its text and its buttons."""

from collections.abc import Iterator, Sequence
from datetime import tzinfo

from bot import planning
from bot.planning import Preview
from bot.report import in_chat
from bot.report.plan import departures, plan_sections, standard_split
from bot.report.plan_warnings import warnings
from bot.telegram import html
from bot.telegram.html import Button, Keyboard, button
from bot.telegram.turn import Turn, link
from db.tables.trials import PlanCard, Trial
from trial import words
from trial.errors import Refused
from trial.plan import Plan, Terms, hash_of, picking
from trial.plan.choices import Choices, InvalidChoice, start_time
from trial.plan.proposal import Proposal

HASH_LENGTH = 12  # of the plan's hash, as its lock button carries it

_BAR_STEP = 5
_MINIMUMS = (0, 50, 60, 70)
_MOST_TOOL_BUTTONS = 20
_OPTIONS = (*Terms.model_fields, "rubric", "assistant", "sample", "budget")
_SWITCHES = {"all": "all_cases", "reuse": "reuse", "corrected": "corrected"}
_ON_REUSE = "“Reuse marks” spares the judges every answer that they have settled before."
_TO_CORRECT = "To change that, tap “Use corrected cases”."


def read_options(turn: Turn, choices: Choices, arguments: Sequence[str]) -> Choices:
    """Words name tools or switches, and `name=value` sets an option."""
    tools: list[str] = []
    for argument in filter(None, (word.strip(",") for word in arguments)):
        name, equals, value = argument.partition("=")
        if equals:
            choices = _with_option(turn, choices, name.lower(), value)
        elif name in turn.services.toolbox.settings:
            tools.append(name)
        elif name.lower() in _SWITCHES:
            choices = choices.changed(**{_SWITCHES[name.lower()]: True})
        elif name.lower() in _OPTIONS:
            raise Refused(f"Write that option as {name.lower()}=VALUE, with no spaces.")
        else:
            tools.append(name)
    return choices.changed(tools=tools or choices.tools)


def _with_option(turn: Turn, choices: Choices, name: str, value: str) -> Choices:
    if name not in _OPTIONS:
        known = words.listing((f"{option}=" for option in _OPTIONS), len(_OPTIONS))
        raise Refused(f"I do not know that option. The options are {known}.")
    if not value:
        raise Refused(f"Put the value straight after {name}=, with no space.")
    try:
        if name == "start":
            return choices.changed(start=start_time(value, turn.services.local(turn.now)))
        return choices.changed(**{name: value.removesuffix("%")})
    except InvalidChoice as error:
        raise Refused(f"{error.name}= takes {error.expected}. Send the command again.") from None


def show_new(turn: Turn, choices: Choices) -> None:
    preview = planning.preview(turn.services, choices)
    card = PlanCard(choices=choices.model_dump(mode="json"))
    turn.session.add(card)
    turn.session.flush()
    blocks, buttons = _card(turn, card.id, preview)
    turn.say(*blocks, buttons=buttons)


def show(turn: Turn, card_id: int, preview: Preview, *notes: str) -> None:
    """In place of the card whose button was pressed."""
    blocks, buttons = _card(turn, card_id, preview, *notes)
    turn.show(*blocks, buttons=buttons)


def tag_of(tool: str) -> str:
    """What a button carries of a tool, whose name may not fit in its 64 bytes."""
    return hash_of(tool)[:8]


def _card(turn: Turn, card_id: int, preview: Preview, *notes: str) -> tuple[list[str], Keyboard]:
    choices, proposal, concerns = preview
    found = [*notes, *warnings(proposal, concerns, _TO_CORRECT)]
    adjusters = [
        button(label, "plan", card_id, name, value)
        for label, name, value in _adjustments(turn, choices, proposal)
    ]
    blocks: list[str] = [
        html.bold("The plan"),
        *in_chat.sections(plan_sections(proposal.plan, turn.services.settings.timezone)),
        html.lines(*(f"⚠️ {warning}" for warning in found)),
        _ON_REUSE if choices.same_as and not choices.reuse else "",
        "Once it is locked, nothing in it can change.",
    ]
    lock = button("🔒 Lock and run", "lock", card_id, proposal.hash[:HASH_LENGTH])
    return blocks, [*html.rows(adjusters), [lock]]


def locked(trial: Trial, zone: tzinfo, bot_name: str) -> tuple[list[str], Keyboard]:
    """The text and the buttons that announce a lock."""
    plan = Plan.of(trial)
    next_step, buttons = "I will tell the group when scoring opens.", []
    if plan.manual_tools:
        next_step = (
            f"The runs of {words.listing(plan.manual_tools)} wait for people: send me /answer in "
            f"private to bring an answer. {next_step}"
        )
        buttons = [[answer_link(bot_name)]]
    blocks: list[str] = [
        html.bold(f"🔒 Trial {trial.id} is locked"),
        *in_chat.sections(plan_sections(plan, zone)),
        html.lines(*(f"⚠️ {note}" for note in departures(plan))),
        html.lines(html.bold("Plan hash"), html.code(trial.plan_hash)),
        next_step,
    ]
    return blocks, buttons


def answer_link(bot_name: str) -> Button:
    return link(bot_name, "Bring answers in private", "answer")


_Adjustment = tuple[str, str, object]  # a button's label, the choice that it sets, and the value


def _adjustments(turn: Turn, choices: Choices, proposal: Proposal) -> Iterator[_Adjustment]:
    if choices.same_as is None:
        yield from _of_bar(choices)
        yield from _of_new_set(turn, choices, proposal)
    else:
        yield from _of_rerun(choices, proposal)
    judges = 2 if choices.judges == 1 else 1
    yield f"Use {words.count(judges, 'judge')}", "judges", judges
    if proposal.plan.manual_tools or choices.runs == 1:
        runs = 2 if choices.runs == 1 else 1
        yield f"Use {words.count(runs, 'run')} per case", "runs", runs
    for name in list(turn.services.toolbox.settings)[:_MOST_TOOL_BUTTONS]:
        if name in choices.tools:
            if len(choices.tools) > 1:
                yield f"Drop {name}", "drop", tag_of(name)
        elif name != choices.assistant:
            yield f"Add {name}", "add", tag_of(name)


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

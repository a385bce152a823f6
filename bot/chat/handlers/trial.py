"""/trial, and the buttons of a plan card."""

from bot import planning
from bot.chat import plan_card
from bot.telegram.route import Route
from bot.telegram.turn import STALE, Turn
from db.tables.trials import PlanCard
from trial import team
from trial.errors import Refused
from trial.plan import locking, picking
from trial.plan.choices import Choices
from trial.plan.proposal import propose

_ADJUSTABLE = ("bar", "minimum", "judges", "runs", "rubric", "all_cases", "reuse", "corrected")
_HELP = (
    "Name the tools, or leave them out to try all of yours. Options:\n"
    "all: every case, not just the standard set\n"
    "bar=70: the percentage of cases to get right\n"
    "minimum=50: a percentage for every bucket\n"
    "rubric=NAME: a rubric of your own\n"
    "judges=1, runs=1: one instead of two\n"
    "assistant=NAME sample=40: a model marks all, people a sample\n"
    "start=09:00: when to begin\n"
    "gap=60: minutes between a case's runs\n"
    "attempts=5: tries for a run with no answer"
)


def new_trial(turn: Turn) -> None:
    services = turn.services
    services.reload()
    choices = plan_card.read_options(turn, Choices(), turn.arguments)
    if not choices.tools:
        own = services.toolbox.defaults()
        others = [name for name in own if name != choices.assistant]
        choices = choices.changed(tools=others or own)
    if not choices.rubric and (usable := picking.rubrics_with_cases(turn.reader, services.rubrics)):
        choices = choices.changed(rubric=usable[0].name)
    plan_card.show_new(turn, choices)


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
    plan_card.show(turn, card_id, preview)


def _with_tool_change(turn: Turn, choices: Choices, change: str, tag: str) -> Choices:
    known = [*choices.tools, *turn.services.toolbox.settings]
    tool = next((name for name in known if plan_card.tag_of(name) == tag), None)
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
    kit = planning.equip(services, choices)
    card = turn.session.get_one(PlanCard, card_id)
    if _choices(card) != choices:
        raise Refused("Not locked: someone has just changed the plan. Check it again.")
    proposal = propose(turn.session, choices, kit, services.today())
    if proposal.hash[: plan_card.HASH_LENGTH] != turn.word(1):
        turn.toast = "Not locked: the plan has changed."
        changed = "The cases or tools changed. Check the plan again."
        plan_card.show(turn, card_id, planning.preview(services, choices, kit), changed)
        return
    trial = locking.lock(turn.session, proposal, turn.now, services.rng)
    card.trial_id = trial.id
    if team.group(turn.session, turn.here.chat_id):
        trial.chat_id, trial.topic_id = turn.here
        trial.announced = trial.state  # this message is the announcement
    blocks, buttons = plan_card.locked(trial, services.settings.timezone, turn.bot.username)
    turn.show(*blocks, buttons=buttons)
    turn.wakes |= {"runs", "news"}


def _choices(card: PlanCard | None) -> Choices:
    if card is None:
        raise Refused(STALE)
    if card.trial_id:
        raise Refused(f"That plan is locked as trial {card.trial_id}, and cannot change.")
    return Choices.model_validate(card.choices)


COMMANDS = {
    "trial": Route(
        new_trial,
        "Plan a trial and lock it",
        owner=True,
        example="/trial mytool bar=80",
        more_help=lambda turn: _HELP,
    ),
}
BUTTONS = {
    "plan": Route(adjust, owner=True),
    "lock": Route(lock, owner=True),
}

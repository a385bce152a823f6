"""Locking and repeating a trial from a shell."""

from bot import planning
from bot.cli.shell import wired
from bot.report.document import plain, section
from bot.report.gate import gate_warnings
from bot.report.plan import plan_sections
from bot.report.plan_warnings import warnings
from bot.report.watch import schedule_in_words, stopped_in_words
from bot.services import Services
from trial import trials, watch, words
from trial.errors import Refused
from trial.plan import Plan
from trial.plan.choices import Choices, InvalidChoice, start_time

_TO_CORRECT = "To change that, send /abandon in chat and start again with --corrected."


def start_trial(same_as: int | None, start: str | None, **given: object) -> None:
    with wired() as services:
        choices = _choices(services, same_as, start, given)
        kit = planning.equip(services, choices)
        preview = planning.preview(services, choices, kit)
        trial = planning.lock_now(services, choices, kit)
    plan, found = Plan.of(trial), warnings(preview.proposal, preview.concerns, _TO_CORRECT)
    parts = [
        section(f"Trial {trial.id} is locked", f"Plan hash: {trial.plan_hash}"),
        *plan_sections(plan, services.settings.timezone),
        section("", *(f"Warning: {warning}" for warning in found)),
        section("", *_next_steps(trial.id, plan)),
    ]
    print(plain(parts))


def _choices(
    services: Services, same_as: int | None, start: str | None, given: dict[str, object]
) -> Choices:
    with services.database.read() as session:
        choices = Choices() if same_as is None else Choices.to_repeat(trials.get(session, same_as))
    try:
        if start:
            choices = choices.changed(start=start_time(start, services.local(services.clock.now())))
        choices = choices.changed(**{k: value for k, value in given.items() if value is not None})
    except InvalidChoice as error:
        raise Refused(f"--{error.name} takes {error.expected}.") from None
    if not choices.tools:
        named = words.listing(services.toolbox.settings, 20)
        raise Refused(f"Name a tool with --tool. The tools are {named}.")
    return choices


def _next_steps(number: int, plan: Plan) -> list[str]:
    steps = [
        f"The runs of {name} wait for people: /answer in chat, or "
        f"`blindtrial answers export {number} FILE --tool {name}`."
        for name in plan.manual_tools
    ]
    if plan.assistant or len(plan.manual_tools) < len(plan.tools):
        steps.append("`blindtrial run` or `blindtrial serve` works off its runs.")
    return steps


def repeat(number: int, days: int, assistant: str | None, reuse: bool) -> None:
    with wired() as services:
        gate = planning.propose_gate(services, number, assistant) if assistant and days else None
        found = gate_warnings(gate) if gate else ()
        with services.database.write() as session:
            if days == 0:
                stopped = watch.stop_schedule(session, trials.get(session, number))
                told = stopped_in_words(session, number, stopped)
            else:
                trial, now = trials.get(session, number), services.clock.now()
                watch.set_schedule(trial, days, now, assistant=assistant, reuse=reuse)
                told = schedule_in_words(trial, services.settings.timezone)
    print(told, *(f"Warning: {warning}" for warning in found), sep="\n")

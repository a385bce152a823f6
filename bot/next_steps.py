"""The next step, in the words of the chat or of the shell."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from trial.errors import Refused, Step

if TYPE_CHECKING:  # importing the tables would slow --help
    from db.tables.trials import Trial


class _Wording(NamedTuple):
    chat: str
    shell: str


_WORDING = {
    Step.START_TRIAL: _Wording(
        "An owner starts one with /trial.", "Start one with `blindtrial trial start`."
    ),
    Step.ADD_CASES: _Wording(
        "Add cases with /case, or a file of them with /import.",
        "Add cases with `blindtrial cases import FILE`.",
    ),
    Step.LIST_CASES: _Wording(
        "Send /cases to see the list.", "`blindtrial cases export FILE` writes the list."
    ),
    Step.SEE_REPORT: _Wording(
        "Send /report to see where it stands.", "`blindtrial report` shows where it stands."
    ),
    Step.NAME_RUBRIC: _Wording(
        "To use another rubric, add rubric=NAME.", "To use another rubric, add --rubric NAME."
    ),
    Step.NAME_TOOL: _Wording("Add the tool's name to the command.", "Name it with --tool NAME."),
    Step.RERUN: _Wording(
        "An owner runs a trial's cases again with /rerun.",
        "Run a trial's cases again with `blindtrial trial start --same-as TRIAL`.",
    ),
    Step.RESUME: _Wording("Then an owner sends /resume.", "Then start `blindtrial run` again."),
    Step.SCORE: _Wording(
        "Send /score in private to do your share.",
        "Send /score in the chat: `blindtrial chat` opens it on this machine, and "
        "`blindtrial serve` on Telegram.",
    ),
    Step.REVIEW: _Wording(
        "Send /review for the next one.", "`blindtrial cases candidates` lists those that wait."
    ),
    Step.SCREEN: _Wording(
        "An owner starts a screening with /trial judges=0.",
        "Start a screening with `blindtrial trial start --judges 0`.",
    ),
    Step.MINE: _Wording(
        "Whoever runs the bot finds them with `blindtrial cases mine REPO`; /review keeps them.",
        "Find them with `blindtrial cases mine REPO --accept`.",
    ),
    Step.RAISE_BUDGET: _Wording(
        "Raise it with /resume budget=AMOUNT.", "Raise it with `blindtrial run --budget AMOUNT`."
    ),
    Step.ABANDON: _Wording(
        "/abandon gives the trial up.", "`blindtrial trial abandon TRIAL` gives the trial up."
    ),
    Step.ADD_TOOL: _Wording(
        "Whoever runs the bot adds tools in blindtrial.toml.", "Add others in blindtrial.toml."
    ),
}


def wording(step: Step, in_shell: bool) -> str:
    return _WORDING[step].shell if in_shell else _WORDING[step].chat


def in_chat(error: Exception) -> str:
    return _with_step(error, in_shell=False)


def in_shell(error: Exception) -> str:
    return _with_step(error, in_shell=True)


def after_pause(trial: "Trial", withdrawable: Sequence[str], in_shell: bool) -> str:
    if trial.is_over_budget:
        return wording(Step.RAISE_BUDGET, in_shell)
    resume = "`blindtrial run`" if in_shell else "/resume"
    step = f"Once that is mended, {resume} goes on with blindtrial.toml and .env as they are then."
    if not withdrawable:
        return f"{step} If it cannot be, {wording(Step.ABANDON, in_shell)}"
    which = f"{trial.id} {withdrawable[0]}"
    withdraw = f"`blindtrial trial withdraw {which}`" if in_shell else f"/withdraw {which}"
    return f"{step} If it cannot be, {withdraw} lets the others go on without it."


def _with_step(error: Exception, in_shell: bool) -> str:
    step = error.step if isinstance(error, Refused) else None
    return f"{error} {wording(step, in_shell)}" if step else str(error)

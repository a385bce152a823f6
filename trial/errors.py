"""The one error that people are meant to read, and the next steps that it can name."""

from enum import Enum


class Step(Enum):
    """What to do next, in the words of the chat and of the shell."""

    START_TRIAL = "An owner starts one with /trial.", "Start one with `blindtrial trial start`."
    ADD_CASES = (
        "Add cases with /case, or a file of them with /import.",
        "Add cases with `blindtrial cases import FILE`.",
    )
    LIST_CASES = "Send /cases to see the list.", "`blindtrial cases export FILE` writes the list."
    SEE_REPORT = (
        "Send /report to see where it stands.",
        "`blindtrial report` shows where it stands.",
    )
    NAME_RUBRIC = (
        "To use another rubric, add rubric=NAME.",
        "To use another rubric, add --rubric NAME.",
    )
    NAME_TOOL = "Add the tool's name to the command.", "Name it with --tool NAME."
    ADD_TOOL = (
        "Whoever runs the bot adds tools in blindtrial.toml.",
        "Add others in blindtrial.toml.",
    )
    RERUN = (
        "An owner runs a trial's cases again with /rerun.",
        "Run a trial's cases again with `blindtrial trial start --same-as TRIAL`.",
    )
    SCORE = (
        "Send /score in private to do your share.",
        "Send /score in the chat: `blindtrial chat` opens it on this machine, and "
        "`blindtrial serve` on Telegram.",
    )
    REVIEW = (
        "Send /review for the next one.",
        "`blindtrial cases candidates` lists those that wait.",
    )
    SCREEN = (
        "An owner starts a screening with /trial judges=0.",
        "Start a screening with `blindtrial trial start --judges 0`.",
    )
    MINE = (
        "Whoever runs the bot finds them with `blindtrial cases mine REPO`; /review keeps them.",
        "Find them with `blindtrial cases mine REPO --accept`.",
    )
    RAISE_BUDGET = (
        "Raise it with /resume budget=AMOUNT.",
        "Raise it with `blindtrial run --budget AMOUNT`.",
    )
    ABANDON = "/abandon gives the trial up.", "`blindtrial trial abandon TRIAL` gives the trial up."

    def wording(self, in_shell: bool = False) -> str:
        chat, shell = self.value
        return str(shell if in_shell else chat)


class Refused(Exception):
    """A request that cannot be met, in plain text: the cause, then the next step.

    Where that step is a command, the text gives the cause alone and `step` names the rest.
    """

    def __init__(self, message: str, step: Step | None = None) -> None:
        super().__init__(message)
        self.step = step

    def with_step(self, in_shell: bool = False) -> str:
        return f"{self} {self.step.wording(in_shell)}" if self.step else str(self)

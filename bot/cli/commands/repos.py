"""Mining cases from a repository, and reviewing candidates."""

from typing import Annotated

from typer import Argument, Option

from bot.cli.shell import AsJson

Repo = Annotated[str, Argument(metavar="REPO", help="The NAME of a [repos.NAME] table.")]
Numbers = Annotated[list[int], Argument(metavar="CANDIDATE...", min=1, max=2**31 - 1)]


def mine(
    repo: Repo,
    since: Annotated[str | None, Option(metavar="DATE", help="Try no older commit.")] = None,
    most: Annotated[int | None, Option(metavar="N", min=1, help="Try at most N commits.")] = None,
    jobs: Annotated[int, Option(metavar="N", min=1, help="Commits to try at once.")] = 1,
    accept: Annotated[
        bool, Option("--accept", help="Keep the repository's candidates without review.")
    ] = False,
    retry: Annotated[bool, Option("--retry", help="Try dropped commits again.")] = False,
    rubric: Annotated[str, Option(metavar="NAME", help="Suggests the buckets.")] = "debugging",
    as_json: AsJson = False,
) -> None:
    """A commit is found when its tests pass with it, and fail twice without it."""
    from bot.cli.mining import Request, mine

    mine(Request(repo, since, most, jobs, accept, retry, rubric, as_json))


def dropped(repo: Repo, commit: Annotated[str | None, Argument(metavar="[COMMIT]")] = None) -> None:
    from bot.cli.mining import show_dropped

    show_dropped(repo, commit)


def review() -> None:
    from bot.cli.reviewing import review

    review()


def candidates(
    number: Annotated[int | None, Argument(metavar="[CANDIDATE]", min=1, max=2**31 - 1)] = None,
    as_json: AsJson = False,
) -> None:
    from bot.cli.candidates import show

    show(number, as_json)


def keep(
    numbers: Numbers,
    bucket: Annotated[str | None, Option(help="By default, the suggested one.")] = None,
) -> None:
    from bot.cli.candidates import keep

    keep(numbers, bucket)


def drop(
    numbers: Numbers,
    gives_away: Annotated[
        bool, Option("--gives-away", help="The reason; otherwise it is “not a bug”.")
    ] = False,
) -> None:
    from bot.cli.candidates import drop

    drop(numbers, gives_away)


def undo(numbers: Numbers) -> None:
    from bot.cli.candidates import undo

    undo(numbers)

"""What the shell says about a repository: doctor's check, and why a commit is dropped."""

from collections.abc import Mapping

from db.tables.repos import DropReason
from trial.errors import Refused
from trial.repos import health, history, logs
from trial.repos.git import RepoError
from trial.repos.health import State
from trial.repos.settings import RepoSettings
from trial.secrets import Scrubber

REASONS = {
    DropReason.FAILS_WITH_FIX: "fails with its fix",
    DropReason.PASSES_WITHOUT_FIX: "passes without its fix",
    DropReason.FLAKY: "flaky",
    DropReason.TIMED_OUT: "timed out",
    DropReason.SETUP_FAILED: "setup failed",
    DropReason.UNREADABLE: "cannot be run",
    DropReason.DUPLICATE: "duplicate",
}
ADVICE = {
    DropReason.FAILS_WITH_FIX: "This is mostly the environment: install what the log misses, check "
    "out any submodule, and mine with --retry, or leave old commits out with --since.",
    DropReason.PASSES_WITHOUT_FIX: "That is usual for a refactoring. Otherwise, see in the log "
    "whether the commit's test was skipped, or is missed by test_modules.",
    DropReason.FLAKY: "Without the fix, the tests failed once and passed once. If they share a "
    "port or a file, mine with --retry --jobs 1.",
    DropReason.TIMED_OUT: "A test hangs or is slow. If it is slow, raise timeout in the settings.",
    DropReason.SETUP_FAILED: "Mend setup in the settings. If it compiles the tests, move that "
    "step into test, where a failure counts.",
    DropReason.UNREADABLE: "The commit lacks a file that the settings name, or the clone lacks "
    "its contents. Mend what the log names, and mine with --retry.",
    DropReason.DUPLICATE: "The same fix is already a candidate or a case.",
}
INSTALLED_COPY = (
    "The tests are probably importing an installed copy of the code, not the checkout. "
    'Uninstall it, or put the checkout first, as with env = { PYTHONPATH = "src" }. '
    "Check too that a failing test makes the command exit with a code other than 0."
)
SHALLOW = "This clone is shallow. `git fetch --unshallow` brings the older commits."


def repo_settings(repos: Mapping[str, RepoSettings], name: str) -> RepoSettings:
    if name in repos:
        return repos[name]
    if repos:
        raise Refused(f"There is no repository {name}. Use one of {', '.join(repos)}.")
    raise Refused(
        "The settings name no repository. Add one to blindtrial.toml, then mine it by its name:\n\n"
        '[repos.app]\npath = "/srv/git/app"\n'
        'test = ["python", "-m", "pytest", "-q", "{{tests}}"]\n'
        'test_files = ["tests/**"]\ntest_modules = ["test_*.py"]'
    )


async def check_repository(
    settings: RepoSettings, secrets: Mapping[str, str], scrubber: Scrubber
) -> tuple[bool, str]:
    """Whether it works, and the finding."""
    try:
        works, finding = _finding(await health.examine(settings, secrets), scrubber)
        if works and history.is_shallow(settings):
            finding += f" {SHALLOW}"
    except RepoError as error:
        return False, str(error)
    return works, finding


def _finding(found: health.Health, scrubber: Scrubber) -> tuple[bool, str]:
    tests = f"the tests of commit {found.commit[:10]}"
    match found.state:
        case State.FINDS_FAILURES:
            return True, f"{tests} pass with it and fail without it."
        case State.TESTS_PASS:
            return True, f"{tests} pass. No recent commit was seen to fix a failing test."
        case State.IGNORES_THE_SOURCE:
            return False, f"{tests} pass even with all source removed. {INSTALLED_COPY}"
        case State.TESTS_FAIL:
            end = logs.end_of(scrubber.scrub(found.log))
            return False, f"{tests} do not pass in a fresh copy. Mend test, setup or env.\n{end}"

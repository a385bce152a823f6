"""What a mined fix's log and diff suggest, and what its log must not give away."""

import re
from collections.abc import Iterator
from enum import IntEnum
from pathlib import PurePosixPath

from trial import words
from trial.repos import diffs

SMALL_FIX = 20  # changed lines of code


class Doubt(IntEnum):
    """That a candidate is a bug. The least is dealt first."""

    LIKELY_BUG = 0
    UNCLEAR = 1
    LIKELY_FEATURE = 2


# How Python, Go, JavaScript, Rust, Java and C say that a name does not exist.
_MISSING_NAME = re.compile(
    r"(?:has no attribute|cannot import name|No module named|unexpected keyword argument"
    r"|undefined:|has no field or method|unknown field|Cannot find module|an export named"
    r"|unresolved import|cannot find \w+|no \w+(?: or associated item)? named|no field"
    r"|symbol: +\w+|undefined reference to|declaration of function)"
    r" ['\"`‘]?(?:[\w./:]{0,200}[./:])?(?!js\b)(\w+)"
    r"|\b(\w{1,80})\)? is not a (?:function|constructor)"
)
_OTHER_INTERFACE = re.compile(
    r"\[build failed\]|could not compile|COMPILATION ERROR|positional arguments? but"
)
_NO_CODE = re.compile(r"[+-]\s*(?:$|#|//|/?\*|[{}()\[\];,]+$)")
_TEST_MODULE = re.compile(
    r"\btest_([\w-]{1,80})\.\w|(?<![\w-])([\w-]{1,80}?)(?:_test|\.test|\.spec|Tests?)\.\w"
    r"|\btests?/(?:[\w-]{1,80}/){0,8}([\w-]{1,80})\.\w"
)
# A word in prose or in a test's name is no alarm: it takes a level, a label or an exception.
_ALARM = re.compile(
    r"(?<![\w./=-])(?:ERROR|FATAL|CRITICAL|SEVERE|PANIC|UVM_ERROR|UVM_FATAL)(?![\w./=-])"
    r"|(?i:(?<![\w./-])(?:error|fatal|panic):(?!:)|\[(?:error|fatal)\]|level\W{1,3}(?:error|fatal))"
    r"|\b[A-Z]\w{0,60}(?:Error|Exception)(?:: |$)"
    r"|^Traceback \(most recent|^Exception in thread |\bpanicked at |\bSegmentation fault"
)
_NO_ERRORS = re.compile(r"(?i)\b0 (?:error|fatal)|(?:error|fatal)s? ?[:=]? +0(?![\w.:-])")
_NAMES_A_TEST = re.compile(
    r"^\W{0,40}(?:ok\b|PASS|RUN\b|OK\b|SKIP|XFAIL|Subtest:)|^\s*[✓✔√▶]"
    r"|(?:\b(?:PASSED|SKIPPED|XFAIL|Passed)\b|\.\.\. ok$|:PASS$)"
)
_LINE_LIMIT = 400
_NOT_IN_A_PATH = re.compile(r"[^\w./-]")
_HASH = re.compile(r"\b[0-9a-f]{7,64}\b")
_HIDDEN = "[…]"
_SHORTEST_SUBJECT = 3  # words; "Fix parser" could stand in any log by chance


def judge(log: str, outcome: str) -> tuple[Doubt, str]:
    """With the reason. A wrong result in code that exists is a bug; a missing name is a feature.

    The commit's wording is never read.
    """
    diff = diffs.split_outcome(outcome)[1]
    if name := _name_that_is_new(log, diff):
        return Doubt.LIKELY_FEATURE, f"the tests use {name}, which does not exist before the change"
    if _OTHER_INTERFACE.search(log):
        return Doubt.LIKELY_FEATURE, "the tests do not fit the interface before the change"
    code = [line for line in diffs.changed_lines(diff) if not _NO_CODE.match(line)]
    wrong = "existing code gives a wrong result"
    if "\nnew file mode " in diff:
        return Doubt.UNCLEAR, f"{wrong}, but the change adds a file"
    if len(code) > SMALL_FIX:
        return Doubt.UNCLEAR, f"{wrong}, but the change takes over {SMALL_FIX} lines"
    return Doubt.LIKELY_BUG, f"{wrong}, and the fix changes {words.count(len(code), 'line')}"


def _name_that_is_new(log: str, diff: str) -> str | None:
    """The diff must bring it: code that meets None or a misspelt name fails in the same words."""
    lines = diff.split("\n")
    after = set(re.findall(r"\w+", " ".join(line for line in lines if line.startswith("+"))))
    before = set(re.findall(r"\w+", " ".join(s for s in lines if s.startswith(("-", " ", "@")))))
    missing = (found[1] or found[2] for found in _MISSING_NAME.finditer(log))
    return next((name for name in missing if name in after and name not in before), None)


def lead_to_the_fix(log: str, outcome: str) -> str | None:
    """How the log shows where to look, if it does. A failed assertion names only its test."""
    if names_fixed_file(log, outcome):
        return "the log names a file that was fixed"
    tested = {"".join(found).lower() for found in _TEST_MODULE.findall(_after_command(log))}
    for path in map(PurePosixPath, diffs.changed_paths(outcome)):
        is_entry = path.stem in ("index", "__init__", "mod")
        if (path.parent.name if is_entry else path.stem).lower() in tested:
            return "the failing tests are named after a file that was fixed"
    return None


def names_fixed_file(log: str, outcome: str) -> bool | None:
    """Whether the log names a file that the fix changed. None if the outcome holds no diff."""
    fixed = [PurePosixPath(path) for path in diffs.changed_paths(outcome)]
    if not fixed:
        return None
    output = _after_command(log)
    return any(_is_named(path, output) for path in fixed)


def _is_named(path: PurePosixPath, output: str) -> bool:
    """lib/parse.js is named by parse.js and by /app/lib/parse.js, but not by test/parse.js."""
    # Bounded on the left, or test_core.py would count as naming core.py.
    for found in re.finditer(rf"(?<![\w.-]){re.escape(path.name)}(?!\w)", output):
        before = output[max(0, found.start() - _LINE_LIMIT) : found.start()]
        written = _NOT_IN_A_PATH.split(before)[-1]
        folders = [name for name in written.split("/") if name.strip(".")]
        from_the_end = zip(reversed(folders), reversed(path.parent.parts), strict=False)
        if all(one == other for one, other in from_the_end):
            return True
    return False


def alarming_lines(log: str) -> Iterator[str]:
    """Lines of output that a reader would take for an error."""
    for line in _after_command(log).split("\n"):
        start = line[:_LINE_LIMIT].rstrip()
        if _ALARM.search(start) and not (_NO_ERRORS.search(start) or _NAMES_A_TEST.search(start)):
            yield start


def without_the_fix(log: str, fix_commit: str, message: str) -> str:
    """A test may quote the commit that it came with."""
    subject = message.partition("\n")[0]
    log = _HASH.sub(lambda found: _HIDDEN if fix_commit.startswith(found[0]) else found[0], log)
    if len(subject.split()) < _SHORTEST_SUBJECT:
        return log
    return re.sub(re.escape(subject.rstrip(".")), _HIDDEN, log, flags=re.IGNORECASE)


def _after_command(log: str) -> str:
    """Without the command, which stands on its first line."""
    return log.partition("\n")[2] if log.startswith("$ ") else log

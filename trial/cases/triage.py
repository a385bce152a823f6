"""What a mined fix's log and diff suggest. The commit's wording is never read."""

import re
from enum import IntEnum
from pathlib import PurePosixPath

from trial import words
from trial.repos import diffs, logs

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


def judge(log: str, outcome: str) -> tuple[Doubt, str]:
    """With the reason. A wrong result in code that exists is a bug; a missing name is a feature."""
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
    if logs.names_fixed_file(log, outcome):
        return "the log names a file that was fixed"
    tested = {"".join(found).lower() for found in _TEST_MODULE.findall(logs.after_command(log))}
    for path in map(PurePosixPath, diffs.changed_paths(outcome)):
        is_entry = path.stem in ("index", "__init__", "mod")
        if (path.parent.name if is_entry else path.stem).lower() in tested:
            return "the failing tests are named after a file that was fixed"
    return None

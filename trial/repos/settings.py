"""A `[repos.NAME]` table, the only source of paths and commands, and the presets of runners."""

import posixpath
import re
import shlex
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pathspec import GitIgnoreSpec
from pydantic import AfterValidator, Field, field_validator, model_validator

from trial.workspace.variables import ORDINARY_VARIABLES, AbsolutePath, Command, ProgramSettings

_TESTS = "{{tests}}"
_CHDIR = "--chdir="  # the option of env that starts a runner in one folder of a monorepo
_PLACEHOLDER = re.compile(r"\{\{ *(\w+) *\}\}")
_FULL_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
# Programs that start a runner and hand it their last arguments, each with its options.
_LAUNCHERS = (
    r"(?:(?:env|nice|timeout|xvfb-run|npx|yarn|pnpm|(?:npm|pnpm) exec|(?:uv|poetry|pdm|pipenv) run"
    r"|(?:python[\d.]* -m )?coverage run)(?: -\S+| \S+=\S*| \d\w*)* )*"
)


@dataclass(frozen=True)
class Preset:
    """All that differs by test runner: one file in `presets/`."""

    command: str = ""  # a regular expression for the words that start this runner
    test: Sequence[str] = ()  # the defaults of three settings
    test_files: Sequence[str] = ()
    test_modules: Sequence[str] = ()
    detect: dict[str, str] = field(default_factory=dict)  # its users' files, and a pattern in each
    is_fallback: bool = False  # any other preset that is detected comes first
    install: str = ""  # the usual command that gets a clone's dependencies
    import_path: str = ""  # the variable that lets tests import from src/

    report_args: Sequence[str] = ()  # they ask for a report
    replaced_words: int = 0  # so many of the runner's last words give way to them
    drop_args: Sequence[str] = ()  # they would spoil the report
    reader: str = "junit"  # one of `results.READERS`
    report: str = ""  # "output", or a pattern of files in the copy; by default at {{junit}}
    module: str = "{{path}}"  # how a test module is named; or {{folder}}, or {{stem}}
    before_modules: Sequence[str] = ()
    joined_after: str = ""  # the option that takes the modules as one list with commas
    all_tests_args: Sequence[str] | None = None  # for the whole suite; by default each module
    canary: str = ""  # a test named {{name}} that fails, to add to the end of a module

    # The rest holds for every repository, since one may mix languages.
    runner_code: Sequence[str] = ()  # looks like source, but the runner loads it by itself
    compiled: Sequence[str] = ()  # a new file with such an ending is built without being named
    manifests: Sequence[str] = ()  # the file at the top of a project
    dependencies: Sequence[str] = ()  # beside a manifest; a pattern's first part is the folder
    build_products: Sequence[str] = ()
    run_caches: Sequence[str] = ()  # build products that merely running the tests leaves
    project_name: str = ""  # a regular expression for the manifest
    installed_as: Sequence[str] = ()  # where a release of the project itself would lie

    read: Sequence[str] = ()  # the user's own store of dependencies
    cache: str = ""  # the variable for a build cache that goes by content, and so can be kept
    offline: dict[str, str] = field(default_factory=dict)  # variables, where no host is in reach

    def module_args(self, modules: Iterable[str]) -> list[str]:
        """What {{tests}} stands for."""
        # A file's name comes from the history, and must not read as an option.
        paths = (f"./{path}" if path.startswith(("-", "@", "+")) else path for path in modules)
        names = dict.fromkeys(
            fill(self.module, path=path, folder=posixpath.dirname(path), stem=Path(path).stem)
            for path in paths
        )
        return [self.joined_after + ",".join(names)] if self.joined_after else list(names)

    def words_that_start(self, command: Sequence[str]) -> int:
        """How many words of the command start this runner, or 0 if it is not plainly this one."""
        names = (
            _CHDIR if each.startswith(_CHDIR) else posixpath.basename(each) for each in command
        )
        words = [name.replace(" ", "_") or "_" for name in names]
        found = re.match(f"{_LAUNCHERS}(?:{self.command})(?= |$)", " ".join(words))
        return found[0].count(" ") + 1 if found else 0


@cache
def presets() -> dict[str, Preset]:
    files = sorted(Path(__file__).with_name("presets").glob("*.toml"))
    return {file.stem: Preset(**tomllib.loads(file.read_text("utf-8"))) for file in files}


def of_all_presets(*keys: str) -> list[str]:
    return [
        value for preset in presets().values() for key in keys for value in getattr(preset, key)
    ]


def fill(text: str, **values: str) -> str:
    return _PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), text)


def matches(patterns: Sequence[str], path: str) -> bool:
    return _spec(tuple(patterns)).match_file(path)


@cache
def _spec(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(patterns)


def is_full_hash(text: str) -> bool:
    return _FULL_HASH.fullmatch(text) is not None


def _readable_patterns(patterns: list[str]) -> list[str]:
    patterns = [re.sub(r"^\./", "/", pattern) for pattern in patterns]
    try:
        _spec(tuple(patterns))
    except ValueError:
        raise ValueError('write patterns as in .gitignore, like ["tests/**"]') from None
    return patterns


Patterns = Annotated[list[str], AfterValidator(_readable_patterns)]
SomePatterns = Annotated[Patterns, Field(min_length=1)]


class RepoSettings(ProgramSettings):
    path: AbsolutePath
    preset: str | None = None
    test: Command
    test_files: SomePatterns  # tests and their data
    test_modules: SomePatterns | None = None  # the test files that {{tests}} names
    other_tests: Patterns | None = None  # the modules that a fix must not break; by default all
    not_secret: Patterns | None = None  # files that an agent gets as they are
    setup: Command | None = None
    image: str | None = Field(default=None, pattern=r"^\w[\w.:/@-]*$")  # for Harbor's tasks
    timeout: float = Field(default=300, gt=0, allow_inf_nan=False)  # seconds for one command

    @model_validator(mode="before")
    @classmethod
    def _with_preset(cls, table: Any) -> Any:
        if not isinstance(table, dict) or (name := table.get("preset")) is None:
            return table
        if not isinstance(name, str) or name not in presets():
            raise ValueError(f"there is no such preset. Use one of {', '.join(presets())}")
        return {key: getattr(presets()[name], key) for key in ("test", "test_files")} | table

    @field_validator("test", "setup")
    @classmethod
    def _known_placeholders(cls, command: list[str] | None) -> list[str] | None:
        for name in _PLACEHOLDER.findall(" ".join(command or [])):
            if name not in ("tests", "junit"):
                raise ValueError(
                    f"{{{{{name}}}}} means nothing here. Use {{{{tests}}}} or {{{{junit}}}}"
                )
        if command and _PLACEHOLDER.search(command[0]):
            raise ValueError("the first word is the program. Put {{tests}} after it")
        return command

    def locked(self) -> dict[str, Any]:
        """What a plan fixes: all that decides a check. Stored, so it holds no secret."""
        keys = RepoSettings.model_fields.keys() - ProgramSettings.model_fields.keys()
        own = self.model_dump(mode="json", include=keys - {"path", "timeout"}, exclude_none=True)
        return own | self.locked_access()

    def secret_names(self) -> list[str]:
        return [name for name in self.pass_env if name not in ORDINARY_VARIABLES]

    @property
    def runner(self) -> Preset:
        """The preset that is named, or that `test` plainly is, or else an empty one."""
        if self.preset:
            return presets()[self.preset]
        started = (each for each in presets().values() if each.words_that_start(self.test))
        return next(started, Preset())

    @property
    def folder(self) -> str:
        """Where the runner starts, from the top of the clone."""
        option = self.test[1] if self.test[0] == "env" and self.test[1:] else ""
        return option.removeprefix(_CHDIR).rstrip("/") if option.startswith(_CHDIR) else ""

    def module_args(self, modules: Iterable[str]) -> list[str]:
        return self.runner.module_args(path.removeprefix(f"{self.folder}/") for path in modules)

    def uses(self, placeholder: str) -> bool:
        return placeholder in _PLACEHOLDER.findall(" ".join(self.test))

    def scripts(self) -> set[str]:
        """The files that `test` may run, as in `python -u check.py` and `make && ./check.sh`."""
        typed = [word for word in " ".join(self.test).split() if not word.startswith("-")]
        return set(map(posixpath.normpath, [*typed[:2], *(w for w in typed if w.endswith(".sh"))]))

    def is_test_file(self, path: str) -> bool:
        return matches(self.test_files, path)

    def modules_among(self, test_files: Sequence[str]) -> list[str]:
        patterns = self.test_modules or self.runner.test_modules
        modules = [path for path in test_files if matches(patterns, path)]
        return modules if modules or self.test_modules else list(test_files)

    def asking_for_a_report(self) -> list[str]:
        """`test`, with the arguments for a report. Its placeholders are still to be filled."""
        runner = self.runner
        if self.uses("junit"):
            return self.test
        command = [word for word in self.test if word not in runner.drop_args]
        end = runner.words_that_start(command)
        if runner.replaced_words and not end:
            return command
        if runner.replaced_words or not self.uses("tests"):
            end = end or len(command)
            return [*command[: end - runner.replaced_words], *runner.report_args, *command[end:]]
        # Late, so that they win over the command's own options.
        return filled(command, [*runner.report_args, *runner.before_modules, _TESTS])


def filled(command: Sequence[str], tests: Sequence[str], junit: str = "{{junit}}") -> list[str]:
    """{{tests}} becomes arguments where it stands alone, and is else quoted for a shell."""
    quoted = " ".join(word if word == _TESTS else shlex.quote(word) for word in tests)
    words: list[str] = []
    for word in command:
        is_alone = fill(word, tests="") == "" != word
        words += tests if is_alone else [fill(word, tests=quoted, junit=junit)]
    return words

"""Running a repository's tests: the one way that mining, `doctor` and the check share."""

import errno
import os
import re
import secrets as chance
import shlex
import shutil
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from trial.repos import results
from trial.repos.copies import INSTALLED, Copy, Dependencies
from trial.repos.git import CannotStart, Files, Git, RepoError
from trial.repos.history import RepoCase, Versions
from trial.repos.results import Status, SuiteScope, TestRun
from trial.repos.settings import fill, filled, matches
from trial.text import clean
from trial.workspace import SEALED_HOME, Mount, Site, process, seal
from trial.workspace.folders import finish_in_thread, remove_tree, temporary_folder
from trial.workspace.variables import ORDINARY_VARIABLES

REPORT_LIMIT = 64 * 2**20

_LEAST_SPACE = 16 * 2**20  # bytes; with less, a failure may be the disk's
_LINES_COMPARED = 50
_REPORT = "blindtrial-report"
_CACHE = Path("/sealed/cache")
_ABSOLUTE_FOLDERS = re.compile(r"(?<!\S)/\S*/")
_INTO_FILE = ("sh", "-c", 'exec "$@" >"$0" 2>&1')  # a log is cut, and a report must be whole

_UNIT = r" ?(?:m?s|secs?|seconds?)"  # nanoseconds are a simulation's time, not the runner's
_TOTAL_TIME = (
    r" {0,8}(?:\[INFO\] )?"
    r"(?:Duration|Time:|Total time:|Total Test time \(real\) =|Finished in|Start at)"
)
# Only the forms in which runners report their own time: "expected 5s, got 3s" is evidence.
_TIMING_FORMS = (
    rf" in \d+\.\d+{_UNIT}(?: \(\d+:\d\d:\d\d\))?(?=[ =.]*$)",  # 3 failed in 0.12s
    rf" [(\[]\d+(?:\.\d+)?{_UNIT}(?: total)?[)\]]$",  # FAIL: TestAdd (0.00s)
    rf"(?<=[\w)])(?:\t| {{2,12}})\d+\.\d+{_UNIT}$",  # the last column of a table of results
    rf"(?:,| --)? (?:Time elapsed|Duration): [\d.]+{_UNIT}\b",  # Tests run: 2, Time elapsed: 1 s
    r"(?:(?<=^BUILD FAILED)|(?<=^BUILD SUCCESSFUL)) in [\dhms ]+$",
    r"^[ #ℹ]{0,40}duration_ms:? [\d.]+$\n?",
    rf"^\d+\.\d+{_UNIT} (?:call|setup|teardown) .*\n?",  # a list of the slowest tests
    rf"^{_TOTAL_TIME} +(?:\d+\.\d+{_UNIT}|\d+ ?ms|\d+:\d\d[\d:.]*)(?:[, ].*)?$\n?",
    r"^\[INFO\] Finished at: .*\n?",
)
_TIMINGS = re.compile("|".join(_TIMING_FORMS), re.MULTILINE)
_ADDRESS = re.compile(r"(?<= at 0x)[0-9a-fA-F]{8,16}(?=[>,;])")  # as in <Parser object at 0x7f…>


@contextmanager
def machine_faults() -> Iterator[None]:
    try:
        yield
    except seal.NoSeal as error:
        raise CannotStart(str(error)) from None
    except OSError as error:
        if error.errno == errno.E2BIG:
            raise CannotStart("There are too many test modules to name. Set other_tests.") from None
        raise CannotStart(
            f"The temporary folder cannot be written ({error.strerror}). Free space or set TMPDIR."
        ) from None


class Suites(AsyncExitStack):
    """Keeps each used copy until it is closed, since one is much quicker to write again."""

    def __init__(self, secrets: Mapping[str, str]) -> None:
        super().__init__()
        self._secrets = secrets
        self._idle: dict[Path, list[Copy]] = defaultdict(list)  # by clone

    @asynccontextmanager
    async def open(self, case: RepoCase) -> AsyncIterator["Suite"]:
        for name in case.settings.secret_names():
            if name not in self._secrets:
                raise CannotStart(f"pass_env names {name}, which is not set. Put it in .env.")
        with machine_faults():
            versions = await finish_in_thread(Versions.of, case)
            if idle := self._idle[case.settings.path]:
                copy = idle.pop()
            else:
                root = await self.enter_async_context(temporary_folder())
                copy = await finish_in_thread(Copy, root, versions.fixed)
            try:
                yield await finish_in_thread(Suite, case, versions, copy, self._secrets)
            finally:
                if not copy.is_half_written:
                    idle.append(copy)


class Suite:
    """Runs of one case, one after another, in a copy that keeps nothing from one to the next."""

    def __init__(
        self, case: RepoCase, versions: Versions, copy: Copy, secrets: Mapping[str, str]
    ) -> None:
        self.settings = settings = case.settings.hiding([case.settings.path])
        self.versions, self.copy, self._commit = versions, copy, case.commit
        self._runner, self._secrets = settings.runner, secrets
        self._command = settings.asking_for_a_report()
        self._has_report = self._command != settings.test or settings.uses("junit")
        self._inside, self._installed = settings.path.resolve(), Dependencies(settings, versions)
        self._home = copy.root / "scratch"
        self._guest = copy.root / "guest"  # what came from an agent, and so ends with its check
        remove_tree(self._guest)

    @cached_property
    def scratch_repo(self) -> Git:
        """An empty repository beside the copy, for contents that no commit holds."""
        return Git.create(self._guest / "repository", self._commit)

    async def set_up(self, files: Files, *, trusted: bool = True, canary: str = "") -> TestRun:
        """Write the files and run `setup`."""
        run = TestRun(canary=canary if self._runner.canary else "")
        self._cache = (self.copy.root if trusted else self._guest) / "cache"
        await finish_in_thread(self._write, files, canary)
        if self.settings.setup:
            command = filled(self.settings.setup, self._runner.module_args(self.versions.modules))
            ending = await self._start(command)
            if ending.code or ending.timed_out:
                self._record(run, command, ending, ending.output)
                run.setup_failed = True
        return run

    async def run(self, files: Files, scope: SuiteScope, *, trusted: bool = True) -> TestRun:
        canary = f"t{chance.token_hex(6)}" if scope is SuiteScope.CANARY else ""
        run = await self.set_up(files, trusted=trusted, canary=canary)
        for modules in [] if run.setup_failed else self._batches(scope):
            await self._test(run, modules)
        if run.exit_code and shutil.disk_usage(self.copy.root).free < _LEAST_SPACE:
            raise OSError(errno.ENOSPC, "the disk is full")
        return run

    def site(self) -> Site:
        """Where an agent can run the tests as we do."""
        settings, copy, installed = self.settings, self.copy, self._installed
        objects = copy.git.folder / "objects"
        mounts = [Mount(objects, objects), *installed.mounts(copy)]
        programs = [
            str(self._inside / folder / name)
            for folder in sorted(installed.folders, key=lambda folder: "/" not in folder)
            for name in ("bin", ".bin")
            if folder.rpartition("/")[0] in ("", settings.folder)
            and (self._inside / folder / name).is_dir()
        ]
        usual = self._secrets.get("PATH") or os.environ.get("PATH", os.defpath)
        env = {"PATH": os.pathsep.join([*programs, usual])}
        if settings.sandbox and not settings.hosts:
            env |= self._runner.offline
        env |= settings.env
        return Site(copy.folder, self._home, self._inside, mounts, env, installed.needs)

    def strip_paths(self, text: str) -> str:
        """Without the names of this machine's folders, and those that differ from run to run."""
        text = re.sub(rf"(?:\.\.(?:/\.\.){{0,40}})?{INSTALLED}/", "", text)
        # Test runners make a temporary folder of their own, under a random name.
        text = re.sub(rf"{re.escape(str(self._home))}(/[\w.-]+(?=/)|/tmp\w+)?", "<tmp>", text)
        text = Site(self.copy.folder, self._home, self._inside).neutral(text)
        return re.sub(r"(?<![\w.])/tmp/tmp\w{8}\b", "<tmp>", text)

    def _write(self, files: Files, canary: str) -> None:
        self.copy.write(files)
        self._installed.lay_into(self.copy)
        remove_tree(self._home)
        self._home.mkdir()
        (self.copy.root / "cache").mkdir(exist_ok=True)
        if not self._cache.exists():
            shutil.copytree(self.copy.root / "cache", self._cache, symlinks=True)
        for number, module in enumerate(self.versions.modules if canary else []):
            path = self.copy.folder / module
            if path.resolve() == path and path.is_file():
                # A bare unknown name fails in nearly every language.
                test = fill(self._runner.canary or "\n{{name}}\n", name=f"{canary}_{number}")
                with path.open("a", encoding="utf-8") as file:
                    file.write(test)

    def _batches(self, scope: SuiteScope) -> list[list[str] | None]:
        """The modules of each command. None stands for the runner's own idea of all."""
        modules, others = self.versions.modules, self.settings.other_tests
        if scope in (SuiteScope.ALL, SuiteScope.APART):
            every = self.versions.all_modules
            modules = [m for m in every if others is None or m in modules or matches(others, m)]
        if not self.settings.uses("tests"):
            return [None]
        if scope is SuiteScope.APART or not self._has_report:
            return [[module] for module in modules]
        if scope is SuiteScope.ALL and others is None and self._runner.all_tests_args is not None:
            return [None]
        return [modules]

    async def _test(self, run: TestRun, modules: list[str] | None) -> None:
        runner, settings = self._runner, self.settings
        names = settings.module_args(modules) if modules else runner.all_tests_args or []
        reader, place = ("junit", "") if settings.uses("junit") else (runner.reader, runner.report)
        report_file = str((SEALED_HOME if settings.sandbox else self._home) / _REPORT)
        command = [fill(word, junit=report_file) for word in filled(self._command, names)]
        for stale in self._reports(place):
            stale.unlink()
        if place == "output":
            program = command[0]
            if os.sep not in program and not shutil.which(program, path=self.site().env["PATH"]):
                raise _not_found(program)
            command = [*_INTO_FILE, report_file, *command]
        ending = await self._start(command)

        def read() -> None:
            output, earlier = ending.output, set(run.tests)
            for file in self._reports(place):
                with file.open("rb") as opened:
                    report = self.strip_paths(opened.read(REPORT_LIMIT).decode(errors="replace"))
                report = report.replace("<tmp>", "[tmp]")  # which would be a tag in XML
                run.read(reader, clean(report) if place == "output" else report)
                if place == "output":
                    output += results.as_log(reader, report)
            failures = [name for name in run.named(Status.FAILED) if name not in earlier]
            output += _unless_printed({name: run.messages[name] for name in failures}, output)
            output = self._record(run, filled(settings.test, names, "report.xml"), ending, output)
            if not self._has_report:
                name = modules[0] if modules else "the test command"
                failed = ending.code or ending.timed_out
                run.add(name, Status.FAILED if failed else Status.PASSED, output)
                run.last_lines[name] = output.rpartition("\n")[2]

        await finish_in_thread(read)

    def _reports(self, place: str) -> list[Path]:
        """Plain files only: a link could lead out of the seal, and a pipe would block."""
        paths = [self._home / _REPORT]
        if place not in ("", "output"):
            paths = sorted(self.copy.folder.glob(place))
        return [path for path in paths if os.path.realpath(path) == str(path) and path.is_file()]

    async def _start(self, command: Sequence[str]) -> process.Ending:
        settings, site = self.settings, self.site()
        # Tests are other people's code, so they get no secret that the settings do not name.
        names = ORDINARY_VARIABLES.union(settings.pass_env).intersection(self._secrets)
        env = {name: self._secrets[name] for name in names} | dict(site.env)
        if self._runner.cache:
            env.setdefault(self._runner.cache, str(_CACHE if settings.sandbox else self._cache))
            site = replace(site, mounts=[*site.mounts, Mount(self._cache, _CACHE, writable=True)])
        try:
            return await seal.run(
                command, site, settings, env, settings.timeout, as_log=True, variables=self._secrets
            )
        except (FileNotFoundError, PermissionError) as error:
            raise _not_found(str(error.filename)) from None

    def _record(
        self, run: TestRun, command: Sequence[str], ending: process.Ending, output: str
    ) -> str:
        """Add a command to the run's log, and give its output as it stands there."""
        output = strip_timings(self.strip_paths(clean(output)))
        if ending.timed_out:
            end = f"[stopped after {self.settings.timeout:g} s]"
        elif ending.code < 0:
            end = f"[ended by signal {-ending.code}]"
        else:
            end = f"[exit code {ending.code}]" if ending.code else ""
        # It tells an agent how to run the tests, without the folders of this machine.
        typed = clean(f"$ {shlex.join(_ABSOLUTE_FOLDERS.sub('', word) for word in command)}")
        run.log = "\n".join(filter(None, (run.log, typed, output, end)))
        run.exit_code = run.exit_code or ending.code
        run.timed_out |= ending.timed_out
        return output


def _unless_printed(failures: Mapping[str, str], output: str) -> str:
    """The report's messages, for a runner that tells of its failures nowhere else."""
    name, message = next(iter(failures.items()), ("", ""))
    parts = (name.rpartition("::")[2], *message.split("\n", _LINES_COMPARED)[:_LINES_COMPARED])
    if any(part.strip() in output for part in parts if part.strip()):
        return ""
    return "".join(f"\nFAILED {name}\n{message}\n" for name, message in failures.items())


def _not_found(name: str) -> RepoError:
    if os.sep in name and not Path(name).is_absolute():
        return RepoError(
            f"This commit has no executable {name}. A relative path starts in the repository; "
            "for a program outside it, write the whole path."
        )
    return CannotStart(
        f"{name} is not found or not executable. Install it, or correct the settings."
    )


def strip_timings(output: str) -> str:
    """Without what differs from run to run, and without the runner's word about our report."""
    # Half a line at the edge of a gap may hold half a secret, which no scrubber would know.
    start, gap, end = output.partition(process.GAP.decode())
    if gap:
        output = start.rpartition("\n")[0] + gap + end.partition("\n")[2]
    output = "\n".join(line for line in output.split("\n") if _REPORT not in line)
    # Whether two addresses are of the same object can still be seen.
    numbers: dict[str, int] = {}
    output = _ADDRESS.sub(
        lambda found: f"{numbers.setdefault(found[0], len(numbers) + 1):x}", output
    )
    return _TIMINGS.sub("", output).strip("\n")

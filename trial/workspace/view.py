"""Which of this machine's files a sealed command sees, as arguments for bubblewrap."""

# Path's own tests raise on a name that is too long or a folder that is closed.
# ruff: noqa: PTH110, PTH112, PTH113, PTH114, PTH118

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from trial.workspace import Mount, folders
from trial.workspace.variables import ProgramSettings

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
# Not the whole of /etc, which holds passwords, keys and other services' settings.
_SYSTEM_SETTINGS = (
    "alternatives ld.so.* localtime timezone os-release debian_version mime.types protocols "
    "services shells terminfo fonts ssl/certs ssl/cert.pem ssl/openssl.cnf ca-certificates "
    "pki/ca-trust pki/tls/certs crypto-policies java* maven/m2.conf maven/logging python3* "
    "perl php R"
)
# Tests and agents start these by name, from scripts that the settings do not show.
_RUNTIMES = ("git", "python3", "python", "node", "go", "cargo", "java", "ruby", "rg")
_SHELLS = ("sh", "bash", "dash", "zsh")
# What is shown of a folder that holds programs among other things, such as ~/.local or ~/.pyenv.
_PROGRAM_PARTS = (
    "bin lib libexec shims versions version plugins pyenv.d rbenv.d installs tools Cellar opt"
)
_TOOLCHAINS = {".cargo": ".rustup", ".asdf": ".tool-versions"}  # found beside the first
_CODE_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".rb", ".sh")
# Backups, exports and files of cases hold known outcomes, so each must be named to be shown.
_RECORD_SUFFIXES = (".db", ".sqlite", ".sqlite3", ".csv", ".tsv", ".json", ".jsonl", ".html")
_MOST_LINKS = 40  # as in the kernel


@cache
def system() -> list[Path]:
    settings = (path for name in _SYSTEM_SETTINGS.split() for path in Path("/etc").glob(name))
    return [*map(Path, _SYSTEM), *settings]


def needs(settings: ProgramSettings, *commands: Sequence[str]) -> list[Path]:
    """What these commands must read: `read`, and the programs and files that the settings name."""
    search = settings.env.get("PATH") or os.environ.get("PATH", os.defpath)
    names, files = [*_RUNTIMES], [*settings.env.values()]
    for program, *arguments in commands:
        names.append(program)
        files += (argument.rpartition("=")[2] for argument in arguments)
        if Path(program).name in (*_SHELLS, "env"):
            names += re.findall(r"[\w./+@-]+", " ".join(arguments))
    named = [Path(file) for file in files if file.startswith("/") and os.path.isfile(file)]
    for name, value in settings.env.items():
        if name.endswith("PATH"):
            named += (Path(folder) for folder in value.split(":") if folder.startswith("/"))
    callable_names = (name for name in names if os.sep not in name or name.startswith("/"))
    programs = filter(None, (_which(name, search) for name in dict.fromkeys(callable_names)))
    installed = [path for program in programs for path in installation(program, search)]
    hidden = [path.resolve() for path in settings.hidden]
    holders, wanted = _holders(hidden), [*settings.read]
    for path in dict.fromkeys([*named, *installed]):
        real = path.resolve()
        # A real clone's files are never shown for being named: they hold the fix.
        if not _within(real, hidden) or (path in installed and _holds_dependencies(path)):
            wanted += _code_in(path) if real in holders else [path]
    return [path for path in wanted if not _is_of_a_run(path)]


def could_be_shown(path: Path, settings: ProgramSettings) -> bool:
    """Whether naming it in `read` would help a program, and give it nothing of a trial."""
    real, hidden = path.resolve(), [each.resolve() for each in settings.hidden]
    return not (
        _within(real, (*system(), *settings.read, *hidden))
        or SealView(hidden, ()).is_hidden(real)
        or _is_of_a_run(real)
    )


def _is_of_a_run(path: Path) -> bool:
    return f"/{folders.PREFIX}" in os.path.realpath(path)


def _holders(hidden: Iterable[Path]) -> set[Path]:
    """The bot's own folders, which are never shown whole."""
    return {path.parent for path in hidden if not os.path.isdir(path)} | {Path.cwd()}


def _code_in(folder: Path) -> list[Path]:
    return [
        child
        for child in (folder.iterdir() if os.path.isdir(folder) else ())
        if child.name in (*_PROGRAM_PARTS.split(), "pyvenv.cfg", "node_modules")
        or child.suffix in _CODE_SUFFIXES
        or os.path.isfile(child / "__init__.py")
    ]


def installation(program: Path, search: str, depth: int = 0) -> list[Path]:
    """A program with the folders that it was installed in, and its interpreter with its own."""
    links, real = _route(program)
    paths = [program]
    for step in dict.fromkeys([program, *filter(os.path.isfile, links), real]):
        paths += _installed_with(step)
    if depth < 3 and (interpreter := _interpreter(real, search)):
        paths += installation(interpreter, search, depth + 1)
    return paths


def _installed_with(file: Path) -> list[Path]:
    packages = [folder for folder in file.parents if folder.name == "node_modules"]
    if packages or file.parent.name not in ("bin", "sbin", "shims"):
        return packages[-1:]
    root = file.parent.parent
    if (root / "pyvenv.cfg").is_file():
        base = re.search(r"^home *= *(/.*)", (root / "pyvenv.cfg").read_text("utf-8"), re.M)
        return [root, *(_installed_with(Path(base[1], "python").resolve()) if base else [])]
    is_shared = root.name == ".local" or Path.home().is_relative_to(root)
    if (root / "lib").is_dir() and not (is_shared or (root / ".git").exists()):
        return [root]
    parts = ("bin", "lib") if is_shared else _PROGRAM_PARTS.split()
    beside = [root.with_name(_TOOLCHAINS[root.name])] if root.name in _TOOLCHAINS else []
    return [*(root / part for part in parts if os.path.exists(f"{root}/{part}")), *beside]


def _holds_dependencies(folder: Path) -> bool:
    return folder.name == "node_modules" or os.path.isfile(folder / "pyvenv.cfg")


def _interpreter(script: Path, search: str) -> Path | None:
    with suppress(OSError), script.open("rb") as file:
        if found := re.match(rb"#! *(?:\S*/env +(?:-\S+ +)*)?(\S+)", file.read(512)):
            return _which(os.fsdecode(found[1]), search)
    return None


def _which(name: str, search: str) -> Path | None:
    found = shutil.which(name, path=search)
    return Path(found) if found and found.startswith("/") else None


def _route(path: Path) -> tuple[list[Path], Path]:
    """The links that are followed on the way to a path, and where it ends."""
    links: list[Path] = []
    reached, ahead = "/", list(path.parts)
    while ahead and len(links) < _MOST_LINKS:
        step = os.path.normpath(os.path.join(reached, ahead.pop(0)))
        if os.path.islink(step):
            links.append(Path(step))
            ahead[:0] = links[-1].readlink().parts
        else:
            reached = step
    return links, Path(reached)


def _within(path: Path, tops: Iterable[Path | str]) -> bool:
    """By their text, since Path's own test would take a third of a seal's start."""
    return f"{path}/".startswith(tuple(f"{str(top).rstrip('/')}/" for top in tops))


class SealView:
    """Each path is shown at its own place, read-only, with whatever is hidden in it covered."""

    def __init__(self, hidden: Iterable[Path], own: Sequence[Mount]) -> None:
        """`own` are the command's own folders, which nothing else may be laid into."""
        named = [path.resolve() for path in hidden]
        self._own = own
        self._files = [path for path in named if not path.is_dir()]
        # A file's whole folder, since a database has journals and backups, and an editor that
        # saves a file anew would lift a cover from it.
        self._holders = _holders(named)
        always = (Path.home(), Path(tempfile.gettempdir()), Path("/run"), Path("/"))
        self._folders = {*named, *(path.resolve() for path in always)} - {*self._files}
        self._shown: set[Path] = set()
        self._links: set[Path] = set()

    def show(self, paths: Iterable[Path]) -> None:
        for path in dict.fromkeys(paths):
            links, real = _route(path)
            if not os.path.exists(real) or self.is_hidden(real):
                continue
            self._links.update(links)
            if real in self._holders:
                children = (child for child in real.iterdir() if not child.is_symlink())
                self.show(child for child in children if child.suffix not in _RECORD_SUFFIXES)
            else:
                self._shown.add(real)

    def shown_in(self, folder: Path) -> list[Path]:
        return sorted(path for path in self._shown | self._links if _within(path.parent, [folder]))

    def arguments(self) -> Iterator[str]:
        own = {mount.target: mount for mount in self._own}
        copies = [target for target in own if target != Path("/tmp")]
        covers = {folder for folder in self._folders | self._holders if os.path.isdir(folder)}
        # The mount points above the path at hand, each with whether this machine's files show.
        above: list[tuple[Path, bool]] = []
        # Outer folders first, since a mount covers all that was below it.
        for path in sorted({*own, *covers, *self._shown, *self._links}):
            while above and not _within(path, [above[-1][0]]):
                above.pop()
            in_view = bool(above) and above[-1][1]
            if path in own:
                above.append((path, False))
                bind = "--bind" if own[path].writable else "--ro-bind"
                yield from (bind, str(own[path].source), str(path))
            elif _within(path, copies):
                continue
            elif path in covers:
                if in_view:
                    above.append((path, False))
                    yield from ("--tmpfs", str(path))
            elif not in_view and path in self._links:
                yield from ("--symlink", str(path.readlink()), str(path))
            elif not in_view:
                above.append((path, True))
                yield from ("--ro-bind", str(path), str(path))

    def is_hidden(self, path: Path) -> bool:
        return (
            path in self._folders
            or _within(path, ("/proc", "/dev"))
            or any(path.parent == file.parent and file.name in path.name for file in self._files)
        )

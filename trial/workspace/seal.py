"""Run a command in bubblewrap, where it sees and reaches only what its settings name."""

import asyncio
import errno
import os
import re
import shutil
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from pathlib import Path

from trial.workspace import SEALED_HOME, Mount, Site, process, view
from trial.workspace.folders import finish_in_thread, temporary_folder
from trial.workspace.gateway import Door, Gateway, serving
from trial.workspace.variables import ProgramSettings
from trial.workspace.view import needs as needs

# Not root, whom some agents refuse to work for unattended.
_USER = "1000"
_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--die-with-parent", "--new-session"),
    *("--uid", _USER, "--gid", _USER, "--cap-drop", "ALL"),
    *("--proc", "/proc", "--dev", "/dev"),
)
_OWN_SETTINGS = {
    "passwd": f"sealed:x:{_USER}:{_USER}::{SEALED_HOME}:/bin/sh\n",
    "group": f"sealed:x:{_USER}:\n",
    "hosts": f"127.0.0.1 localhost {socket.gethostname()}\n::1 localhost\n",
}
# The first program in the seal. It opens ports on the seal's own loopback, hands them out to us,
# and becomes the command. So nothing forwards inside, and its message shows that the seal stood.
_STARTER = """
import _signal, _socket, posix, sys
line, ports, *command = sys.argv[1:]
line, doors = _socket.socket(fileno=int(line)), []
for port in ports.split():
    doors.append(_socket.socket())
    doors[-1].bind(("127.0.0.1", int(port)))
    doors[-1].listen(128)
numbers = b"".join(door.fileno().to_bytes(4, sys.byteorder) for door in doors)
line.sendmsg([b"up"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, numbers)])
line.close()
for ignored in (_signal.SIGPIPE, _signal.SIGXFSZ):
    _signal.signal(ignored, _signal.SIG_DFL)
try:
    posix.execv(command[0], command)
except OSError as error:
    print(f"{command[0]} cannot be started: {error.strerror}", file=sys.stderr)
    sys.exit(127)
"""
GO_WITHOUT = "To run unsealed instead, add sandbox = false to its table in blindtrial.toml."
_CONTAINER = re.compile(r"\b(docker|podman|nerdctl)[ -](run|exec|compose)\b")
_NOT_THERE = re.compile(r"no such file|not found|enoent|cannot (find|open)|can't open", re.I)

_working: set[str] = set()  # the bubblewrap programs that have started a seal


class NoSeal(Exception):
    """Its text says how to get one."""


async def run(
    command: Sequence[str],
    site: Site,
    settings: ProgramSettings,
    env: Mapping[str, str],
    timeout: float,
    *,
    stdin: bytes = b"",
    as_log: bool = False,
    variables: Mapping[str, str] | None = None,
    doors: Mapping[int, Door] | None = None,
) -> process.Ending:
    """Raises NoSeal, or FileNotFoundError if the program or a path in `read` is not there.

    `variables` name the company's proxy. `doors` answer on ports of the seal's loopback; with
    them, even if there are none, the hosts that the command was refused are recorded.
    """
    env = {**site.env, **env, "PATH": _search_path(site, env)}
    program = _find(command[0], site, env["PATH"], sealed=settings.sandbox)
    arguments = [str(program), *command[1:]]
    if not settings.sandbox:
        env = {"HOME": str(site.scratch), "TMPDIR": str(site.scratch)} | env
        return await process.run(arguments, stdin, site.folder, env, timeout, as_log=as_log)

    gateway = Gateway(settings.hosts, variables or {})
    if settings.hosts or doors is not None:
        doors, env = {**gateway.doors(), **(doors or {})}, env | gateway.variables()
    env |= {"HOME": str(SEALED_HOME), "TMPDIR": "/tmp"}
    ours, theirs = socket.socketpair(type=socket.SOCK_DGRAM)
    with ours, theirs:
        async with temporary_folder() as root, AsyncExitStack() as servers:
            seal = await finish_in_thread(_bubblewrap, command, site, settings, root)
            ports = " ".join(map(str, doors or {}))
            starter = [str(_python()), "-ISc", _STARTER, str(theirs.fileno()), ports]
            whole = [*seal, *starter, *arguments]
            opening = asyncio.create_task(_open_doors(ours, doors or {}, servers))
            try:
                ending = await process.run(
                    whole, stdin, root, env, timeout, as_log=as_log, pass_fds=[theirs.fileno()]
                )
            finally:
                has_stood = not opening.cancel()
    if not (has_stood or ending.timed_out):
        raise NoSeal(_remedy(ending.errors or ending.output))
    return replace(ending, refused_hosts=tuple(gateway.refused))


def _search_path(site: Site, env: Mapping[str, str]) -> str:
    """What a site adds, such as a repository's .venv, comes before a command's own PATH."""
    usual = os.environ.get("PATH", os.defpath)
    if "PATH" not in env:
        return site.env.get("PATH", usual)
    own = env["PATH"].split(os.pathsep)
    known = {"", *own, *usual.split(os.pathsep)}
    added = [folder for folder in site.env.get("PATH", "").split(os.pathsep) if folder not in known]
    return os.pathsep.join([*added, *own])


def obstacle_for(settings: ProgramSettings, *commands: Sequence[str]) -> str | None:
    """Why these commands cannot run as their settings stand, with the key to add."""
    if not settings.sandbox:
        return None
    for path in settings.read:
        if not os.path.exists(path):  # noqa: PTH110
            return f"read names {path}, which is not there. Correct it."
        if view.SealView(settings.hidden, ()).is_hidden(path.resolve()):
            return f"read names {path}, which the seal always hides. Name a part of it."
    if found := next(filter(None, (_CONTAINER.search(" ".join(each)) for each in commands)), None):
        return f"It starts {found[1]}, which is out of reach in the seal. {GO_WITHOUT}"
    return obstacle()


def missed_path(complaint: str, settings: ProgramSettings) -> str | None:
    """A path that a sealed program has failed to find, although it is on this machine."""
    for line in filter(_NOT_THERE.search, complaint.splitlines()):
        for path in map(Path, re.findall(r"(?<![\w./:~-])/[\w.@+/-]*\w", line)):
            if os.path.exists(path) and view.could_be_shown(path, settings):  # noqa: PTH110
                return str(path)
    return None


def obstacle() -> str | None:
    """How to get a seal, or None if one really starts here."""
    program = shutil.which("bwrap")
    if program is None:
        return _remedy(None)
    if program not in _working:
        trying = [program, *_ISOLATION, "--ro-bind", "/", "/", "--", str(_python()), "-ISc", ""]
        try:
            tried = subprocess.run(trying, capture_output=True, text=True, timeout=30, check=False)
        except (OSError, subprocess.TimeoutExpired) as error:
            return _remedy(str(error))
        if tried.returncode:
            return _remedy(tried.stderr)
        _working.add(program)
    return None


def _remedy(complaint: str | None) -> str:
    """`complaint` is what bubblewrap said, or None if it is not installed."""
    if sys.platform != "linux":
        return (
            "The seal needs Linux. Run the agent in a container through Harbor, with "
            f'kind = "harbor", or run Blindtrial in a virtual machine or WSL 2. {GO_WITHOUT}'
        )
    if complaint is None:
        return f"The seal needs bubblewrap: sudo apt install bubblewrap. {GO_WITHOUT}"
    if any(map(os.path.exists, ("/.dockerenv", "/run/.containerenv"))):  # in a container
        step = (
            "A container must allow namespaces: start Docker with --security-opt "
            "seccomp=unconfined --security-opt apparmor=unconfined --security-opt "
            "systempaths=unconfined, or Podman with --security-opt 'unmask=/proc/*'."
        )
    elif _kernel_setting("kernel/apparmor_restrict_unprivileged_userns") == "1":
        step = (
            "AppArmor restricts user namespaces here, as on Ubuntu 24.04. Write "
            "“profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }” after the line "
            "“abi <abi/4.0>,” in /etc/apparmor.d/bwrap, and run sudo systemctl reload apparmor."
        )
    else:
        step = "It needs user namespaces: sudo sysctl user.max_user_namespaces=15000."
    said = complaint.strip().rpartition("\n")[2][:300]
    return f"The seal could not start ({said}). {step} {GO_WITHOUT}"


def _kernel_setting(name: str) -> str:
    with suppress(OSError):
        return Path("/proc/sys", name).read_text().strip()
    return ""


def _python() -> Path:
    return Path(getattr(sys, "_base_executable", sys.executable)).resolve()


def _find(name: str, site: Site, search: str, *, sealed: bool) -> Path:
    """A program's path as the command will see it. A relative one starts in the folder."""
    top = site.inside if sealed else site.folder
    mounts = [Mount(site.folder, top), *(site.mounts if sealed else ())]
    for folder in [""] if os.sep in name else search.split(os.pathsep):
        path = top / folder / name
        if shutil.which(_outside(path, mounts)):
            return path
    raise FileNotFoundError(errno.ENOENT, "It is not found or not executable", name)


def _outside(path: Path, mounts: Sequence[Mount]) -> Path:
    """Where a path in the seal lies on this machine."""
    for mount in sorted(mounts, key=lambda mount: mount.target, reverse=True):
        if path.is_relative_to(mount.target):
            return mount.source / path.relative_to(mount.target)
    return path


def _bubblewrap(
    command: Sequence[str], site: Site, settings: ProgramSettings, root: Path
) -> list[str]:
    program = shutil.which("bwrap")
    if program is None:
        raise NoSeal(_remedy(None))
    for path in settings.read:
        if not path.exists():
            raise FileNotFoundError(errno.ENOENT, "read names it, but it is not there", str(path))
    (root / "tmp").mkdir()
    own = [
        Mount(root / "tmp", Path("/tmp"), writable=True),
        Mount(site.scratch, SEALED_HOME, writable=True),
        Mount(site.folder, site.inside, writable=True),
    ]
    # bubblewrap would follow a link that earlier code left in the place of a mount point.
    own += [mount for mount in site.mounts if not _passes_a_link(_outside(mount.target, own[1:]))]
    for name, text in _OWN_SETTINGS.items():
        (root / name).write_text(text)
        own.append(Mount(root / name, Path("/etc", name)))
    files = view.SealView(settings.hidden, own)
    files.show([*view.system(), *site.needs, *needs(settings, command)])
    for mount in site.mounts:
        if not mount.writable and (python := mount.source / "bin/python").exists():
            files.show(view.installation(python, os.defpath))
    _link_into_home(files.shown_in(Path.home()), site.scratch)
    files.show([_python(), Path(sys.base_prefix, "lib"), Path(sys.base_prefix, sys.platlibdir)])
    start = ("--remount-ro", "/", "--chdir", str(site.inside), "--")
    return [program, *_ISOLATION, *files.arguments(), *start]


def _passes_a_link(path: Path) -> bool:
    return os.path.realpath(path) != str(path)


def _link_into_home(paths: Sequence[Path], home: Path) -> None:
    """rustup, `pip --user` and their like look for what they installed under $HOME."""
    for path in paths:
        link = home / path.relative_to(Path.home())
        if not _passes_a_link(link):
            with suppress(OSError):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(path)


async def _open_doors(
    line: socket.socket, doors: Mapping[int, Door], servers: AsyncExitStack
) -> None:
    loop, sent = asyncio.get_running_loop(), asyncio.Event()
    number = line.fileno()
    loop.add_reader(number, sent.set)
    try:
        await sent.wait()
    finally:
        loop.remove_reader(number)
    _, descriptors, _, _ = socket.recv_fds(line, 16, len(doors))
    for descriptor, door in zip(descriptors, doors.values(), strict=True):
        await servers.enter_async_context(serving(door, socket.socket(fileno=descriptor)))

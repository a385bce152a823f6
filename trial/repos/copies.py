"""A temporary working copy: a new repository of one commit, over the clone's dependencies."""

import glob
import json
import os
import posixpath
import re
import shutil
import stat
from collections import defaultdict
from collections.abc import Container, Iterator
from pathlib import Path, PurePosixPath

from trial.repos.git import LARGE, File, Files, Git, differing, folders_of, lines
from trial.repos.history import Versions
from trial.repos.settings import RepoSettings, fill, of_all_presets, presets
from trial.workspace import Mount, seal
from trial.workspace.folders import remove_tree

INSTALLED = Path("/sealed/installed")
# Any other hidden folder in node_modules is a cache of compiled source.
_PACKAGE_STORES = {".bin", ".pnpm", ".store", ".bun", ".prisma"}
_FILES_IN_A_PACK = 500

Stamp = tuple[int, int, int, int]  # mode, size, inode and a time: it changes whenever its file does
UNREADABLE: Stamp = (0, 0, 0, 0)


class Copy:
    """Its objects lie in a repository outside it, which no command in the copy can change.

    That repository holds the contents of the present files only, so nothing in it leads to a fix.
    """

    def __init__(self, root: Path, files: Files) -> None:
        """`files` are like those that it will hold."""
        self.root, self.folder = root, root / "work"
        self.folder.mkdir()
        self.git = Git.create(root / "store", next(iter(files.values())).hash, self.folder)
        self.files: Files = {}
        self.stamps: dict[str, Stamp] = {}  # as they were written
        self.is_half_written = False
        self._shares = 1 + len(files) // _FILES_IN_A_PACK
        self._packs: dict[frozenset[File], list[str]] = {}  # names, by what they hold

    def write(self, files: Files) -> None:
        """Leave exactly these files, and nothing of an earlier run. Intact files stay in place."""
        changed, self.is_half_written = differing(self.files, files), True
        if any(path.endswith(".gitattributes") for path in changed):
            self.stamps.clear()
        self._remove_all_but({path: self.stamps[path] for path in self.stamps.keys() - changed})
        if changed:
            self._hold_only(files)
            self.git.commit(files)
        if missing := [path for path in files if path not in self.stamps]:
            self.git.run("checkout-index", "--force", "-z", "--stdin", stdin=lines(missing, "\0"))
        self.stamps |= {path: _stamp(f"{self.folder}/{path}") for path in missing}
        own = self.folder / ".git"
        shutil.copytree(self.git.folder, own, ignore=shutil.ignore_patterns("objects"))
        (own / "objects/info").mkdir(parents=True)
        (own / "objects/info/alternates").write_bytes(lines([f"{self.git.folder}/objects"]))
        self.files, self.is_half_written = files, False

    def survey(self, enter: Container[str] | None = None) -> Iterator[tuple[str, Stamp]]:
        """All files, never through a link, and the folders that are not to be entered."""
        if self.folder.is_symlink() or self.folder.is_file():
            self.folder.unlink()
        self.folder.mkdir(exist_ok=True)  # a command may have removed it
        folders = [""]
        for folder in folders:
            # Without pathlib, which would take longer than the system's own part.
            whole = f"{self.folder}/{folder}"
            try:
                os.chmod(whole, 0o755)  # noqa: PTH101
                names = os.listdir(whole)  # noqa: PTH208
            except OSError:
                yield folder, UNREADABLE
                continue
            for name in names:
                path, stamp = folder + name, _stamp(whole + name)
                is_wanted = name != ".git" if enter is None else path in enter
                if stat.S_ISDIR(stamp[0]) and is_wanted:
                    folders.append(f"{path}/")
                else:
                    yield path, stamp

    def _remove_all_but(self, stamps: dict[str, Stamp]) -> None:
        self.stamps = {}
        for path, stamp in list(self.survey(enter=folders_of(stamps))):
            if stat.S_ISDIR(stamp[0]) or stamp == UNREADABLE:
                remove_tree(self.folder / path)
            elif stamps.get(path) == stamp:
                self.stamps[path] = stamp
            else:
                (self.folder / path).unlink()

    def _hold_only(self, files: Files) -> None:
        """The contents lie in several packs, so that a change to a few files rewrites few."""
        large = [path for path, file in files.items() if file.size >= LARGE]
        shares: dict[str | int, set[File]] = defaultdict(set)
        for path, file in files.items():
            share = hash(path.rpartition("/")[0]) % self._shares
            shares[path if path in large else share].add(file)
        wanted = set(map(frozenset, shares.values()))
        for held in self._packs.keys() - wanted:
            for name in self._packs.pop(held):
                for part in self.git.folder.glob(f"objects/pack/{name}.*"):
                    part.unlink()
        for held in wanted - self._packs.keys():
            self._packs[held] = self.git.take(held)
        # git streams a large file only if it need not convert it.
        rules = (f"{json.dumps(f'/{path}', ensure_ascii=False)} -text -ident" for path in large)
        (self.git.folder / "info/attributes").write_bytes(lines(rules))


class Dependencies:
    """What is installed for the clone, without anything that holds the fix."""

    def __init__(self, settings: RepoSettings, versions: Versions) -> None:
        self._clone, self._versions = settings.path.resolve(), versions
        stores = [Path(folder).expanduser() for folder in settings.runner.read]
        commands = filter(None, (settings.test, settings.setup))
        self.needs = [*seal.needs(settings, *commands), *stores]
        # A setup that names such a folder makes its own.
        made = " ".join(settings.setup or []).split()
        self.folders = sorted(set(self._find()).difference(made))
        self.covers = dict(self._releases_of_the_project()) | dict.fromkeys(self._caches())

    def lay_into(self, copy: Copy) -> None:
        """As links, which lead to the clone outside the seal and to `INSTALLED` inside it."""
        for name, target in (("through", self._clone), ("through-sealed", INSTALLED)):
            (copy.root / name).mkdir(exist_ok=True)
            (copy.root / name / "installed").unlink(missing_ok=True)
            (copy.root / name / "installed").symlink_to(target)
        taken = folders_of(copy.files) | copy.files.keys()
        for folder in self.folders:
            above = posixpath.dirname(folder)
            if folder not in taken and above not in copy.files and (not above or above in taken):
                self._link(folder, copy)
        (copy.folder / ".git/info/exclude").write_bytes(lines(f"/{f}" for f in self.folders))

    def mounts(self, copy: Copy) -> list[Mount]:
        mounts = [Mount(self._clone / folder, INSTALLED / folder) for folder in self.folders]
        if mounts:
            mounts.append(Mount(copy.root / "through-sealed", copy.root / "through"))
        (copy.root / "empty").mkdir(exist_ok=True)
        (copy.root / "blank").touch()
        for path, own in self.covers.items():
            source = copy.root / ("empty" if path.is_dir() else "blank")
            # The project's own code takes the place of its release, unless a link leads elsewhere.
            code = copy.folder / (own or "")
            is_own = own is not None and code.resolve() == code and code.exists()
            is_own = is_own and code.is_dir() == path.is_dir()
            for target in self._places_of(path):
                mounts.append(Mount(code if is_own else source, target, writable=is_own))
        return mounts

    def _places_of(self, path: Path) -> Iterator[Path]:
        real = path.resolve()
        for folder in self.folders:
            if real.is_relative_to(top := (self._clone / folder).resolve()):
                yield INSTALLED / folder / real.relative_to(top)
        if not real.is_relative_to(self._clone):
            yield real

    def _find(self) -> Iterator[str]:
        names, files = set(of_all_presets("manifests")), self._versions.fixed
        projects = {posixpath.dirname(p) for p in files if p.rpartition("/")[2] in names}
        committed = folders_of(files)
        for top in {"", *projects}:
            for pattern in of_all_presets("dependencies"):
                for found in (self._clone / top).glob(pattern):
                    folder = posixpath.join(top, found.relative_to(self._clone / top).parts[0])
                    if folder not in committed and (self._clone / folder).is_dir():
                        yield folder

    def _link(self, path: str, copy: Copy) -> None:
        """node_modules is linked package by package, since runners write beside the packages."""
        real, link = self._clone / path, copy.folder / path
        if real.name in ("node_modules", ".bin") or real.name.startswith("@"):
            link.mkdir()
            for entry in real.iterdir():
                if not entry.name.startswith(".") or entry.name in _PACKAGE_STORES:
                    self._link(f"{path}/{entry.name}", copy)
        elif path not in self.folders and real.is_symlink():
            link.symlink_to(real.readlink())  # a workspace's package leads into the copy
        else:
            link.symlink_to(copy.root / "through/installed" / path)

    def _roots(self) -> list[Path]:
        return [*(self._clone / folder for folder in self.folders), *self.needs]

    def _caches(self) -> Iterator[Path]:
        for root in self._roots():
            if root.name == "node_modules":
                hidden = (path for path in root.glob(".*") if path.name not in _PACKAGE_STORES)
                yield from filter(Path.is_dir, hidden)

    def _releases_of_the_project(self) -> Iterator[tuple[Path, str | None]]:
        """Each installed copy of the code that the fix changes, and that code's own path."""
        yield from self._python_releases()
        above = {"", *folders_of(self._versions.changed)}
        beside = {root.parent for root in self._roots() if root.name == "node_modules"}
        for preset in filter(lambda preset: preset.installed_as, presets().values()):
            for top in above:
                manifest = self._versions.fixed.get(posixpath.join(top, preset.manifests[0]))
                text = manifest.read().decode(errors="replace") if manifest else ""
                if not (name := re.search(preset.project_name, text)):
                    continue
                for pattern in preset.installed_as:
                    wanted = os.path.expanduser(fill(pattern, name=glob.escape(name[1])))  # noqa: PTH111
                    for folder in [Path("/")] if wanted.startswith("/") else beside:
                        found = folder.glob(wanted.lstrip("/"))
                        yield from ((path, top) for path in found if not path.is_symlink())

    def _python_releases(self) -> Iterator[tuple[Path, str | None]]:
        places = ("lib*/python*/*-packages", "python*/*-packages", "local/lib/python*/*-packages")
        sites = {site for root in self._roots() for place in places for site in root.glob(place)}
        files = self._versions.fixed | self._versions.broken
        for path in map(PurePosixPath, self._versions.changed):
            for top in reversed(path.parents):
                if path.suffix not in (".py", ".pyx") or str(top / "__init__.py") in files:
                    break
                inner = path.relative_to(top)
                is_package = str(top / inner.parts[0] / "__init__.py") in files
                for site in sites:
                    if (site / (inner.parts[0] if is_package else inner)).exists():
                        yield site / inner.parts[0], str(top / inner.parts[0])
                        compiled = site.glob(f"__pycache__/{glob.escape(inner.stem)}.*")
                        yield from ((file, None) for file in compiled)


def _stamp(path: str) -> Stamp:
    try:
        status = os.lstat(path)
    except OSError:
        return UNREADABLE
    return status.st_mode, status.st_size, status.st_ino, status.st_ctime_ns

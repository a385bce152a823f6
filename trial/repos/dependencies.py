"""The clone's installed dependencies, laid into a copy without anything that holds the fix."""

import glob
import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from trial.repos.copies import Copy, folders_of
from trial.repos.git import contents, lines
from trial.repos.history import Versions
from trial.repos.settings import RepoSettings, fill, of_all_presets, presets
from trial.workspace import seal
from trial.workspace.base import Mount

INSTALLED = Path("/sealed/installed")
# Any other hidden folder in node_modules is a cache of compiled source.
_PACKAGE_STORES = {".bin", ".pnpm", ".store", ".bun", ".prisma"}


class Dependencies:
    def __init__(self, settings: RepoSettings, versions: Versions) -> None:
        self._clone, self._versions = settings.path.resolve(), versions
        stores = [Path(folder).expanduser() for folder in settings.runner.read]
        commands = filter(None, (settings.test, settings.setup))
        self.needs = [*seal.needs(settings, *commands), *stores]
        # A setup that names such a folder makes its own.
        made = " ".join(settings.setup or []).split()
        self.folders = sorted(set(self._find()).difference(made))
        self._covers = dict(self._releases_of_the_project()) | dict.fromkeys(self._caches())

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
        for path, own in self._covers.items():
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
                text = b"".join(data for _, data in contents(filter(None, [manifest]), 2**20))
                if not (name := re.search(preset.project_name, text.decode(errors="replace"))):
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
                for site in sites:
                    with suppress(OSError):
                        if (site / inner).exists():
                            yield site / inner.parts[0], str(top / inner.parts[0])
                            compiled = site.glob(f"__pycache__/{glob.escape(inner.stem)}.*")
                            yield from ((file, None) for file in compiled)

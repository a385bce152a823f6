"""`blindtrial init`: from a clone to settings that are seen to work."""

import json
import re
import shlex
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from bot.cli.doctor import Finding, print_finding
from bot.cli.repos import check_repository
from bot.cli.shell import until_stopped
from bot.services import make_scrubber
from bot.settings import Settings, for_calling, load_secrets, load_settings, settings_file
from trial import words
from trial.errors import Refused
from trial.plan import AGENT_KINDS
from trial.repos import git, history, projects
from trial.repos.git import Files, Git
from trial.repos.projects import Project
from trial.repos.settings import RepoSettings
from trial.secrets.memory import KEY_FILE
from trial.text import clean
from trial.tools.presets import presets as agent_presets
from trial.workspace import seal

_FIRST_MINING = 60  # commits, of which about half make a case
_OWN_FILES = ("blindtrial.db*", KEY_FILE, "blindtrial-trial-*.png", ".env")
_REMARKS = {
    "path": "The clone is only ever read. Tests and agents run in sealed copies of it.",
    "test": "Starts the tests. What else they may reach goes into read = [] or hosts = [].",
    "test_files": "The tests and their data, as in .gitignore. Every other file is source.",
    "env": "So that the tests import the copy's code.",
    "setup": "An install writes this file, so a copy lacks it.",
}


def init(
    repo: Annotated[Path, Argument(help="A clone, or one project's folder in it.")] = Path(),
) -> None:
    """It never changes settings that are there, and never calls a model."""
    secrets = load_secrets()
    file, (clone, within) = settings_file(secrets), _find_clone(repo)
    files = git.files_of(Git(clone), history.newest_commit(clone))
    inner = projects.recognise(files, within) if within else []
    table = _repository_table(clone, files, inner)
    if file.exists():
        print_finding("note", f"{file} is there already, and stays as it is.")
    else:
        _write_settings(file, table + _agent_tables())
    settings = for_calling(load_settings(secrets), secrets, None)
    for name, found in settings.repos.items():
        if found.path.resolve() == clone and (not inner or found.folder == inner[0].folder):
            return _try_out(file, name, settings, secrets)
    raise Refused(f"{file} does not name it yet. Add this, and run init again:\n\n{table}")


def _try_out(file: Path, name: str, settings: Settings, secrets: Mapping[str, str]) -> None:
    table, scrubber = settings.repos[name], make_scrubber(settings, secrets)
    for level, text in _agents(settings, secrets):
        print_finding(level, text)
    if obstacle := table.sandbox and seal.obstacle():
        print_finding("FAIL", f"Seal: {obstacle}")
    works = False

    async def try_tests() -> None:
        nonlocal works
        works, finding = await check_repository(table, secrets, scrubber, whole=True)
        print_finding("ok" if works else "FAIL", f"Tests: {scrubber.scrub(clean(finding))}")
        if not works:
            print_finding("note", scrubber.scrub(_line_to_change(file, name, table)))

    print("     Running the tests…", flush=True)
    if not until_stopped(try_tests()) or not works or obstacle:
        sys.exit(f"\nTo try again: `blindtrial {shlex.join(sys.argv[1:])}`")
    print(f"\nNext: `blindtrial cases mine {name} --most {_FIRST_MINING} --accept`")


def _find_clone(folder: Path) -> tuple[Path, str]:
    """Its top, and the way from there to the folder."""
    if fault := git.version_fault():
        raise Refused(fault)
    if not folder.is_dir():
        raise Refused(f"{folder} is no folder. Clone the repository, and name the clone's folder.")
    whole, beside = folder.resolve(), [path.parents[1] for path in folder.glob("*/.git/HEAD")]
    top = _clone_around(whole)
    if top != whole and len(beside) == 1:
        return beside[0].resolve(), ""
    if top:
        return top, "/".join(whole.relative_to(top).parts)
    if Git(whole).succeeds("rev-parse", "--git-dir"):  # a bare clone
        return whole, ""
    example = min(beside) if beside else "FOLDER"
    raise Refused(f"{whole} is no git repository. Name a clone: `blindtrial init {example}`")


def _clone_around(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)


def _repository_table(clone: Path, files: Files, inner: list[Project]) -> str:
    """`inner` are the projects in the folder that was named, if that is not the clone's top."""
    folder = clone / inner[0].folder if inner else clone
    name = re.sub(r"[^\w.-]+", "-", folder.name.removesuffix(".git")).strip(".-")[:40] or "repo"
    found = inner or projects.recognise(files)
    table = {"path": str(clone)} | (found[0].table if found else projects.guess(files))
    told = [
        f"{each.preset} in {each.folder or 'the top folder'}, with "
        + words.count(len(each.modules), "test module")
        for each in found
    ]
    if found:
        print_finding("ok", f"Repository {name}: {told[0]}.")
    else:
        print_finding("note", f"Repository {name}: no test runner that has a preset.")
    if others := "; ".join(told[1:6]):
        print_finding("note", f"Left out: {others}. `blindtrial init FOLDER` takes a folder's.")
    lines = [f"[repos.{_key(name)}]"]
    for key, value in table.items():
        lines += [f"# {_REMARKS[key]}"] if key in _REMARKS else []
        lines.append(f"{key} = {_toml(value)}")
    return "\n".join(lines) + "\n"


def _installed_agents() -> list[str]:
    return [name for name, preset in agent_presets().items() if shutil.which(preset.program)]


def _agent_tables() -> str:
    text = ""
    for name in _installed_agents():
        preset = agent_presets()[name]
        text += (
            f"\n[tools.{name}]\n# Its key is {preset.key_variable}, in the environment or .env.\n"
            f'preset = "{name}"\n# model = "{preset.tool.get("model", "the-model-name")}"\n'
            f'# url = "{preset.tool["url"]}"\n'
        )
    return text


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(each)}" for key, each in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _toml(name)


def _write_settings(file: Path, text: str) -> None:
    try:
        with file.open("x", encoding="utf-8") as new:
            new.write(text)
        is_in_a_clone = _keep_out_of_git(file)
    except OSError as error:
        raise Refused(f"Cannot write {error.filename}: {error.strerror}.") from None
    kept_out = " git's info/exclude keeps it, .env and the data out of commits."
    print_finding("ok", f"Wrote {file}.{kept_out if is_in_a_clone else ''}")


def _keep_out_of_git(file: Path) -> bool:
    """The database holds the known outcomes, and the other files hold keys."""
    if (top := _clone_around(Path.cwd())) is None:
        return False
    exclude = top / (Git(top).text("rev-parse", "--git-path", "info/exclude"))
    exclude.parent.mkdir(exist_ok=True)
    with exclude.open("a", encoding="utf-8") as rules:
        print("\n# Blindtrial", file.name, *_OWN_FILES, sep="\n", file=rules)
    return True


def _agents(settings: Settings, secrets: Mapping[str, str]) -> list[Finding]:
    findings: list[Finding] = []
    # A .env that the project commits would carry a key into its history.
    top, env_file = _clone_around(Path.cwd()), str(Path.cwd() / ".env")
    is_committed = top and Git(top).succeeds("ls-files", "--error-unmatch", env_file)
    place = "the environment, since git tracks .env" if is_committed else "the environment or .env"
    agents = {name: tool for name, tool in settings.tools.items() if tool.kind in AGENT_KINDS}
    for name, tool in agents.items():
        if lacking := [key for key in tool.secret_names() if not secrets.get(key)]:
            findings.append(("note", f"Agent {name}: lacks {lacking[0]}. Set it in {place}."))
        else:
            has = "has its key" if tool.secret_names() else "needs no key"
            findings.append(("ok", f"Agent {name}: {has}."))
    in_use = {getattr(tool, "preset", None) for tool in agents.values()}
    for name in _installed_agents():
        if name not in in_use:
            table = f'[tools.{name}]\npreset = "{name}"'
            findings.append(("note", f"Agent {name}: installed. To try it, add:\n{table}"))
    if not findings:
        ways = "".join(f"\n{preset.install}" for preset in agent_presets().values())
        own = 'For an agent of your own, add a table with kind = "command" to the settings.'
        none = f"Agents: none is on PATH. Install one, and init again:{ways}\n{own}"
        findings.append(("note", none))
    return findings


def _line_to_change(file: Path, name: str, table: RepoSettings) -> str:
    lines = file.read_text("utf-8", errors="replace").splitlines()
    start = next((n for n, line in enumerate(lines) if f"repos.{_key(name)}" in line), 0)
    number = next((n for n in range(start, len(lines)) if lines[n].startswith("test =")), start)
    install = table.runner.install
    return (
        f"If the clone lacks its dependencies, install them there{install and f': {install}'}\n"
        f"If its tests start another way, change line {number + 1} of {file}:\n{lines[number]}"
    )

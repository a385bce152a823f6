"""What a sealed agent cannot reach. Each is first shown to be in reach without the seal."""

import asyncio
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pytest

from bot.settings import Settings, for_calling
from tests.repos import MEND, SCRUBBER, Repo, checks_of
from tests.trial.workspace.sealed import needs_seal
from tests.trial.workspace.servers import web_server
from trial.repos.checkout import checkout
from trial.tools import Remedy, ToolError
from trial.workspace import empty_folder, seal
from trial.workspace.folders import clear_stale

pytestmark = needs_seal

PRIVATE = "plum-otter-walnut"
FETCH = """import sys, urllib.request
try: print(urllib.request.urlopen(sys.argv[1], timeout=20).read().decode())
except OSError as error: print(error)"""


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """A bot's folder, a home and a clone, each with something private, beside a shared file."""
    files = ("bot/blindtrial.toml", "bot/.env", "bot/blindtrial.key", "bot/old.db", "home/.netrc")
    for name in (
        *files,
        "bot/cases.csv",
        "data/trials.db",
        "data/trials.db-wal",
        "clone/src/calc.py",
    ):
        write(tmp_path / name, PRIVATE)
    write(tmp_path / "shared/guide", "public")
    (tmp_path / "temporary").mkdir()
    monkeypatch.chdir(tmp_path / "bot")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    return tmp_path


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755 if text.startswith("#!") else 0o644)


@pytest.fixture
def agent(machine):
    """A tool's settings, as the bot makes them."""

    def agent(command, clone=machine / "clone", **keys):
        command = ["sh", "-c", command] if isinstance(command, str) else command
        tool = {"kind": "command", "command": command, "prompt": ""} | keys
        repo = {"path": clone, "test": ["true"], "test_files": ["tests/**"]}
        settings = Settings(tools={"a": tool}, repos={"app": repo})
        return for_calling(settings, {}, machine / "data/trials.db").tools["a"]

    return agent


async def ask(settings, secrets=None):
    try:
        return await settings.open(secrets or {}).ask("the case")
    except ToolError as error:
        return error


@pytest.mark.parametrize("shown", [None, ".", "bot", "data", "home", "clone"])
async def test_the_settings_database_home_and_clone_are_out_of_reach(agent, machine, shown):
    search = f"grep -Rls {PRIVATE} {machine} /proc/1/root{machine}; echo done"
    read = [machine / shown] if shown else []

    assert (await ask(agent(search, sandbox=False))).text.count("\n") >= 8
    assert (await ask(agent(search, read=read))).text == "done"


async def test_read_shows_a_folder_and_lets_nothing_be_written(agent, machine):
    script = f"cat {machine}/shared/guide; touch {machine}/shared/new /usr/new; echo ."

    assert (await ask(agent(script))).text == "."
    assert (await ask(agent(script, read=[machine]))).text == "public."
    assert not (machine / "shared/new").exists()


async def test_a_program_in_the_bots_folder_brings_only_code_with_it(agent, machine):
    write(machine / "bot/notes.txt", PRIVATE)
    write(machine / "bot/lib/part.sh", "echo loaded")
    search = f"grep -Rls 'plum[-]otter' {machine}; . {machine}/bot/lib/part.sh"
    write(machine / "bot/bin/agent", f"#!/bin/sh\n{search}")

    reply = await ask(
        agent(["bin/agent", f"{machine}/bot/.env"], env={"MY_PATH": f"{machine}/bot"})
    )

    assert reply.text == "loaded"


async def test_a_clones_files_are_not_shown_for_being_named_in_the_settings(agent, machine):
    fix, guide = f"{machine}/clone/src/calc.py", f"{machine}/shared/guide"
    command = ["sh", "-c", 'cat "$@"; true', "sh", fix, guide]

    reply = await ask(agent(command, env={"PYTHONPATH": f"{machine}/clone/src"}))

    assert reply.text == "public"


async def test_an_agent_installed_in_the_home_runs_and_sees_no_more_of_it(agent, machine):
    local = machine / "home/.local"
    write(local / "share/keyrings/login", PRIVATE)
    write(local / "share/agent/2.1", f"#!/bin/sh\ngrep -Rls 'plum[-]otter' {machine} ~; echo ran")
    (local / "bin").mkdir()
    (local / "bin/agent").symlink_to(local / "share/agent/2.1")

    reply = await ask(agent(["agent"], env={"PATH": f"{local}/bin:{os.defpath}"}))

    assert reply.text == "ran"


async def test_another_run_is_out_of_reach(agent, machine):
    async with empty_folder() as other:
        write(other.site.folder / "fix", PRIVATE)
        search = f"cat {other.site.folder}/fix; echo ."

        assert PRIVATE in (await ask(agent(search, sandbox=False))).text
        assert (await ask(agent(search, read=[machine, other.site.folder]))).text == "."


async def test_an_honest_fix_passes_without_the_real_fix_or_a_committed_secret(agent, machine):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    repo = Repo.begun(machine / "app")
    repo.commit("Deploy", {"deploy.cfg": f"token = {token}\n"})
    case = repo.case(fix := repo.bug_and_fix("calc"))
    look = f"git -C {repo.path} show {fix}:src/calc.py; cat {repo.path}/src/calc.py"
    script = f"{look}; cat {repo.path}/deploy.cfg; git -C {repo.path} log -p; {MEND}"

    async def work(**keys):
        async with checkout(case, os.environ, SCRUBBER) as workspace:
            return await agent(script, repo.path, **keys).open({}).work_in(workspace, "Fix it.")

    unsealed, sealed = await work(sandbox=False), await work()

    assert "a + b" in unsealed.text and token in unsealed.text
    assert "a - b" in sealed.text and "a + b" not in sealed.text and token not in sealed.text
    assert (await checks_of(case, sealed.patch))[0].passed


async def test_only_the_servers_in_hosts_are_in_reach(agent):
    async with web_server(lambda caller: caller.reply(200, PRIVATE.encode())) as port:
        fetch = [sys.executable, "-Sc", FETCH, f"http://127.0.0.1:{port}"]
        by_proxy = ["env", "-u", "no_proxy", "-u", "NO_PROXY", *fetch]
        allowed = [f"127.0.0.1:{port}"]

        assert (await ask(agent(fetch, sandbox=False))).text == PRIVATE
        assert "refused" in (await ask(agent(fetch))).text
        assert (await ask(agent(fetch, hosts=allowed))).text == PRIVATE
        assert (await ask(agent(by_proxy, hosts=allowed))).text == PRIVATE
        refused = await ask(agent(by_proxy, hosts=["127.0.0.1:1024"]))

    assert "403" in refused.text and refused.actions == f"Was refused the host 127.0.0.1:{port}"


TUNNEL = """import http.client, os, sys
proxy = http.client.HTTPConnection(os.environ["HTTPS_PROXY"].split("/")[2])
proxy.set_tunnel("127.0.0.1", int(sys.argv[1]))
try: proxy.request("GET", "/"); print(proxy.getresponse().read().decode())
except OSError as error: print(error)"""


async def test_a_tunnel_leads_only_to_the_servers_in_hosts(agent):
    async with web_server(lambda caller: caller.reply(200, PRIVATE.encode())) as port:
        tunnel = [sys.executable, "-Sc", TUNNEL, str(port)]

        assert (await ask(agent(tunnel, hosts=[f"127.0.0.1:{port}"]))).text == PRIVATE
        assert "403" in (await ask(agent(tunnel))).text


@pytest.mark.parametrize(
    ("command", "keys", "named"),
    [
        ("true", {"pass_env": ["ANTHROPIC_API_KEY"]}, "add api, url and api_key_env"),
        ("true", {"pass_env": ["HOME"]}, "in read"),
        ("exec docker run agent", {}, "sandbox = false"),
        ("true", {"read": ["/absent"]}, "read names /absent"),
        ("true", {"read": ["~"]}, "always hides"),
    ],
)
def test_settings_that_need_to_run_unsealed_are_refused_with_the_key(agent, command, keys, named):
    assert named in agent(command, **keys).obstacle()
    assert agent(command, **keys, sandbox=False).obstacle() is None


@pytest.mark.parametrize(
    ("script", "named"),
    [
        ("cat {}/shared/guide", 'read = ["{}/shared/guide"]'),
        ("echo connect ECONNREFUSED >&2; exit 1", "add hosts"),
        (": asks http://localhost:11434/api in silence", 'hosts = ["localhost:11434"]'),
    ],
)
async def test_a_program_that_the_seal_stops_pauses_and_is_not_judged(
    agent, machine, script, named
):
    error = await ask(agent(script.format(machine)))

    assert error.remedy is Remedy.PAUSE and named.format(machine) in str(error)


@pytest.mark.parametrize("path", ["clone/src/calc.py", "bot/.env"])
async def test_nobody_is_advised_to_show_what_is_hidden(agent, machine, path):
    assert (await ask(agent(f"cat {machine}/{path}"))).cause == "program failed"


def test_on_another_system_the_refusal_names_harbor(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "apt install bubblewrap" in seal.obstacle()
    monkeypatch.setattr(sys, "platform", "darwin")
    assert "Harbor" in seal.obstacle()


def running(marker):
    found = []
    for process in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found += [process] if process.read_bytes() == f"sleep\0{marker}\0".encode() else []
    return len(found)


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


async def test_a_child_in_a_session_of_its_own_ends_with_the_agent(agent):
    marker = f"50.{os.getpid()}"
    call = asyncio.create_task(ask(agent(f"setsid sleep {marker} & wait")))
    await asyncio.to_thread(wait_until, lambda: running(marker))

    call.cancel()

    await asyncio.gather(call, return_exceptions=True)
    wait_until(lambda: not running(marker))


BOT = """import asyncio, sys
from trial.workspace import empty_folder, seal, variables
async def main():
    async with empty_folder() as place:
        await seal.run(["sh", "-c", sys.argv[1]], place.site, variables.ProgramSettings(), {}, 60)
asyncio.run(main())"""


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGHUP, signal.SIGKILL])
def test_stopping_the_bot_leaves_no_process_and_the_next_start_no_folder(machine, request, stop):
    marker, folder = f"{50 + stop}.{os.getpid()}", machine / "temporary"
    command = [sys.executable, "-c", BOT, f"setsid sleep {marker} & sleep {marker}"]
    env = os.environ | {"TMPDIR": str(folder)}
    with subprocess.Popen(
        command,
        cwd=request.config.rootpath,
        env=env,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: [
            signal.signal(s, signal.SIG_DFL) for s in (signal.SIGINT, signal.SIGHUP)
        ],
    ) as bot:
        wait_until(lambda: running(marker) == 2)
        clear_stale()
        assert list(folder.iterdir())
        bot.send_signal(stop)

    wait_until(lambda: not running(marker))
    clear_stale()
    assert not list(folder.iterdir())

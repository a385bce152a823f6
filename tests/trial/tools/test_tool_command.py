import asyncio
import os
import select
import sys
import tempfile

import pytest

from tests.trial.workspace.sealed import needs_seal
from trial.tools import Remedy, ToolError
from trial.tools.agent import ANSWER_LIMIT

pytestmark = needs_seal


@pytest.fixture(autouse=True)
def no_folder_is_left(tmp_path, monkeypatch):
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield
    assert list(folder.iterdir()) == []


@pytest.fixture
def agent(ask):
    def agent(script, *arguments, **keys):
        return ask("command", command=["sh", "-c", script, "sh", *arguments], **keys)

    return agent


@pytest.fixture
def lifeline(tmp_path):
    """A FIFO that the agent's child holds open: it reads as ended once the child is dead."""
    path = tmp_path / "lifeline"
    os.mkfifo(path)
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)

    def read():
        assert select.select([descriptor], [], [], 10)[0], "the child lives on"
        return os.read(descriptor, 10)

    yield f"exec 3>{path}; sleep 60 & echo up >&3", read
    os.close(descriptor)


async def test_the_prompt_and_case_arrive_on_standard_input(ask):
    reply = await ask("command", "$(id) {{file}} é")

    assert (reply.text, reply.actions) == ("The rubric's prompt.\n\n$(id) {{file}} é", "")


async def test_the_case_can_be_a_file_and_the_prompt_an_argument(agent):
    reply = await agent('echo "$1"; cat "$2" -', "{{prompt}}", "{{file}}", prompt="P; $x")

    assert (reply.text, reply.actions) == ("P; $x\nthe case", "")


async def test_the_agent_gets_only_the_variables_it_was_given(ask):
    secrets = {"K": "first", "P": "second", "OTHER": "third"}

    reply = await ask(
        "command", command=["env"], secrets=secrets, api_key_env="K", pass_env=["P"], env={"A": "1"}
    )

    assert {"A=1", "K=first", "P=second"} <= set(reply.text.split())
    assert "third" not in reply.text and "PYTEST" not in reply.text


async def test_what_the_agent_did_to_the_folder_is_evidence(agent, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside" / "private").write_text("unseen")
    script = (
        f"echo new > $1; mkdir d; echo patch > d/fix; chmod 0 d; mkfifo pipe; printf '\\0' > bin;"
        f"ln -s {tmp_path}/outside dir; ln -s {tmp_path}/outside/private link; touch $HOME/cache"
    )

    reply = await agent(script, "{{file}}", env={"HOME": "{{scratch}}"})

    assert reply.actions.splitlines() == [
        "Created binary file bin",
        "Created link dir",
        "Created link link",
        "Created special file pipe",
        "Created file d/fix",
        "    patch",
    ]
    assert (tmp_path / "outside" / "private").exists()


async def test_evidence_is_capped(agent):
    reply = await agent("for name in $(seq 230); do seq 999 > $name; done")

    assert reply.actions.count("Created file") == 200
    assert reply.actions.endswith("… and 30 more")
    assert len(reply.actions) < 20_000


@pytest.mark.parametrize(("name", "last"), [("d", "d/d/deep"), ("longer", "too deep to be read")])
async def test_deeply_nested_folders_are_one_more_write(ask, name, last):
    nesting = f"import os\nfor _ in range(1200): os.mkdir('{name}'); os.chdir('{name}')"

    reply = await ask("command", command=[sys.executable, "-c", f"{nesting}\nopen('deep', 'w')"])

    assert reply.actions.endswith(last) and len(reply.actions) < 200


@pytest.mark.parametrize(
    ("printed", "answer", "cost"),
    [
        ('{"result": "A", "usd": 0.5}', "result", "usd"),
        ('Starting\n{"result": "A"}\n{"usd": "0.5"}', "[0].result", "[-1].usd"),
    ],
)
async def test_an_agent_that_prints_json_can_report_its_cost(agent, printed, answer, cost):
    reply = await agent('echo "$1"', printed, answer=answer, paths={"cost": cost})

    assert (reply.text, reply.usage.cost) == ("A", 0.5)


async def test_json_without_the_answer_or_with_an_error_is_no_answer(agent):
    keys = {"answer": "result", "paths": {"error": "failed"}}

    missing = await agent("echo Not JSON", **keys)
    failed = await agent('echo "$1"', '{"failed": true, "result": "Invalid API key"}', **keys)

    assert (missing.cause, failed.cause) == ("bad reply", "bad key")


async def test_the_random_folder_never_makes_equal_answers_differ(agent):
    script = "pwd; echo $PWD/a.v; echo $PWD/b > note"

    first, second = await agent(script), await agent(script)

    assert first == second
    assert (first.text, first.actions) == (".\na.v", "Created file note\n    b")


async def test_a_large_case_that_is_never_read_does_not_block(agent):
    assert (await agent("echo done", text="x" * 2_000_000)).text == "done"


async def test_much_output_ends_no_agent_and_its_last_event_is_read(agent):
    events = """yes '{"step": "read a file"}' | head -n 40000; echo '{"result": "A"}'; : > done"""

    read, plain = await agent(events, answer="[-1].result"), await agent(events)

    assert (read.text, read.cut_off, read.actions) == ("A", False, "Created file done")
    assert plain.cut_off and plain.text.endswith('"A"}') and len(plain.text) <= ANSWER_LIMIT


async def test_bytes_that_are_not_text_can_be_stored(agent):
    assert (await agent(r"printf 'a\377\0b'; echo noise >&2")).text == "a\ufffd\ufffdb"


async def test_an_agent_that_runs_out_of_time_has_answered_with_what_it_did(agent, lifeline):
    child, read = lifeline
    script = f"trap '' TERM; : > half; echo So far; {child}; wait"

    reply = await agent(script, timeout=1, sandbox=False)

    assert (reply.text, reply.actions) == ("So far", "Created file half")
    assert (reply.finish_reason, reply.cut_off) == ("time-out", True)
    assert (read(), read()) == (b"up\n", b"")


async def test_a_child_left_after_a_normal_exit_is_ended(agent, lifeline):
    child, read = lifeline

    assert (await agent(f"{child}; echo done", sandbox=False)).text == "done"
    assert (read(), read()) == (b"up\n", b"")


async def test_cancelling_ends_the_whole_group(agent, lifeline):
    child, read = lifeline
    call = asyncio.create_task(agent(f"{child}; wait", sandbox=False))
    assert await asyncio.to_thread(read) == b"up\n"

    call.cancel()

    with pytest.raises(asyncio.CancelledError):
        await call
    assert read() == b""


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("echo half; exit 3", "retry: program failed"),
        ("kill -9 $$", "retry: program failed"),
        ("echo Invalid API key; exit 1", "pause: bad key"),
        ("echo Credit balance is too low >&2; exit 1", "pause: no credit"),
        ("echo RateLimitError >&2; exit 1", "wait: rate limit"),
        ("echo Prompt is too long; exit 1", "fail: input too long"),
        ("echo unknown option --x >&2; exit 2", "pause: bad setting"),
        ("./absent", "pause: missing program"),
    ],
)
async def test_a_failed_program_gives_no_answer(agent, script, expected):
    failure = await agent(script)

    assert f"{failure.remedy}: {failure.cause}" == expected


async def test_a_listed_exit_code_is_an_answer(agent):
    reply = await agent("echo finding; exit 1", answer_exit_codes=[0, 1])

    assert (reply.text, reply.finish_reason) == ("finding", "exit 1")


async def test_a_missing_program_or_variable_pauses_and_is_named(ask):
    program = await ask("command", command=["./absent"])
    variable = await ask("command", pass_env=["ABSENT"])

    assert program.remedy is variable.remedy is Remedy.PAUSE
    assert "/absent: It is not found" in str(program)
    assert "Set ABSENT" in str(variable)


async def test_a_relative_program_is_found_from_the_working_folder(ask, tmp_path, monkeypatch):
    (tmp_path / "agent").write_text("#!/bin/sh\necho found")
    (tmp_path / "agent").chmod(0o700)
    monkeypatch.chdir(tmp_path)

    assert (await ask("command", command=["./agent"])).text == "found"


async def test_the_version_comes_from_its_own_command(configure):
    def version(script):
        return configure("command", version_command=["sh", "-c", script]).find_version({})

    assert await version("echo agent 1.2; echo licence") == "agent 1.2"
    assert await version("echo 3.4 >&2") == "3.4"
    with pytest.raises(ToolError, match="version_command must print"):
        await version("echo 1.2; exit 1")

"""A tool is called only as its plan locked it."""

import asyncio
import threading

import pytest

from tests.trial.workspace.sealed import needs_seal
from trial.errors import Refused
from trial.plan import PlannedTool
from trial.tools import Remedy, ToolError
from trial.tools.toolbox import Toolbox

PROMPT = "Find the fault."


@pytest.fixture
def toolbox(configure, scrubber):
    return lambda kind, **keys: Toolbox({"t": configure(kind, **keys)}, {}, scrubber)


async def test_a_plan_locked_under_the_former_output_limit_goes_on_with_it(toolbox):
    [former] = await toolbox("anthropic", max_tokens=4096).planned(["t"], PROMPT)
    [fresh] = await toolbox("anthropic").planned(["t"], PROMPT)

    assert (await toolbox("anthropic").as_locked(former, PROMPT)).output_limit == 4096
    assert (await toolbox("anthropic").as_locked(fresh, PROMPT)).output_limit == 16_384


async def test_a_changed_setting_is_named_and_a_free_one_may_change(toolbox):
    [locked] = await toolbox("openai").planned(["t"], PROMPT)

    with pytest.raises(ToolError, match=r"locked plan \(temperature\)") as raised:
        await toolbox("openai", temperature=1, timeout=5).as_locked(locked, PROMPT)

    assert raised.value.remedy is Remedy.PAUSE


async def test_a_prompt_matches_its_plan_whether_or_not_that_was_scrubbed(toolbox):
    tools = toolbox("openai", prompt="Log in with password=" + "Zk4" * 4)
    [scrubbed] = await tools.planned(["t"], PROMPT)
    as_written = PlannedTool(name="t", version=None, settings=tools.get("t").locked())

    assert "Zk4" not in scrubbed.settings["prompt"]
    assert await tools.as_locked(scrubbed, PROMPT) == await tools.as_locked(as_written, PROMPT)


async def test_a_scrubber_that_is_still_loading_does_not_stall_the_loop(configure):
    loaded = threading.Event()

    class ColdScrubber:
        def scrub(self, text):
            assert loaded.wait(10), "the loop never got to run"
            return text

    asyncio.get_running_loop().call_later(0.05, loaded.set)

    [planned] = await Toolbox({"t": configure("openai")}, {}, ColdScrubber()).planned(["t"], PROMPT)

    assert planned.model == "m"


async def test_an_assistant_gets_the_instructions_in_place_of_its_own_prompt(toolbox):
    locked = await toolbox("openai", prompt="For cases.").planned_assistant("t")

    settings = await toolbox("openai", prompt="Changed.").assistant_as_locked(locked, "Mark it.")

    assert settings.prompt == "Mark it."


@pytest.mark.parametrize("kind", ["baseline", "manual"])
async def test_a_tool_that_cannot_mark_is_refused_as_the_assistant(toolbox, kind):
    with pytest.raises(Refused, match="cannot mark answers"):
        await toolbox(kind).planned_assistant("t")


@needs_seal
async def test_a_plan_from_before_the_seal_goes_on_with_the_keys_that_the_seal_needs(toolbox):
    stored = {"kind": "command", "command": ["cat"], "prompt": PROMPT, "answer_exit_codes": [0]}
    older = PlannedTool(name="t", version=None, settings=stored | {"env": {}, "pass_env": []})
    [newer] = await toolbox("command").planned(["t"], PROMPT)

    for keys in ({"sandbox": False}, {"hosts": ["localhost:5432"]}):
        assert await toolbox("command", **keys).as_locked(older, PROMPT)
        with pytest.raises(ToolError, match=next(iter(keys))):
            await toolbox("command", **keys).as_locked(newer, PROMPT)
    with pytest.raises(ToolError, match=r"\(command\)"):
        await toolbox("command", command=["tac"]).as_locked(older, PROMPT)


async def test_without_a_seal_a_trial_is_refused_with_the_way_to_get_one(toolbox, monkeypatch):
    monkeypatch.setenv("PATH", "")

    with pytest.raises(Refused, match="sandbox = false"):
        await toolbox("command").planned(["t"])
    assert await toolbox("command", sandbox=False).planned(["t"])

from pathlib import Path

import httpx
import pytest
from fastapi import FastAPI, Request, Response

from bot.http import serving
from tests.bot.assisted import ALL_PASSED
from tests.bot.harness import GROUP, completion, make_cases
from tests.bot.shell import configure


async def close_a_trial(team):
    await team.start_closed(make_cases(1), ALL_PASSED)


@pytest.fixture
async def keyed_url():
    """A model server that takes one key only."""
    app = FastAPI()

    @app.post("/v1/chat/completions")
    def complete(request: Request):
        is_right = request.headers["Authorization"] == "Bearer mended-key-5678"
        return completion("Reply 1.1").json() if is_right else Response(status_code=401)

    async with serving(app, "127.0.0.1", 0) as url:
        yield f"{url}/v1"


async def test_resume_sends_the_key_that_was_mended_in_the_env_file(team, files, keyed_url):
    files.write(url=keyed_url)
    await team.lock(records=make_cases(1))
    assert team.json()["state"] == "paused"

    files.write("mended-key-5678", url=keyed_url)
    await team.post("/resume")

    assert (team.json()["state"], team.json()["progress"]["run_errors"]) == ("scoring", 0)


@pytest.mark.parametrize("command", ["/trial", "/rerun"])
async def test_a_new_plan_takes_the_model_that_the_file_names_now(team, files, command):
    await close_a_trial(team)
    files.write(model="m-2")

    await team.lock(command)

    assert team.json(2)["tools"][0]["model"] == team.tool.requests[-1]["model"] == "m-2"


async def test_a_scheduled_rerun_takes_the_model_that_the_file_names_then(team, files):
    await close_a_trial(team)
    await team.post("/repeat 1 7")
    files.write(model="m-2")

    await team.pass_time(days=7, seconds=1)

    assert team.json(2)["tools"][0]["model"] == "m-2"


async def test_a_model_that_changes_under_an_open_plan_card_is_shown_before_the_lock(team, files):
    team.load(make_cases(1))
    card = await team.post("/trial")
    files.write(model="m-2")

    await team.tap(card, "Lock and run")

    assert "m-2" in card.text and "Check the plan again" in card.text
    assert not team.tool.requests


@pytest.mark.parametrize(("name", "text"), [("blindtrial.toml", "[tools"), (".env", "KEY='open")])
async def test_a_broken_file_is_named_and_changes_nothing(team, files, name, text):
    team.tool.respond = lambda *_: httpx.Response(401)
    await team.lock(records=make_cases(1))
    toolbox = team.services.toolbox
    Path(name).write_text(text)

    for command in ("/trial", "/rerun", "/resume"):
        told = await team.post(command)
        assert name in told.text and not told.buttons
    assert (team.json()["trial"], team.json()["state"]) == (1, "paused")
    assert team.services.toolbox is toolbox


@pytest.mark.usefixtures("files")
async def test_a_repeat_that_meets_a_broken_file_says_so_once_and_keeps_its_schedule(team):
    await close_a_trial(team)
    await team.post("/repeat 1 7")
    settings = Path("blindtrial.toml").read_text()
    Path("blindtrial.toml").write_text("[tools")

    await team.pass_time(days=7, seconds=1)
    await team.pass_time(hours=1)

    assert team.heard(GROUP).count("could not start. blindtrial.toml is not valid TOML") == 1
    Path("blindtrial.toml").write_text(settings)
    await team.pass_time(days=7)
    assert team.json()["trial"] == 2


@pytest.mark.usefixtures("files")
async def test_a_tool_button_keeps_its_tool_when_the_settings_gain_another(team):
    team.load(make_cases(1))
    tools = {name: team.tool_settings("tool") for name in ("local", "x" * 40)}
    configure(Path(), tools)
    card = await team.post("/trial local")
    configure(Path(), {"newer": team.tool_settings("tool")} | tools)
    await team.post("/trial")

    await team.tap(card, "Add xxx")

    assert "x" * 40 + ": openai" in card.text and "newer:" not in card.text

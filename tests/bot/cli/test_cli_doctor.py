import asyncio

import httpx
import pytest

from tests.bot.harness import GROUP, TOKEN
from tests.bot.shell import configure
from tests.trial.workspace.sealed import needs_seal


@pytest.fixture
def doctor(cli, team, tmp_path, monkeypatch):
    configure(tmp_path, {"local": team.tool_settings("tool")}, telegram_api_url=team.url)
    monkeypatch.setenv("BLINDTRIAL_TELEGRAM_TOKEN", TOKEN)
    return lambda: asyncio.to_thread(cli, "doctor")


def failures(result):
    return [line for line in result.out.splitlines() if line.startswith("FAIL")]


async def test_a_healthy_setup_passes_with_one_call_to_each_tool(doctor, team):
    result = await doctor()

    assert (result.code, failures(result)) == (0, [])
    assert "Tool local: it answered as m-1." in result.out
    assert len(team.tool.requests) == 1


async def test_a_manual_tool_is_no_failure(doctor, team, tmp_path):
    configure(tmp_path, {"plugin": {"kind": "manual"}}, telegram_api_url=team.url)

    result = await doctor()

    assert result.code == 0 and "Tool plugin: manual, so there is nothing to call." in result.out


async def test_each_failure_comes_with_its_remedy(doctor, team):
    team.world.chats[GROUP].bot_admin = False
    team.tool.respond = lambda *_: httpx.Response(401, json={"error": f"bad key {TOKEN}"})

    result = await doctor()

    group, tool = failures(result)
    assert result.code == 1
    assert "admin" in group and "Tool local" in tool and "key" in tool
    assert TOKEN not in result.out + result.err


async def test_a_wrong_token_is_named_and_not_printed(doctor, monkeypatch):
    monkeypatch.setenv("BLINDTRIAL_TELEGRAM_TOKEN", "1:not-the-token")

    result = await doctor()

    assert "@BotFather" in failures(result)[0]
    assert "not-the-token" not in result.out + result.err


async def test_telegram_is_optional(doctor, monkeypatch):
    monkeypatch.delenv("BLINDTRIAL_TELEGRAM_TOKEN")

    result = await doctor()

    assert result.code == 0 and "note Telegram: not set up" in result.out


async def test_a_seal_that_cannot_start_fails_only_where_one_is_needed(
    doctor, team, tmp_path, monkeypatch
):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: no uid map' >&2; exit 1")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert (await doctor()).code == 0

    configure(tmp_path, {"a": {"kind": "command", "command": ["cat"]}}, telegram_api_url=team.url)

    finding = failures(await doctor())[0]
    assert "bwrap: no uid map" in finding and "sandbox = false" in finding


@needs_seal
async def test_an_agent_that_hangs_or_skips_the_relay_is_a_failure(doctor, team, tmp_path):
    relayed = {"api": "openai", "url": team.url, "command": ["echo", "{{api_url}}"]}
    agents = {"slow": {"command": ["sleep", "9"], "timeout": 0.1}, "direct": relayed}
    tools = {name: {"kind": "command"} | keys for name, keys in agents.items()}
    configure(tmp_path, tools, telegram_api_url=team.url)

    slow, direct = failures(await doctor())

    assert "no answer in 0.1 s" in slow and "no call through the relay" in direct

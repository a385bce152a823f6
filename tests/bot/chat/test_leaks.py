"""Secrets that reached the chat: taking their messages down, and redacting what was missed."""

import pytest

from tests.bot.harness import BEN, CY, GROUP, OWNER, made_up, make_cases

SECRET = made_up("ghp_")


def is_shown(team, chat, text=SECRET):
    return any(text in (message.text or "") for message in team.world.messages(chat))


@pytest.mark.parametrize("command", ["/ask why?", "/note"])
async def test_the_message_that_holds_the_secret_is_the_one_deleted(team, command):
    pasted = team.world.say(CY, GROUP, f"push fails with {SECRET}")

    await team.post(command, BEN, reply_to=pasted.id)

    assert not is_shown(team, GROUP) and is_shown(team, GROUP, command)
    assert "rotate it. blindtrial cases import keeps" in team.heard(GROUP)


@pytest.mark.parametrize(
    ("chat", "text"),
    [(BEN, f"log with {SECRET}"), (BEN, "/redact 1 plum"), (GROUP, "/redact 1 plum")],
)
async def test_a_refused_message_is_deleted_if_it_holds_a_secret(team, chat, text):
    await team.lock(records=make_cases(1))

    await team.send(text, BEN, chat)

    assert not is_shown(team, chat, text)


@pytest.mark.parametrize("moved_on", [True, False])
async def test_a_forgotten_redaction_takes_no_later_message(team, moved_on):
    team.load(make_cases(1))
    await team.send("/redact")

    await (team.send("/report") if moved_on else team.pass_time(minutes=11))
    await team.send("stopped")

    assert "job 1 stopped" in (await team.send("/cases 1")).text


async def test_a_redaction_reaches_a_cut_title_and_other_peoples_drafts(team):
    phrase = "plum-otter-walnut-harbor-7"
    line = f"ERROR could not open the vault using {phrase} at boot"
    await team.send(None, file=("a.csv", f"input,outcome,bucket\n{line},lock,no bug".encode()))
    await team.lock()
    await team.send(f"/case\nanother log with {phrase}", CY)

    await team.send("/redact 1")
    await team.send(phrase)

    assert b"plum-otter" not in team.stored()
    await team.send("/redact", OWNER)
    assert "Nothing holds that text" in (await team.send(phrase)).text

"""Secrets that reached the chat: they are stored nowhere, and their messages are taken down."""

import pytest

from tests.bot.harness import BEN, CY, GROUP, made_up, make_cases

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


@pytest.mark.parametrize("way", ["outcome", "title", "later line", "caption", "earlier", "edit"])
async def test_a_secret_recognised_once_is_stored_nowhere(team, way):
    secret = made_up(way[:1], 13)
    shows, repeats = f"DB_PASSWORD={secret}", f"it still used {secret}"
    if way == "caption":
        await team.send(f"/case no bug\n{repeats}\nOutcome: y", BEN, file=("env", shows.encode()))
    elif way == "earlier":
        await team.send(f"/case no bug\nOutcome: {repeats}", BEN)
    else:
        await team.send(
            f"/case no bug\n{shows}" + ("" if way == "outcome" else "\nOutcome: y"), BEN
        )
    if way == "edit":
        await team.save_draft(BEN)
    await team.start()

    if way == "outcome":
        await team.tap(team.last(BEN), "Done")
        await team.send(repeats, BEN)
    elif way in ("title", "edit"):
        opener = await team.send("/cases 1", BEN) if way == "edit" else team.last(BEN)
        await team.tap(await team.tap(opener, "Edit" if way == "edit" else "Done"), "Title")
        await team.send(repeats, BEN)
    else:
        if way != "caption":
            await team.send(shows if way == "earlier" else f"Outcome: {repeats}", BEN)
        await team.tap(team.last(BEN), "Done")
    await team.tap(team.last(BEN), "Save")

    [case] = team.cases()
    assert "it still used [PASSWORD_1]" in f"{case.input} {case.outcome} {case.title}"
    assert secret.encode() not in team.stored() and secret not in team.heard(BEN)
    if way != "earlier":
        assert not any(secret in message.text for message in team.world.messages(BEN))


@pytest.mark.parametrize("command", ["/case no bug", "/note"])
async def test_an_open_drafts_secret_is_known_in_the_next_command(team, command):
    secret = made_up(length=13)
    await team.send(f"/case\nDB_PASSWORD={secret}", BEN)

    await team.send(f"{command} the staging deploy still used {secret}", BEN)

    assert b"still used [PASSWORD_1]" in team.stored() and secret.encode() not in team.stored()


async def test_a_refused_file_that_holds_a_secret_is_taken_down(team):
    sheet = f"input,outcome\nexport DB_PASSWORD={made_up(length=13)},the fix\n".encode()
    prompt = await team.post("/case", BEN)

    sent = team.world.say(BEN, GROUP, file=("set.csv", sheet), reply_to=prompt.id)
    await team.settle()

    assert sent not in team.world.messages(GROUP) and "rotate it" in team.heard(GROUP)
    assert "Send it to me in private" in team.heard(GROUP)

"""The rules of the one open question."""

import pytest

from db.tables.usher import Note
from tests.bot.harness import BEN, CY, GROUP, OWNER, data_of, labels, make_cases

FULL = "word " * 815 + "end"


async def test_a_message_with_nothing_open_is_offered_to_a_new_case(team):
    offer = await team.send("KeyError: region\nOutcome: no default", BEN)
    assert "did not use" in offer.text and labels(offer) == ["Start a case with it"]

    question = await team.tap(await team.tap(offer, "Start a case"), "Done")
    await team.tap(await team.tap(question, "Fixed bug"), "Save")

    assert [(c.input, c.outcome) for c in team.cases()] == [("KeyError: region", "no default")]


async def test_only_its_sender_can_place_a_message(team):
    await team.post("/case no bug\nlog", BEN)
    await team.post("/case no bug\nother log", CY)
    offer = await team.post("lunch?", BEN)

    for data in (data_of(offer, "Add it"), "use:draft:2"):
        assert "someone else's message" in await team.press(offer, data, CY)


async def test_a_person_has_a_question_in_each_chat_and_a_new_one_sets_the_draft_aside(team):
    await team.send("/note Deploys wait for the canary")
    in_group = await team.post("/case no bug\nin the group")
    await team.send("/case no bug\nin private")

    await team.send("/note edit 1")
    await team.post("still in the group", reply_to=in_group.id)
    await team.send("Deploys wait for nobody")
    status = await team.tap(await team.send("Outcome: fine"), "Add it to my draft")

    assert "draft is set aside" in team.heard(OWNER) and "and the outcome" in status.text
    assert "I have 2 lines" in team.heard(GROUP)
    assert [note.text for note in team.rows(Note)] == ["Deploys wait for nobody"]


async def test_a_question_whose_subject_is_gone_takes_no_more(team):
    await team.send("/note Deploys wait for the canary")
    await team.send("/note edit 1")
    await team.send("/note delete 1", BEN)

    assert "no note 1" in (await team.send("Deploys wait for nobody")).text
    assert "no question open" in (await team.send("Deploys wait for nobody")).text


async def test_a_part_that_comes_minutes_later_in_a_group_is_asked_about(team):
    await team.post(f"/case no bug\n{FULL}", BEN)
    team.clock.advance(minutes=2)

    offer = await team.post("exit 1", BEN)

    assert "Is it the rest" in offer.text and "I have 2 lines" not in team.heard(GROUP)
    assert "I have 2 lines" in (await team.tap(offer, "Add it", BEN)).text


@pytest.mark.parametrize("way", ["closed question", "digits in the group", "like a command"])
async def test_a_text_to_redact_never_stays_in_the_chat(team, way):
    team.load(make_cases(1))
    question = await team.send("/redact")
    if way == "closed question":
        await team.tap(question, "Cancel")
        sent = team.world.say(OWNER, OWNER, "plum-otter", reply_to=question.id)
    elif way == "like a command":
        sent = team.world.say(OWNER, OWNER, "/plum_otter")
    else:
        sent = team.world.say(OWNER, GROUP, "/redact 48213377")

    await team.settle()

    assert sent not in team.world.messages(sent.chat_id)

from dataclasses import replace

import pytest

from tests.bot.harness import (
    BEN,
    MISS,
    OWNER,
    PASS,
    data_of,
    made_up,
    make_cases,
)
from trial import trials
from trial.errors import Refused
from trial.results import evidence


def remarks(team):
    with team.services.database.read() as session:
        found = evidence.load(session, trials.get(session))
    return [remark for answer in found.answers.values() for remark in answer.remarks]


async def test_a_reply_to_a_card_is_a_note_that_nobody_sees_before_the_close(team):
    await team.start_scoring("/trial runs=1", make_cases(1))
    card = await team.send("/score")

    reply = await team.send("It blames the wrong cache", reply_to=card.id)
    for label in PASS:
        await team.tap(card, label)
    await team.send("And it rambles", reply_to=card.id)

    assert "Saved as your note" in reply.text and "still needs your marks" in reply.text
    with pytest.raises(Refused, match="stay hidden"):
        remarks(team)
    await team.send("/report", BEN)
    await team.score(BEN)
    assert "wrong cache" not in team.heard(BEN)
    assert remarks(team) == [("A", False, "It blames the wrong cache\nAnd it rambles")]


async def test_a_note_is_scrubbed_and_its_message_taken_down(team):
    secret = made_up("ghp_")
    await team.start_scoring("/trial runs=1", make_cases(1))
    card = await team.send("/score")

    await team.send(f"It should have used {secret}", reply_to=card.id)

    assert b"It should have used" in team.stored() and secret.encode() not in team.stored()
    assert not any(secret in message.text for message in team.world.messages(OWNER))


async def test_a_note_cannot_bring_back_a_password_that_its_case_held(team):
    password = made_up(length=12)
    case = replace(make_cases(1)[0], input=f"job 1 has DB_PASSWORD={password}")
    await team.lock(records=[case])
    card = await team.send("/score")

    await team.send(f"It never tried {password} again", reply_to=card.id)

    assert b"It never tried" in team.stored() and password.encode() not in team.stored()


async def test_a_note_after_the_close_joins_the_others(team):
    await team.start_scoring("/trial judges=1 runs=1", make_cases(1))
    card = await team.send("/score")
    await team.score(OWNER)

    reply = await team.send("A lucky guess", reply_to=card.id)

    assert "Scoring has closed" in reply.text and remarks(team) == [("A", False, "A lucky guess")]


async def test_a_note_on_an_abandoned_trial_is_refused(team):
    await team.start_scoring("/trial runs=1", make_cases(1))
    card = await team.send("/score")
    await team.tap(await team.post("/abandon"), "Yes")

    assert "not saved" in (await team.send("Too late", reply_to=card.id)).text


async def test_a_bad_case_is_still_scored_and_moves_no_verdict(team):
    await team.start_scoring("/trial judges=1 runs=1", make_cases(1))

    card = await team.tap(await team.send("/score"), "Bad case")
    assert "Score it anyway" in card.text
    await team.send("The outcome is wrong", reply_to=card.id)
    for label in MISS:
        await team.tap(card, label)
    await team.let_scores_count()

    assert (team.results()["verdict"], team.results()["overall"]["total"]) == ("fail", 1)
    assert remarks(team) == [("A", True, "The outcome is wrong")]


async def test_a_flag_can_be_taken_back_but_not_raised_after_the_score(team):
    await team.start_scoring("/trial judges=1 runs=1", make_cases(1))
    card = await team.send("/score")
    flag = data_of(card, "Bad case")

    await team.tap(await team.tap(card, "Bad case"), "Unflag")
    await team.score(OWNER)

    assert "already saved" in await team.press(card, flag)
    assert remarks(team) == []


async def test_a_reason_without_reply_goes_to_the_card_in_hand_or_is_asked_about(team):
    await team.start_scoring("/trial judges=1 runs=1", make_cases(2))
    first = await team.send("/score")
    await team.send("On the first")
    await team.tap(first, PASS[0])
    second = await team.tap(first, PASS[1])

    await team.tap(await team.send("Also on the first"), "The card before")
    await team.tap(second, PASS[0])
    await team.send("On the second")
    await team.tap(second, PASS[1])
    await team.tap(await team.send("Also on the second"), "My last card")
    await team.let_scores_count()

    assert sorted(note for _, _, note in remarks(team)) == [
        "On the first\nAlso on the first",
        "On the second\nAlso on the second",
    ]
    assert "which card" not in (await team.send("Hello")).text

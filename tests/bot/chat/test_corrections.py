"""A correction in the group earns a miss, and turns the tool's mistake into a candidate case."""

import pytest

from bot.report.data import usher_json
from db.tables.repos import Candidate
from tests.bot.harness import BEN, CY, GROUP, completion, made_up
from tests.bot.once import once

FACT = "The frontend is built with pnpm"
QUESTION = "how do I build the frontend?"


@once
async def note_and_ask(team):
    await team.send(f"/note {FACT}")
    return await team.post(f"/ask {QUESTION}", BEN)


@pytest.fixture
async def answer(team):
    """It has ignored an open signal. Once corrected, the tool apologises and repeats the fact."""
    team.tool.respond = lambda _, call: completion("Use npm." if call == 1 else f"Sorry. {FACT}.")
    return await note_and_ask(team)


def credits(team):
    found = usher_json(team.services)
    return found["acted_by_use"], found["acted_by_miss"]


def candidates(team):
    return [(each.input, each.outcome) for each in team.rows(Candidate)]


async def test_a_reply_with_the_fact_is_a_miss_and_then_a_case_with_nothing_posted(team, answer):
    text, before = "it is built with pnpm", len(team.from_bot(GROUP))

    await team.post(text, CY, reply_to=answer.id)

    assert [message.text for message in team.from_bot(GROUP)[before:]] == [f"Sorry. {FACT}."]
    assert credits(team) == (0, 1) and candidates(team) == [(QUESTION, text)]
    assert team.cases() == []

    await team.tap(await team.send("/review", CY), "Fixed bug")

    assert [(case.input, case.outcome) for case in team.cases()] == [(QUESTION, text)]


@pytest.mark.parametrize(("as_reply", "calls"), [(True, 2), (False, 1)])
async def test_correct_reaches_the_tool_as_a_reply(team, answer, as_reply, calls):
    await team.post(f"/correct {FACT}", BEN, reply_to=answer.id if as_reply else None)

    assert len(team.tool.requests) == calls and "waits in /review" in team.heard(GROUP)
    assert credits(team) == (0, 1) and candidates(team) == [(QUESTION, FACT)]


async def test_correct_takes_a_file_or_the_message_that_it_replies_to(team, answer):
    said = team.world.say(BEN, GROUP, "it wants pnpm")
    await team.post("/correct", BEN, reply_to=said.id)
    await team.post("/correct see", BEN, file=("README", FACT.encode()))

    assert credits(team) == (0, 1)
    assert candidates(team) == [(QUESTION, f"it wants pnpm\n\nsee\n\n{FACT}")]


async def test_a_message_to_nobody_counts_only_if_it_says_so(team, answer):
    await team.post("ugh, this is nonsense, the frontend with pnpm and npm is so slow", CY)
    await team.post(f"great, as I said, {FACT} is fine. thank you", CY)
    assert credits(team) == (0, 0) and candidates(team) == []

    await team.post(f"I already told you: {FACT}", CY)

    assert credits(team) == (0, 1) and len(candidates(team)) == 1


async def test_a_reply_to_the_bots_own_notice_corrects_nothing(team, answer):
    await team.post(f"That's wrong. {FACT}", CY, reply_to=(await team.post("/signals")).id)

    assert credits(team) == (0, 0) and candidates(team) == []


async def test_a_candidate_has_the_conversation_that_the_tool_saw(team, answer):
    second = await team.post(f"No. {FACT}.", BEN, reply_to=answer.id)
    third = await team.post("which Node does it need?", BEN, reply_to=second.id)

    await team.post("That's wrong, it needs Node 22", BEN, reply_to=third.id)

    assert candidates(team)[1][0] == (
        f"User: {QUESTION}\n\nAssistant: Use npm.\n\nUser: No. {FACT}.\n\n"
        f"Assistant: Sorry. {FACT}.\n\nUser: which Node does it need?"
    )


async def test_correct_without_a_reply_never_takes_a_teammates_question(team, answer):
    said = await team.post("/correct it needs Node 22", CY)

    assert candidates(team) == [] and "tap Wrong" in said.text


async def corrected(team, answer, text):
    prompt = await team.tap(answer, "Wrong", CY)
    return await team.post(text, CY, reply_to=prompt.id)


async def test_wrong_earns_a_miss_with_no_matching_and_review_shows_the_answer(team, answer):
    which = await corrected(team, answer, "the other package manager")
    assert FACT in which.text and credits(team) == (0, 0)

    await team.tap(which, "It missed this", BEN)
    assert credits(team) == (0, 0)
    await team.tap(which, "It missed this", CY)

    assert credits(team) == (0, 1) and len(team.tool.requests) == 1
    card = (await team.send("/review", CY)).text
    assert card.index(QUESTION) < card.index("Use npm.") < card.index("the other package manager")


async def test_a_correction_that_is_added_after_all_is_heard_once(team, answer):
    await team.tap(answer, "Wrong", CY)
    offer = await team.post("That's wrong, pnpm", CY)

    await team.tap(offer, "Add it after all", CY)

    assert credits(team) == (0, 1) and usher_json(team.services)["corrections"] == 1


async def test_none_of_these_overrules_the_matcher(team, answer):
    which = await corrected(team, answer, "pnpm")
    assert credits(team) == (0, 1)

    await team.tap(which, "None of these", CY)

    assert credits(team) == (0, 0) and usher_json(team.services)["corrections"] == 1


async def test_note_correct_changes_a_note_and_help_explains_the_usher(team, answer):
    assert "is changed" in (await team.send("/note correct 1 The frontend uses Bun")).text
    assert "Nothing has changed" in (await team.send("/note update 1 broke the build")).text
    assert "1 note" in (await team.send("/note")).text
    assert "tap Wrong" in (await team.send("/help usher")).text


async def test_a_phrase_in_an_attached_log_is_no_correction(team, answer):
    await team.post("it prints this", BEN, reply_to=answer.id, file=("log", b"That is wrong."))

    assert usher_json(team.services)["corrections"] == 0


async def test_a_secret_of_the_question_is_stored_with_no_correction(team):
    secret = made_up(length=14)
    await team.post(f"/ask why does DB_PASSWORD={secret} fail?", BEN)

    await team.post(f"That's wrong, {secret} has expired", CY)

    assert "has expired" in candidates(team)[0][1] and secret.encode() not in team.stored()

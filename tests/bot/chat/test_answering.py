"""/answer: members bring the replies of a tool that has no API."""

import re

import pytest

from db.tables.runs import Answer, Deal, Run
from tests.bot.harness import (
    BEN,
    CY,
    GROUP,
    MISS,
    OWNER,
    PASS,
    data_of,
    labels,
    made_up,
    make_cases,
)
from tests.bot.once import once
from trial.answers import dealing
from trial.files import CaseRecord
from trial.secrets import redaction

MANUAL = {"kind": "manual", "model": "Quokka", "prompt": "Find the cause."}


@pytest.fixture
def bare(bare):
    local = bare.tool_settings("tool")
    bare.settings["tools"] = {"plugin": MANUAL, "webchat": {"kind": "manual"}, "local": local}
    return bare


@pytest.fixture
async def waiting(team):
    """Three cases, of which each waits for one reply."""
    await team.start_scoring("/trial plugin runs=1", make_cases(3))
    return team


@once
async def deal_the_first(team):
    await team.lock("/trial plugin runs=1", make_cases(3))
    await team.send("/answer", BEN)


@pytest.fixture
async def asked(team):
    """Likewise, and Ben has been dealt the first."""
    await deal_the_first(team)
    return team


@once
async def save_the_first(team):
    await deal_the_first(team)
    await team.send("One", BEN)
    await bring(team, "Two")


@pytest.fixture
async def saved(team):
    """Likewise, and he has saved a reply of two parts for it."""
    await save_the_first(team)
    return team


def dealt(message):
    assert "Skip" in labels(message), message.text
    return int(re.search(r"job (\d+)", message.text)[1])


def replies(team):
    texts = {answer.id: answer.text for answer in team.rows(Answer)}
    runs = sorted(team.rows(Run), key=lambda run: (run.number, run.case_id))
    return [texts.get(run.answer_id) for run in runs]


async def bring(team, text, member=BEN, **more):
    """Send a reply and tap Done. Gives the next question."""
    return await team.tap(await team.send(text, member, **more), "Done")


def saved_note(team, member):
    return [message for message in team.from_bot(member) if "Undo" in labels(message)][-1]


async def test_a_manual_tool_meets_an_api_tool_in_one_blind_queue_and_gets_a_verdict(team):
    await team.lock("/trial plugin local", make_cases(2))
    assert team.json()["progress"] == {**team.json()["progress"], "runs": 8, "runs_done": 4}

    question = await team.send("/answer", BEN)
    for run in range(4):
        question = await bring(team, f"Quokka thinks job {dealt(question)} is fine ({run})")
    assert "last run" in team.heard(BEN) and team.json()["state"] == "scoring"
    await team.settle("news")

    def decide(card):
        return MISS if "is fine" in card.text else PASS

    own = await team.score(BEN, decide)
    cards = [*await team.score(OWNER, decide), *await team.score(CY, decide)]
    assert len(own) == 4 and not any("is fine" in card for card in own)
    assert sum("is fine" in card for card in cards) == 8
    assert not any("Quokka" in card or "plugin" in card for card in cards)
    results = {tool["name"]: tool["results"] for tool in team.json()["tools"]}
    assert (results["plugin"]["verdict"], results["local"]["verdict"]) == ("fail", "pass")
    await team.post("/report")
    assert re.search(r"(?i)people (supplied|brought)", team.heard(GROUP))
    assert team.rows(Deal) == []


async def test_the_question_is_one_block_to_copy_and_holds_nothing_of_the_outcome(waiting):
    question = await waiting.send("/answer", BEN)

    assert "<pre>Find the cause.\n\njob 1 stopped in &lt;module&gt;</pre>" in question.html
    assert "Cause 1" not in waiting.heard(BEN) and "Title 1" not in waiting.heard(BEN)


async def test_a_question_too_long_for_a_message_comes_whole_as_a_file(team):
    log = "\tstep 🙂 ok\n" * 400 + "job 1 stopped"
    await team.lock("/trial plugin", [CaseRecord("fixed_bug", log, "A cause")])

    await team.send("/answer", BEN)

    assert team.from_bot(BEN)[-2].file.decode() == f"Find the cause.\n\n{log}"


async def test_a_run_that_others_hold_is_waited_for_and_keeps_its_first_reply(team):
    await team.lock("/trial plugin runs=1", make_cases(2))
    for member in (BEN, CY):
        await team.send("/answer", member)

    assert "Others are at work" in (await team.send("/answer", OWNER)).text
    team.clock.advance(minutes=31)
    await team.send("/answer", OWNER)
    await bring(team, "The owner's reply", OWNER)

    assert "Yours was not used" in (await team.send("Ben's late reply", BEN)).text
    assert replies(team) == ["The owner's reply", None]


@pytest.mark.parametrize("how", ["Stop", "Skip", "/cancel"])
async def test_a_run_that_is_left_goes_to_the_next_member_at_once(asked, how):
    await (asked.send(how, BEN) if how == "/cancel" else asked.tap(asked.last(BEN), how))

    assert dealt(await asked.send("/answer", CY)) == 1
    assert how != "Skip" or dealt(asked.last(BEN)) == 2


LONG = "\n".join(f"Step {n}: the disk of worker {n} is full." for n in range(250))


@pytest.mark.parametrize("route", ["paste", "file", "captioned file", "command", "reply to it"])
async def test_a_long_reply_is_stored_whole_by_every_route(waiting, route):
    question, file = await waiting.send("/answer", BEN), ("reply.md", LONG.encode("utf-16"))

    if route.endswith("file"):
        waiting.world.say(BEN, BEN, "/answer" if route == "captioned file" else None, file=file)
    elif route == "reply to it":
        await waiting.send("/help", BEN)
        waiting.world.paste(BEN, BEN, LONG, reply_to=question.id)
    else:
        waiting.world.paste(BEN, BEN, f"/answer {LONG}" if route == "command" else LONG)
    await waiting.settle()
    await waiting.tap(waiting.last(BEN), "Done")

    assert replies(waiting) == [LONG, None, None]


async def test_a_reply_is_gathered_until_done_past_commands_restarts_and_days(asked):
    await asked.send("The disk is full.", BEN)
    await asked.send("/help", BEN)
    await asked.start()
    asked.clock.advance(days=3)

    following = await bring(asked, "Free some space.")

    assert replies(asked) == ["The disk is full.\n\nFree some space.", None, None]
    assert dealt(following) == 2


async def test_a_message_that_done_overtook_is_asked_about(asked):
    status = await asked.send("The disk is full.", BEN)

    asked.world.press(BEN, BEN, status.id, data_of(status, "Done"))
    asked.world.say(CY, CY, "/help")  # ids are shared between chats
    offer = await asked.send("Free some space.", BEN)
    assert labels(offer) == ["Case 1, run 1", "Case 2, run 1"]
    choice = data_of(offer, "Case 1")
    await asked.press(offer, choice)
    assert "already" in await asked.press(offer, choice)
    await bring(asked, "The second reply")

    assert replies(asked) == ["The disk is full.\n\nFree some space.", "The second reply", None]


async def test_the_late_rest_of_a_paste_joins_its_beginning_also_after_a_restart(asked):
    cut = LONG.rindex("\n", 0, 4096)
    await asked.send(LONG[:cut], BEN)
    await asked.start()
    asked.clock.advance(minutes=5)

    await bring(asked, LONG[cut + 1 : 6000])

    assert replies(asked) == [LONG[:6000].strip(), None, None]


async def test_two_long_replies_in_quick_succession_each_go_to_their_own_run(asked):
    first, second = LONG[:3000].strip(), LONG[3000:6000].strip()

    await bring(asked, first)
    await bring(asked, second)

    assert replies(asked) == [first, second, None] and "I joined" not in asked.heard(BEN)


@pytest.mark.parametrize("is_meant", [False, True])
async def test_a_stale_clipboard_is_queried(saved, is_meant):
    question = saved.last(BEN)

    assert "identical to" in (await saved.send("Two", BEN)).text
    query = await saved.tap(question, "Done")
    assert replies(saved)[1] is None
    await (saved.tap(query, "Save it anyway") if is_meant else bring(saved, "Three"))

    assert replies(saved)[1] == ("Two" if is_meant else "Three")


async def test_the_reply_after_a_long_stale_one_is_not_taken_for_its_rest(asked):
    first, second = LONG[:3000].strip(), LONG[3000:6000].strip()
    await bring(asked, first)

    await asked.send(first, BEN)
    await bring(asked, second)

    assert replies(asked) == [first, second, None]


@pytest.mark.parametrize("part", ["Retry.", LONG[:3000].strip()], ids=["short", "long"])
async def test_a_part_that_is_pasted_twice_is_added_only_on_request(asked, part):
    await asked.send(part, BEN)

    status = await asked.tap(await asked.send(part, BEN), "Add it anyway")
    await asked.tap(status, "Done")

    assert replies(asked)[0] == f"{part}\n\n{part}"


async def test_a_reply_follows_edits_and_can_be_started_again(asked):
    await asked.tap(await asked.send("wrong window", BEN), "Start again")
    parts = [asked.world.say(BEN, BEN, text) for text in ("One", "Tow", "Three")]

    asked.world.edit(BEN, parts[1].id, "Two,\n  indented")
    await bring(asked, "Four")

    assert replies(asked)[0] == "One\n\nTwo,\n  indented\n\nThree\n\nFour"


async def test_a_run_that_another_question_set_aside_keeps_its_text(asked):
    await asked.send("One", BEN)
    await asked.send("/case no bug\nanother log\nOutcome: y", BEN)
    await asked.save_draft(BEN)

    status = await asked.tap(await asked.send("Two", BEN), "Yes, add it")
    await asked.tap(status, "Done")

    assert "run is set aside" in asked.heard(BEN) and replies(asked)[0] == "One\n\nTwo"


async def test_the_question_ends_with_its_trial(asked):
    await asked.tap(await asked.send("/abandon"), "Yes")

    await asked.send("Too late", BEN)

    assert "no question open" in (await asked.send("A log", BEN)).text


async def test_a_reply_to_the_confirmation_adds_to_the_answer(saved):
    await saved.send("Three", BEN, reply_to=saved_note(saved, BEN).id)

    assert replies(saved) == ["One\n\nTwo\n\nThree", None, None]


async def test_undo_takes_back_only_the_reply_that_it_was_shown_under(saved):
    note = saved_note(saved, BEN)
    undo = note.buttons[0][0].data

    assert dealt(await saved.tap(note, "Undo")) == 1
    assert saved.rows(Answer) == []
    await bring(saved, "The real reply")

    assert "out of date" in await saved.press(note, undo)
    assert replies(saved) == ["The real reply", None, None]


@pytest.mark.parametrize("since", ["scoring opened", "half an hour passed"])
async def test_a_reply_cannot_be_taken_back_for_ever(saved, since):
    note = saved_note(saved, BEN)
    if since == "scoring opened":
        await saved.send(None, CY, file=("a.csv", b"case,answer\n2,Second\n3,Third"))
        assert saved.json()["state"] == "scoring"
    else:
        saved.clock.advance(minutes=31)

    await saved.tap(note, "Undo")

    assert re.search("too late|no more answers", saved.toast)
    assert replies(saved)[0] == "One\n\nTwo"


async def test_a_run_without_an_answer_counts_as_an_error(waiting):
    await waiting.tap(await waiting.send("/answer", BEN), "It gave no answer")

    assert waiting.json()["progress"]["run_errors"] == 1
    assert dealt(waiting.last(BEN)) == 2


async def test_a_reply_loses_its_secrets_those_of_its_case_and_its_reasoning(team):
    password, token = made_up(length=12), made_up("ghp_")
    case = CaseRecord("fixed_bug", f"job 1\nDB_PASSWORD={password}", "A cause")
    await team.lock("/trial plugin", [case])
    await team.send("/answer", BEN)

    await bring(team, f"<think>hm</think>It still used {password} and {token}")

    assert replies(team)[0] == "It still used [PASSWORD_1] and [TOKEN_1]"
    assert password.encode() not in team.stored() and token.encode() not in team.stored()
    assert "rotate it" in team.heard(BEN)
    assert not any(token in message.text for message in team.world.messages(BEN))


async def test_a_caption_stays_out_of_the_reply(asked):
    await bring(asked, "from the plug-in", file=("r.txt", b"The disk is full."))

    assert replies(asked)[0] == "The disk is full."
    assert "did not use the text that came with it" in asked.heard(BEN)


async def test_a_member_says_which_of_two_tools_they_will_ask(team):
    await team.lock("/trial plugin webchat runs=1", make_cases(1))

    choice = await team.send("/answer", BEN)

    assert labels(choice) == ["plugin, trial 1", "webchat, trial 1"]
    assert (await team.tap(choice, "webchat")).text.startswith("webchat")
    assert (await team.send("/answer Plugin", CY)).text.startswith("plugin")
    assert "Runs wait for plugin" in (await team.send("/answer plugn", CY)).text
    assert replies(team) == [None, None]


async def test_with_no_manual_tool_on_trial_the_command_says_what_it_is_for(team):
    assert "No run waits" in (await team.send("/answer", BEN)).text


async def test_a_redacted_text_does_not_come_back_with_a_later_reply(team):
    team.load([CaseRecord("no_bug", "job 1 used lanternmoss42q", "It is harmless")])
    await team.send("/redact 1 lanternmoss42q")
    await team.lock("/trial plugin")
    await team.send("/answer", BEN)

    await bring(team, "It logged in with lanternmoss42q, as it should.")

    assert b"in with [REDACTED]" in team.stored() and b"lanternmoss42q" not in team.stored()


async def test_the_first_word_of_an_added_part_is_no_rest_of_a_secret(team):
    await team.lock("/trial plugin", make_cases(1))
    await team.send("/answer", BEN)
    await bring(team, f"Run export DB_PASSWORD={made_up(length=13)}")
    saved = next(message for message in team.from_bot(BEN) if message.text.startswith("✅"))

    await team.send("sha256sum then shows the mismatch", BEN, reply_to=saved.id)

    [answer] = team.rows(Answer)
    assert answer.text.endswith("[PASSWORD_1]\n\nsha256sum then shows the mismatch")


@pytest.mark.parametrize("more", ["it is up", "/answer it is up now"])
async def test_a_redaction_is_not_undone_by_a_reply_that_was_read_before_it(
    asked, monkeypatch, more
):
    await asked.send("the otter host is down", BEN)
    services, add = asked.services, dealing.add

    def redact_meanwhile(*arguments, **named):
        monkeypatch.setattr(dealing, "add", add)
        with services.database.write() as session:
            found = redaction.survey(session, "otter", None, redaction.OPERATOR)
            redaction.apply(session, found, services.memory, services.derived)
        return add(*arguments, **named)

    monkeypatch.setattr(dealing, "add", redact_meanwhile)
    await asked.send(more, BEN)

    [deal] = asked.rows(Deal)
    assert deal.text.startswith("the [REDACTED] host is down\n\nit is up")

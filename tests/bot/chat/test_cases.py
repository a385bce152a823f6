import base64
import json
import random

import pytest

from tests.bot.harness import BEN, GROUP, OWNER, PASS, completion, labels, made_up, make_cases

TRACE = 'Traceback:\n  File "a.py", line 1, in <module>\nTypeError: <b> & "x"'


async def finish(team, by=BEN):
    return await team.tap(await team.tap(team.last(by), "Done"), "Save")


async def test_a_case_in_one_message(team):
    await team.send(f"/case fixed bug\n{TRACE}\nOutcome: pass an int", BEN)

    preview = await team.tap(team.last(BEN), "Done")

    assert TRACE in preview.text and "Nothing was scrubbed" in preview.text
    assert "Fixed bug: 1 of 20, 19 missing" in (await team.tap(preview, "Save")).text
    [case] = team.cases()
    assert (case.bucket, case.input, case.outcome) == ("fixed_bug", TRACE, "pass an int")
    assert (case.title, str(case.date)) == ('TypeError: <b> & "x"', "2026-12-01")


async def test_a_case_in_steps_is_asked_only_for_what_it_lacks(team):
    await team.tap(await team.send("/case", BEN), "Done")
    assert "no input yet" in team.toast

    question = await team.tap(await team.send(TRACE, BEN), "Done")
    assert labels(question)[:3] == ["Fixed bug", "Tricky log", "No bug"]
    assert "known outcome" in (await team.tap(question, "No bug")).text
    await team.tap(await team.send("It is harmless", BEN), "Date")
    assert "older than 90 days" in (await team.send("2020-01-31", BEN)).text
    await team.tap(team.last(BEN), "Save")

    assert [(c.bucket, c.outcome, c.date.year) for c in team.cases()] == [
        ("no_bug", "It is harmless", 2020)
    ]


async def test_a_paste_that_the_client_split_is_one_case(team):
    log = "\n".join(f"line {n}: step <{n}> failed" for n in range(600))

    assert len(team.world.paste(BEN, BEN, f"/case tricky_log\n{log}\nOutcome: a bad disk")) > 3
    await team.settle()
    await team.tap(team.last(BEN), "Done")

    assert [m.file.decode() for m in team.from_bot(BEN) if m.file] == [log]
    await team.tap(team.last(BEN), "Save")
    assert team.cases()[0].input == log


@pytest.mark.parametrize("chat", [BEN, GROUP])
@pytest.mark.parametrize("captioned", [0, 1])
async def test_an_album_of_logs_is_one_case_whichever_has_the_caption(team, chat, captioned):
    files = [("a.log", b"\x1b[31mfirst\x1b[0m\r\nlog"), ("b.json", "second лог".encode("utf-16"))]
    for index, file in enumerate(files):
        caption = "/case no bug\nOutcome: fine" if index == captioned else None
        team.world.say(BEN, chat, caption, file=file, extra={"media_group_id": "9"})
    await team.settle()

    await team.tap(team.last(chat), "Done", BEN)
    await team.tap(team.last(BEN), "Save")

    assert [case.input for case in team.cases()] == ["first\nlog\nsecond лог"]


async def test_an_albums_caption_counts_when_it_comes_after_the_files_were_passed_over(team):
    album = {"media_group_id": "9"}
    for name in "ab":
        team.world.say(BEN, GROUP, file=(f"{name}.log", name.encode()), extra=album)
    await team.settle()

    status = await team.post("/case no bug", BEN, file=("c.log", b"c"), extra=album)

    assert "I have 3 lines" in status.text


async def test_in_a_group_the_outcome_is_asked_for_in_private(team):
    topic = team.world.add_topic(GROUP, "CI")
    log = team.world.say(OWNER, GROUP, TRACE, topic_id=topic)
    status = await team.post("/case fixed bug", BEN, reply_to=log.id)
    assert status.topic_id == topic
    await team.tap(status, "Done", OWNER)
    assert "someone else's draft" in team.toast

    await team.tap(status, "Done", BEN)
    await team.post("chatter, not the outcome", BEN, topic_id=topic)
    assert "known outcome" in team.last(BEN).text
    await team.tap(await team.send("The cast was missing", BEN), "Save")

    assert [(c.input, c.outcome) for c in team.cases()] == [(TRACE, "The cast was missing")]
    assert "cast was missing" not in team.heard(GROUP)


async def test_a_draft_from_the_group_waits_for_someone_who_has_not_joined(bare):
    await bare.start()
    await bare.join()
    moved = await bare.tap(await bare.post("/case no bug\nall fine", BEN), "Done", BEN)

    assert moved.buttons[0][0].url.endswith("?start=draft")
    assert "known outcome" in (await bare.send("/start draft", BEN)).text


async def test_a_rich_message_and_marks_that_the_client_ate_arrive_as_typed(team):
    cell = [[{"text": "a"}, {"text": "b"}]]
    blocks = [{"type": "paragraph", "text": ["x ", {"type": "bold", "text": "y"}]}, {"cells": cell}]
    await team.send("/case no bug\nOutcome: fine", BEN)
    await team.send(None, BEN, extra={"rich_message": {"blocks": blocks}})
    await team.send(
        "😀 init", BEN, extra={"entities": [{"type": "italic", "offset": 3, "length": 4}]}
    )
    await finish(team)

    assert team.cases()[0].input == "x y\na\tb\n😀 __init__"


async def test_a_secret_is_scrubbed_before_the_disk_and_its_message_is_deleted(team):
    secret = made_up(length=20)
    message = team.world.say(
        BEN, BEN, f"/case no bug\npostgres://app:{secret}@db/x\nOutcome: ok {secret}"
    )
    await team.settle()

    assert secret.encode() not in team.stored()
    assert message not in team.world.messages(BEN)
    assert "rotate it" in team.heard(BEN)
    preview = await team.tap(team.last(BEN), "Done")
    assert "Scrubbed: 1 password" in preview.text and "@db/x" in preview.text
    assert secret not in team.heard(BEN)


async def test_the_bot_says_when_it_cannot_delete_a_secret(team):
    team.world.chats[GROUP].bot_admin = False

    await team.post(f"/case password={made_up()}", BEN)

    assert "could not delete" in team.heard(GROUP)


async def test_a_key_split_over_two_messages_and_a_restart_is_removed(team):
    rows = [base64.b64encode(random.Random(n).randbytes(48)).decode() for n in range(6)]
    begin, end = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))
    await team.send("\n".join(["/case tricky log", "ssh failed", begin, *rows[:3]]), BEN)

    await team.start()
    await team.send("\n".join([*rows[3:], end, "exit 255", "Outcome: wrong key"]), BEN)
    await finish(team)

    assert not any(row[:16].encode() in team.stored() for row in rows)
    assert not any(row in m.text for row in rows for m in team.world.messages(BEN))
    assert team.cases()[0].input.endswith("exit 255")


async def test_the_preview_warns_of_duplicates_and_of_an_outcome_in_the_input(team):
    log = "\n".join(f"step {word} went wrong here" for word in "abcdefghijklmnopqrstuvwxyz")
    await team.send(f"/case no bug\n{log}\nOutcome: step B went wrong", BEN)
    assert "word for word" in (await team.tap(team.last(BEN), "Done")).text
    await team.tap(team.last(BEN), "Save")

    near = await team.tap(await team.send(f"/case no bug\n{log} too\nOutcome: x1", BEN), "Done")
    same = await team.tap(await team.send(f"/case no bug\n {log}\n\nOutcome: x2", BEN), "Done")
    await team.tap(same, "Save")

    assert "nearly the same as case 1" in near.text
    assert "duplicate of case 1" in team.toast and "duplicate" in same.text
    assert "Saved as case 2" in (await team.tap(near, "Save") and near).text


async def test_a_double_tap_saves_once(team):
    preview = await team.tap(await team.send("/case no bug\nx\nOutcome: y", BEN), "Done")
    data = preview.buttons[0][0].data

    await team.press(preview, data)

    assert "saved or discarded" in await team.press(preview, data)
    assert len(team.cases()) == 1


async def test_a_screenshot_and_an_oversized_file_leave_the_draft_whole(team):
    await team.send("/case no bug\nkept\nOutcome: y", BEN)
    status = team.last(BEN)

    assert "send the text" in (await team.send(None, BEN, photo=b"\x89PNG")).text
    assert "past 4 MB" in (await team.send(None, BEN, file=("big.log", b"x" * 5_000_000))).text

    await team.tap(status, "Done")
    await team.tap(status, "Save")
    assert team.cases()[0].input == "kept"


async def test_cases_are_listed_edited_and_deleted_in_private_only(team):
    team.load(make_cases(9, 1))
    in_group = await team.post("/cases", BEN)
    assert "Tricky log: 1 of 10, 9 missing" in in_group.text and "Title" not in str(
        labels(in_group)
    )

    view = await team.tap(await team.tap(await team.send("/cases", BEN), "Older"), "1. Title 1")
    assert "Cause 1 was mended" in view.text
    await team.tap(await team.tap(view, "Edit"), "Outcome")
    await team.tap(await team.send("A better outcome", BEN), "Save")
    await team.tap(await team.tap(await team.send("/cases 2", BEN), "Delete"), "Yes")

    assert [case.outcome for case in team.cases()[:2]] == ["A better outcome", "Cause 3 was mended"]
    assert len(team.cases()) == 9


async def test_a_file_sent_in_private_is_imported_once_and_all_or_nothing(team):
    good = b"Question;Expected;Category\nlog one;fix one;Fixed bug\nlog two;none;no-bug negative\n"

    refusal = await team.send(None, BEN, file=("set.csv", good + b"log three;;Tricky log\n"))
    assert "row 4" in refusal.text.lower() and not team.cases()
    assert "Imported 2 cases" in (await team.send(None, BEN, file=("set.csv", good))).text
    assert "Skipped 2 duplicates" in (await team.send(None, BEN, file=("set.csv", good))).text


async def test_a_caption_gives_the_bucket_of_a_file_that_has_none(team):
    file = ("set.jsonl", json.dumps({"input": "a log", "target": "a fix"}).encode())

    assert "no bucket" in (await team.send(None, BEN, file=file)).text
    assert "tricky log: 1" in (await team.send("Tricky log", BEN, file=file)).text
    assert (await team.send("/import", BEN)).file_name.endswith(".xlsx")


async def test_a_redacted_text_is_gone_from_a_locked_trial_its_answers_and_the_files(team):
    team.tool.respond = lambda case, call: completion(f"Reply {case}.{call} on velvet_otter%")
    original = ("set.csv", b"input,outcome,bucket\njob 1 met velvet_otter% here,fix,no bug\n")
    await team.send(None, BEN, file=original)
    await team.lock("/trial judges=1")
    await team.send("/score")
    plan_hash = team.json()["plan_hash"]
    assert "Only an owner" in (await team.send("/redact 1", BEN)).text

    await team.tap(await team.send("/cases 1"), "Redact")
    assert "do not hold that text" in (await team.send("velvet-otter")).text
    assert "gone from trial 1" in (await team.send("velvet_otter%")).text

    assert b"velvet_otter" not in team.stored()
    assert not any(m.text == "velvet_otter%" for m in team.world.messages(OWNER))
    assert all(card.count("[REDACTED]") == 2 for card in await team.score(OWNER, lambda _: PASS))
    assert "Text was redacted once" in (await team.post("/report")).text
    assert team.json()["plan_hash"] == plan_hash
    assert "Skipped 1 duplicate" in (await team.send(None, BEN, file=original)).text


async def test_a_second_outcome_replaces_the_first_and_one_in_the_input_is_warned_of(team):
    await team.send("/case fixed bug\nKeyError region\nOutcome: the defualt", BEN)
    await team.send("Outcome: the default", BEN)
    await finish(team)
    await team.send("/case no bug\nOutcome: fine", BEN, file=("a.log", b"log\nOutcome: fine"))

    assert (team.cases()[0].input, team.cases()[0].outcome) == ("KeyError region", "the default")
    assert "which the tool will see" in (await team.tap(team.last(BEN), "Done")).text


async def test_a_part_that_begins_with_a_path_is_no_command(team):
    await team.send("/case fixed bug\ndf says", BEN)
    assert "do not know" in (await team.send("/hlep", BEN)).text
    await team.send("/Data 100% used\nOutcome: full", BEN)
    await finish(team)

    assert team.cases()[0].input == "df says\n/Data 100% used"


async def test_inputs_that_differ_in_indentation_are_two_cases(team):
    inputs = ("if x:\n  a\n  b", "if x:\n  a\nb", "if  x: \r\n  a\n\nb\n")
    rows = [{"bucket": "no_bug", "input": text, "outcome": "fine"} for text in inputs]

    told = await team.send(None, BEN, file=("set.json", json.dumps(rows).encode()))

    assert "Imported 2 cases" in told.text


async def test_an_edit_does_not_undo_someone_elses(team):
    team.load(make_cases(1))
    for person, field in ((BEN, "Title"), (OWNER, "Outcome")):
        await team.tap(await team.tap(await team.send("/cases 1", person), "Edit"), field)

    await team.tap(await team.send("A better outcome"), "Save")
    await team.tap(await team.send("A better title", BEN), "Save")

    assert "has changed since" in team.toast
    assert team.cases()[0].outcome == "A better outcome"

"""A draft holds what the person meant, and its buttons act on what they were shown under."""

import pytest

from db.tables.chat import Draft
from tests.bot.harness import BEN, CY, GROUP, OWNER, data_of, labels, make_cases
from trial.secrets import redaction

TRACE = "Traceback (most recent call last):\n" + "\n".join(
    f'  File "app/step_{n}.py", line {n}, in run_{n}\n    value = next_{n}(value)'
    for n in range(150)
)
SHEET = b"input,outcome,bucket\nlog %d,the fix,no bug\n"


async def edit(team, message, text):
    team.world.edit(message.chat_id, message.id, text)
    await team.settle()


async def test_an_edit_before_saving_changes_the_draft(team):
    first = team.world.say(BEN, BEN, "/case no bug\nKeyErorr\nOutcome: teh default")
    second = team.world.say(BEN, BEN, "line 2")
    team.world.say(BEN, BEN, "line 3")

    await edit(team, first, "/case fixed bug\nKeyError\nin a.py\nOutcome: the default")
    await edit(team, second, "line two")

    case = await team.save_draft(BEN)
    assert (case.bucket, case.outcome) == ("fixed_bug", "the default")
    assert case.input == "KeyError\nin a.py\nline two\nline 3"


async def test_an_edit_of_the_outcome_counts_and_one_after_saving_is_told_so(team):
    await team.tap(await team.send("/case no bug\nlog", BEN), "Done")
    outcome = team.world.say(BEN, BEN, "harmles")
    await edit(team, outcome, "harmless")
    await team.tap(team.last(BEN), "Save")
    before = team.from_bot(BEN)

    await edit(team, outcome, "harmless")
    assert team.from_bot(BEN) == before
    await edit(team, outcome, "too late")

    assert "edit changed nothing" in team.last(BEN).text and team.cases()[0].outcome == "harmless"


async def test_an_edit_of_ones_own_log_counts_after_replying_to_it(team):
    log, other = (team.world.say(BEN, GROUP, text) for text in ("KeyErorr", "lunch"))
    await team.post("/case no bug", BEN, reply_to=log.id)

    await edit(team, log, "KeyError")
    await edit(team, other, "lunch?")

    assert team.heard(GROUP).count("has the edit") == 1
    await team.tap(team.last(GROUP), "Done", BEN)
    await team.tap(await team.send("harmless", BEN), "Save")
    assert team.cases()[0].input == "KeyError"


async def test_an_edit_that_cannot_be_placed_says_what_to_do(team):
    parts = team.world.paste(BEN, BEN, f"/case no bug\n{TRACE}\nOutcome: y")
    await team.settle()

    await edit(team, parts[1], parts[1].text.replace("step", "stop"))

    assert "changed nothing in your draft" in team.last(BEN).text
    assert (await team.save_draft(BEN)).input == TRACE


async def test_a_reply_to_any_part_of_a_split_traceback_takes_it_whole(team):
    parts = team.world.paste(CY, GROUP, TRACE)
    await team.settle()

    for part in parts:
        await team.post("/case fixed bug", BEN, reply_to=part.id)

    assert [draft.input for draft in team.rows(Draft)] == [TRACE] * 3


async def test_after_a_restart_a_reply_to_one_part_says_so(team):
    parts = team.world.paste(CY, GROUP, TRACE)
    await team.settle()
    await team.start()

    await team.post("/case", BEN, reply_to=parts[-1].id)

    assert "is one part of a longer paste" in team.heard(GROUP)


@pytest.mark.parametrize("late", [False, True])
async def test_a_number_at_the_cut_stays_whole_and_the_preview_offers_a_file(team, late):
    text = "/case no bug\n" + "1234567890" * 500
    for part in (text[:4096], text[4096:]):
        team.world.say(BEN, BEN, part)
        if late:
            await team.settle()
    await team.tap(await team.send("Outcome: fine", BEN), "Done")

    assert "a file would be exact" in team.last(BEN).text
    await team.tap(team.last(BEN), "Save")
    assert team.cases()[0].input == "1234567890" * 500


@pytest.mark.parametrize("late", [False, True])
async def test_a_long_outcome_keeps_its_second_part(team, late):
    await team.tap(await team.send("/case no bug\nlog", BEN), "Done")
    first, second = ("\n".join([f"reason {word}"] * 250) for word in ("one", "two"))

    team.world.say(BEN, BEN, first + "\nand " + "x" * 1330)
    if late:
        await team.settle()
    await team.tap(await team.send(second, BEN), "Save")

    assert team.cases()[0].outcome == f"{first}\nand {'x' * 1330}\n{second}"


async def test_a_logs_own_outcome_line_is_asked_about(team):
    closing = "Outcome: Failed"
    question = await team.tap(await team.send(f"/case fixed bug\ntest_a\n{closing}", BEN), "Done")

    assert "known outcome, or a part of the log" in question.text
    await team.tap(question, "Part of the log")
    await team.tap(await team.send("the fixture leaked", BEN), "Save")
    assert [(c.input, c.outcome) for c in team.cases()] == [
        (f"test_a\n{closing}", "the fixture leaked")
    ]


async def test_an_outcome_of_nine_lines_is_one_tap_away(team):
    outcome = "\n".join(f"step {n} of the cure" for n in range(9))
    question = await team.tap(
        await team.send(f"/case no bug\nlog\nOutcome: {outcome}", BEN), "Done"
    )

    await team.tap(await team.tap(question, "Known outcome"), "Save")

    assert [(c.input, c.outcome) for c in team.cases()] == [("log", outcome)]


async def test_a_heading_that_is_no_bucket_stays_in_the_input(team):
    question = await team.tap(await team.send("/case Logs:\nboom\nOutcome: y", BEN), "Done")
    assert "a fault that" in question.text

    await team.tap(await team.tap(question, "No bug"), "Save")

    assert [(case.bucket, case.input) for case in team.cases()] == [("no_bug", "Logs:\nboom")]


@pytest.mark.parametrize("wanted", [False, True])
async def test_a_remark_in_the_group_is_not_added_unasked(team, wanted):
    await team.post("/case no bug\nValueError: x\nOutcome: harmless", BEN)
    assert "outcome is visible in this group" in team.heard(GROUP)

    offer = await team.post("thanks, I will log this one", BEN)
    assert await team.post("lunch?", BEN) is offer
    if wanted:
        await team.tap(offer, "Add it after all", BEN)
    status = await team.post("exit 1", BEN, reply_to=offer.id)
    await team.tap(status, "Done", BEN)
    await team.tap(team.last(BEN), "Save")

    remark = ["thanks, I will log this one"] if wanted else []
    assert team.cases()[0].input.split("\n") == ["ValueError: x", *remark, "exit 1"]


async def test_talk_that_looks_like_a_log_or_an_outcome_stays_out_of_a_draft_in_the_group(team):
    status = await team.post("/case no bug\nValueError: x", BEN)

    await team.post("one\ntwo\nthree", BEN)
    await team.post(None, BEN, file=("lunch.txt", b"soup"))
    assert "visible in this group" in (await team.post("Outcome: a draw", BEN)).text

    await team.tap(status, "Done", BEN)
    await team.tap(await team.send("harmless", BEN), "Save")
    assert [(c.input, c.outcome) for c in team.cases()] == [("ValueError: x", "harmless")]


async def test_an_outcome_typed_in_the_group_after_done_is_warned_of(team):
    moved = await team.tap(await team.post("/case no bug\nValueError: x", BEN), "Done", BEN)

    plain = await team.post("Outcome: harmless", BEN)
    as_reply = await team.post("Outcome: harmless", BEN, reply_to=moved.id)

    assert plain is not as_reply
    for told in (plain, as_reply):
        assert "visible in this group" in told.text and "private" in told.text


async def test_an_outcome_is_taken_under_the_preview_and_after_a_full_message(team):
    line = "word " * 815 + "end"
    team.world.say(BEN, BEN, f"/case no bug\n{line}")
    await team.tap(await team.send("Outcome: the first", BEN), "Done")

    await team.tap(await team.send("Outcome: the second", BEN), "Save")

    assert [(c.input, c.outcome) for c in team.cases()] == [(line, "the second")]


async def test_a_spreadsheet_in_reply_to_a_draft_is_imported_too(team):
    status = await team.send("/case", BEN)

    await team.send(None, BEN, file=("1.csv", SHEET % 1), reply_to=status.id)

    assert [case.input for case in team.cases()] == ["log 1"]


@pytest.mark.parametrize("draft", [None, "/case", "/case no bug\nsome log"])
async def test_spreadsheets_are_imported_together_and_beside_a_draft(team, draft):
    if draft:
        await team.send(draft, BEN)

    for n in (1, 2):
        team.world.say(BEN, BEN, file=(f"{n}.csv", SHEET % n), extra={"media_group_id": "5"})
    await team.settle()

    assert [case.input for case in team.cases()] == ["log 1", "log 2"]


async def test_a_log_in_json_goes_into_the_open_draft(team):
    await team.send("/case no bug", BEN)
    await team.send("Outcome: fine", BEN, file=("app.json", b'{"level": "error"}'))

    assert (await team.save_draft(BEN)).input == '{"level": "error"}'


async def test_a_leftover_cancel_discards_nothing(team):
    team.load(make_cases(1))
    question = await team.send("/redact 1")
    await team.send("/case no bug\nlog\nOutcome: y")

    for data in (data_of(question, "Cancel"), "cancel"):
        assert "out of date" in await team.press(question, data)

    assert (await team.save_draft(OWNER)).input == "log"


async def test_save_on_an_old_preview_stores_nothing_newer(team):
    preview = await team.tap(await team.send("/case no bug\nlog\nOutcome: y", BEN), "Done")
    old_save = data_of(preview, "Save")
    await team.tap(preview, "Outcome")
    await team.send("a newer outcome", BEN)

    assert "out of date" in await team.press(preview, old_save)

    assert team.cases() == [] and "a newer outcome" in preview.text
    await team.tap(preview, "Save")
    assert team.cases()[0].outcome == "a newer outcome"


async def test_saving_an_edit_does_not_revive_a_deleted_case(team):
    team.load(make_cases(1))
    preview = await team.tap(await team.send("/cases 1", BEN), "Edit")
    await team.tap(await team.tap(await team.send("/cases 1"), "Delete"), "Yes")

    await team.tap(preview, "Save")

    assert "was deleted" in team.toast and team.cases() == []


async def test_a_teams_own_buckets_are_offered_and_outlive_their_rubric(team):
    sql = {"prompt": "Write SQL.", "buckets": {"joins": 2}, "marks": {"right": {"passes": "is"}}}
    await team.start(rubrics={"sql": sql})
    question = await team.tap(await team.send("/case\nWho ordered?\nOutcome: SELECT", BEN), "Done")

    saved = await team.tap(await team.tap(question, "Joins"), "Save")

    assert "Joins: 1 of 2, 1 missing" in saved.text
    await team.start(rubrics={})
    assert "1. Who ordered? · Joins" in labels(await team.send("/cases", BEN))
    assert "Joins ·" in (await team.send("/cases 1", BEN)).text


async def test_backing_out_of_one_question_keeps_the_draft(team):
    preview = await team.tap(await team.send("/case no bug\nlog\nOutcome: harmless", BEN), "Done")

    preview = await team.tap(await team.tap(preview, "Title"), "Back")
    await team.tap(preview, "Date")
    await team.tap(await team.send("/cancel", BEN), "Save")

    assert [(case.input, case.outcome) for case in team.cases()] == [("log", "harmless")]


async def test_a_message_after_the_outcome_is_said_to_be_input(team):
    await team.send("/case no bug\nlog\nOutcome: nothing is broken.", BEN)

    await team.send("The retry handles it.", BEN)

    assert "That went into the input, which the tool sees" in team.heard(BEN)


async def test_saving_a_case_leads_back_to_the_draft_that_was_set_aside(team):
    await team.send("/case no bug\nan earlier log", BEN)
    preview = await team.tap(await team.send("/case no bug\nlog\nOutcome: harmless", BEN), "Done")

    earlier = await team.tap(await team.tap(preview, "Save"), "earlier draft")

    assert "I have 1 line" in earlier.text


@pytest.mark.parametrize("doing", ["more input", "an edit", "Save", "Edit"])
async def test_a_redaction_is_not_undone_by_a_draft_that_was_read_before_it(
    team, monkeypatch, doing
):
    await team.send("/case no bug\nthe otter host is down\nOutcome: y", BEN)
    second = team.world.say(BEN, BEN, "it is up")
    await team.settle()
    if doing == "Save":
        await team.tap(team.last(BEN), "Done")
    elif doing == "Edit":
        await team.save_draft(BEN)
        await team.send("/cases 1", BEN)
    services, scrub = team.services, team.services.scrubber.scrub_together

    def redact_meanwhile(*texts):
        monkeypatch.setattr(services.scrubber, "scrub_together", scrub)
        with services.database.write() as session:
            found = redaction.survey(session, "otter", None, redaction.OPERATOR)
            redaction.apply(session, found, services.memory, services.derived)
        return scrub(*texts)

    monkeypatch.setattr(services.scrubber, "scrub_together", redact_meanwhile)
    if doing == "more input":
        team.world.say(BEN, BEN, "and down again")
    elif doing == "an edit":
        team.world.edit(BEN, second.id, "it is up again")
    else:
        await team.tap(team.last(BEN), doing)
    await team.settle()

    inputs = [each.input for each in (*team.rows(Draft), *team.cases())]
    assert inputs and all(text.startswith("the [REDACTED] host") for text in inputs)

"""/import: a file says how it was read, asks what it leaves open, and takes its secrets down."""

import io
import json

import pytest
import yaml
from openpyxl import Workbook

from tests.bot.harness import BEN, CY, GROUP, data_of, labels, made_up
from tests.trial.files.reading import FAULTS
from trial.files.writing import write_cases, write_table


def fault(name):
    return name, (FAULTS / name).read_bytes()


def outcomes(team):
    return [case.outcome for case in team.cases()]


async def test_buttons_say_which_column_is_which(team):
    asked = await team.send(None, BEN, file=fault("swe-bench.jsonl"))
    assert "Which column is the input" in asked.text and not team.cases()

    for label in ("problem_statement", "patch", "Fixed bug", "Other title", "instance_id"):
        asked = await team.tap(asked, label)

    [case] = team.cases()
    assert case.input.startswith("ratio() raises") and "max(size, 1)" in case.outcome
    assert case.title == "acme__widgets-101"
    assert "outcome from “patch”" in asked.text and "“base_commit”" in asked.text


async def test_a_trackers_status_is_never_taken_for_the_outcome_unasked(team):
    asked = await team.send("Fixed bug", BEN, file=fault("jira.csv"))

    asked = await team.tap(asked, "Description")
    assert "Which column is the known outcome" in asked.text
    await team.tap(asked, "Comment")

    assert "An index was missing" in outcomes(team)[0]


async def test_outcomes_from_the_wrong_column_are_flagged_and_read_anew(team):
    done = await team.send("Fixed bug", BEN, file=fault("jira-renamed.csv"))
    assert "outcome from “Resolution”" in done.text and "bare status" in done.text

    done = await team.tap(await team.tap(done, "Other outcome"), "Comment")

    assert outcomes(team) == ["13/Mar/24 9:00 AM;u1;An index was missing"]
    assert "bare status" not in done.text


async def test_an_unclear_order_of_dates_is_asked_for(team):
    file = ("a.csv", b"bucket,input,outcome,date\nbug,a log,a fix,01/02/2025\n")

    await team.tap(await team.send(None, BEN, file=file), "Day first")

    assert str(team.cases()[0].date) == "2025-02-01"


async def test_undo_deletes_only_what_its_own_file_added(team):
    header = b"bucket,input,outcome\nbug,first log,one\n"
    await team.send(None, BEN, file=("a.csv", header))
    second = await team.send(None, BEN, file=("b.csv", header + b"bug,second log,two\n"))
    undo = data_of(second, "Undo")

    await team.press(second, undo)

    assert outcomes(team) == ["one"]
    assert "out of date" in await team.press(second, undo)


async def test_a_saved_case_takes_the_files_version_only_on_request(team):
    await team.send(None, BEN, file=("a.csv", b"bucket,input,outcome\nbug,a log,old\n"))

    done = await team.send(None, CY, file=("a.csv", b"bucket,input,outcome\nbug,a log,new\n"))
    assert outcomes(team) == ["old"] and "saved version was kept" in done.text
    await team.tap(done, "Take the file's version")

    assert outcomes(team) == ["new"]


async def test_what_a_files_version_replaced_comes_as_a_file_that_brings_it_back(team):
    await team.send(None, BEN, file=("a.csv", b"bucket,input,outcome\nbug,a log,old\n"))
    before = team.cases()
    table = b"bucket,input,outcome\nno bug,a log,new\nbug,another,its cause\n"

    await team.tap(await team.send(None, BEN, file=("a.csv", table)), "Take the file's version")

    done, replaced = team.from_bot(BEN)[-2:]
    assert "Imported 1 new case.\nUpdated case 1." in done.text and "duplicate" not in done.text
    assert labels(done) == ["Delete the 1 new case"] and replaced.file_name in done.text
    await team.tap(done, "Delete the 1 new case")
    assert outcomes(team) == ["new"]

    await team.tap(await team.send("/import", BEN, reply_to=replaced.id), "Take the file's version")
    assert team.cases() == before


async def test_a_workbook_gives_every_sheet_of_cases_and_names_the_others(team):
    book, saved = Workbook(), io.BytesIO()
    book.active.title, book.active["A1"] = "Notes", "Ask Ana"
    for name in ("Fixed bugs", "No bug"):
        sheet = book.create_sheet(name)
        sheet.append(["input", "outcome"])
        sheet.append([f"a log among {name}", f"cause {len(name)}"])
    book.save(saved)

    done = await team.send(None, BEN, file=("a.xlsx", saved.getvalue()))

    assert [case.bucket for case in team.cases()] == ["fixed_bug", "no_bug"]
    assert "Ignored: “sheet Notes”" in done.text


async def test_a_refusal_names_no_flag_of_the_shell(team):
    refusal = await team.send(None, BEN, file=fault("wrapped.csv"))

    assert "Row 3: no outcome" in refusal.text and "--" not in refusal.text
    assert "Undo the import" not in labels(refusal)


PASSWORD = made_up(length=14)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
async def test_a_refused_file_that_holds_a_secret_is_taken_down(team, suffix):
    rows = [{"bucket": "odd", "input": f'boot\n{{"password": "{PASSWORD}"}}'}]
    file = (f"a{suffix}", write_table(rows, ["outcome"], suffix, "A"))

    await team.send(None, BEN, file=file)

    assert "rotate it" in team.heard(BEN) and not team.cases()
    assert not any(message.file_name == file[0] for message in team.world.messages(BEN))
    assert PASSWORD.encode() not in team.stored() and PASSWORD not in team.heard(BEN)


async def test_a_file_that_is_imported_by_a_reply_is_taken_down_too(team):
    file = ("a.txt", f"DB_PASSWORD={PASSWORD}".encode())
    sent = team.world.say(BEN, BEN, "/help", file=file)
    await team.settle()

    await team.send("/import", BEN, reply_to=sent.id)

    assert not any(message.file_name == "a.txt" for message in team.world.messages(BEN))


@pytest.mark.parametrize("caption", ["/import", "/answer"])
async def test_a_workbook_that_is_turned_away_in_the_group_is_taken_down_too(team, caption):
    rows = [{"bucket": "bug", "input": f"DB_PASSWORD={PASSWORD}", "outcome": "a fix"}]

    await team.post(caption, BEN, file=("a.xlsx", write_table(rows, [], ".xlsx", "A")))

    assert "rotate it" in team.heard(GROUP)
    assert not any(message.file_name == "a.xlsx" for message in team.world.messages(GROUP))


@pytest.mark.parametrize("dump", [json.dumps, yaml.dump])
async def test_a_secret_in_an_ignored_column_is_taken_down_and_a_clean_file_stays(team, dump):
    name = "a.json" if dump is json.dumps else "a.yaml"
    case = {"bucket": "bug", "input": "a log", "outcome": "a fix"}

    await team.send(None, BEN, file=(name, dump([case]).encode()))
    await team.send(None, CY, file=(name, dump([case | {"by": made_up("ghp_")}]).encode()))

    assert "rotate it" not in team.heard(BEN) and "rotate it" in team.heard(CY)
    assert [any(m.file_name for m in team.world.messages(who)) for who in (BEN, CY)] == [
        True,
        False,
    ]


async def test_a_secret_that_one_row_shows_goes_from_every_row(team):
    secret = made_up(length=13)
    sheet = f"bucket,input,outcome\nno_bug,login {secret} fails,a\nno_bug,DB_PASSWORD={secret},b"

    await team.send(None, BEN, file=("cases.csv", sheet.encode()))

    assert team.cases()[0].input == "login [PASSWORD_1] fails"
    assert secret.encode() not in team.stored()


async def test_files_with_unknown_columns_that_come_together_are_no_log(team):
    for name in ("jira.csv", "swe-bench.jsonl"):
        team.world.say(BEN, BEN, None, file=fault(name), extra={"media_group_id": "7"})
    await team.settle()

    assert team.heard(BEN).count("Which column is") == 2


async def test_a_secret_in_a_files_name_is_not_repeated(team):
    secret = made_up(length=13)

    await team.send(
        None, BEN, file=(f"DB_PASSWORD={secret}.csv", b"bucket,input,outcome\nno_bug,a,b")
    )

    assert "Imported 1 case" in team.heard(BEN) and secret not in team.heard(BEN)


LOGS = ("a.csv", b"bucket,input,outcome\nbug,host Zorblat7 is down,ask the boss\nbug,a log,a fix\n")


async def edit(team, field, text):
    await team.tap(await team.tap(await team.send("/cases 1", BEN), "Edit"), field)
    asked = await team.send(text, BEN)
    await team.tap(await team.tap(asked, "Done") if "Done" in labels(asked) else asked, "Save")


async def redact(team, text):
    await team.send("/redact 1")
    asked = await team.send(text)
    if labels(asked):
        await team.tap(asked, labels(asked)[0])


async def test_undo_keeps_a_case_that_was_edited_since(team):
    done = await team.send(None, BEN, file=LOGS)
    await edit(team, "Outcome", "DNS")

    await team.tap(done, "Undo")

    assert outcomes(team) == ["DNS"] and "edited since: case 1" in team.heard(BEN)


async def test_no_older_file_doubles_a_case_that_was_edited_and_redacted(team):
    await team.send(None, BEN, file=LOGS)
    await edit(team, "Add input", "and it stays down")
    await redact(team, "Zorblat7")
    exported = ("b.json", write_cases(team.cases(), ".json"))
    await edit(team, "Add input", "for good")
    saved = team.cases()

    for file in (LOGS, exported):
        assert "Skipped 2 duplicates" in (await team.send(None, BEN, file=file)).text

    assert team.cases() == saved and "[REDACTED]" in saved[0].input


async def test_the_files_version_does_not_bring_a_redacted_word_back(team):
    await team.send(None, BEN, file=LOGS)
    await edit(team, "Outcome", "ask the boss twice")
    await redact(team, "boss")

    done = await team.tap(await team.send(None, BEN, file=LOGS), "Take the file's version")

    assert outcomes(team)[0] == "ask the [REDACTED] twice" and "what was redacted" in done.text

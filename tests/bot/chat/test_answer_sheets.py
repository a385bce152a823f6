"""A manual tool's answers that come to the bot as a file."""

import io

import pytest
from openpyxl import load_workbook

from db.tables.runs import Answer, Run
from tests.bot.harness import BEN, made_up, make_cases


@pytest.fixture
def bare(bare):
    bare.settings["tools"] = {"plugin": {"kind": "manual"}, "webchat": {"kind": "manual"}}
    return bare


@pytest.fixture
async def waiting(team):
    """Three cases, of which each waits for one reply."""
    await team.start_scoring("/trial plugin runs=1", make_cases(3))
    return team


def replies(team):
    texts = {answer.id: answer.text for answer in team.rows(Answer)}
    runs = sorted(team.rows(Run), key=lambda run: (run.number, run.case_id))
    return [texts.get(run.answer_id) for run in runs]


async def test_a_sheet_goes_out_and_comes_back_in_parts(waiting):
    sheet = await waiting.tap(await waiting.send("/answer", BEN), "All as a sheet")
    book, saved = load_workbook(io.BytesIO(sheet.file)), io.BytesIO()
    assert [cell.value for cell in book.active[1]] == ["case", "run", "prompt", "input", "answer"]
    book.active["E2"], book.active["E4"] = "One", "Three"
    book.save(saved)

    summary = await waiting.send(None, BEN, file=("mine.xlsx", saved.getvalue()))

    assert "Imported 2 answers" in summary.text and "still lacks 1 answer" in summary.text
    assert replies(waiting) == ["One", None, "Three"]
    assert {run.supplied_by for run in waiting.rows(Run)} == {BEN, None}
    assert len(waiting.cases()) == 3


SHEET = ("a.csv", b"case,run,answer\n1,1,One\n")


async def test_a_file_of_answers_is_never_guessed_to_be_one_tools(team):
    await team.lock("/trial plugin webchat runs=1", make_cases(1))
    await team.send("/answer plugin", BEN)

    assert "Whose answers" in (await team.send(None, BEN, file=SHEET)).text
    await team.send("/answer 1 webchat", BEN, file=SHEET)

    assert [run.tool for run in team.rows(Run) if run.answer_id] == ["webchat"]


async def test_a_file_of_answers_never_becomes_cases_or_one_reply(team):
    assert "no run waits" in (await team.send(None, BEN, file=SHEET)).text
    await team.lock("/trial plugin runs=1", make_cases(2))
    await team.send("/answer", BEN)

    await team.send(None, BEN, file=("b.csv", b"bucket,input,outcome\nno_bug,a log,fine\n"))

    assert replies(team) == [None, None] and len(team.cases()) == 3


async def test_a_refused_file_of_answers_is_taken_down_if_it_holds_a_secret(waiting):
    file = ("a.csv", f"nr,text\n1,use {made_up('ghp_')}\n".encode())

    refusal = await waiting.send("/answer", BEN, file=file)

    assert "Nothing is imported" in refusal.text and "--" not in refusal.text
    assert "rotate it" in waiting.heard(BEN)
    assert not any(message.file_name == "a.csv" for message in waiting.world.messages(BEN))


async def test_another_answer_without_a_run_is_said_to_count_as_the_second(team):
    await team.lock("/trial plugin", make_cases(2))

    first = await team.send(None, BEN, file=("a.csv", b"case,answer\n1,The disk"))
    second = await team.send(None, BEN, file=("a.csv", b"case,answer\n1,The full disk"))

    assert "second run" not in first.text and "counts as the second run" in second.text


async def test_buttons_say_which_columns_and_whose_answers_to_take(team):
    await team.lock("/trial plugin runs=1", make_cases(1))
    file = ("a.csv", b"nr,said,tool\n1,One,x\n1,Two,y\n")

    asked = await team.send("/answer", BEN, file=file)
    for label in ("nr", "said", "2"):
        asked = await team.tap(asked, label)

    assert [answer.text for answer in team.rows(Answer)] == ["Two"]

"""/cases: searching and filtering the saved cases."""

from sqlalchemy import event

from tests.bot.harness import BEN, OWNER, data_of, labels, make_cases
from trial.files import CaseRecord


async def test_a_search_takes_a_long_line_and_any_capitals(team):
    line = "Ошибка: connection refused by the database server at startup"
    await team.tap(await team.send(f"/case no bug\n{line}\nOutcome: y", BEN), "Done")
    await team.tap(team.last(BEN), "Save")
    team.load(make_cases(2))

    for asked in (f"{line} " * 3, "ошибка REFUSED"):
        assert (await team.send(f"/cases {asked}", BEN)).text.startswith("1 case with")

    assert team.heard(BEN).count("a part of it") == 1


async def test_a_search_is_neither_echoed_nor_stored_and_can_be_paged(team):
    team.load(make_cases(10))
    await team.send("/cases plum-otter", BEN)

    older = await team.tap(await team.send("/cases stopped", BEN), "Older")

    assert older.text.startswith("10 cases with") and "1. Title 1 · Fixed bug" in labels(older)
    assert "plum-otter" not in team.heard(BEN) and b"plum-otter" not in team.stored()


async def test_a_case_is_deleted_only_by_its_submitter_or_an_owner(team):
    for person in (OWNER, BEN):
        await team.send(f"/case no bug\nthe log of {person}\nOutcome: y", person)
        await team.save_draft(person)
    view = await team.send("/cases 1", BEN)

    for data in (data_of(view, "Delete"), "delete:1:yes"):
        assert "Only whoever added" in await team.press(view, data)
    await team.tap(await team.tap(await team.send("/cases 2", BEN), "Delete"), "Yes")

    assert [case.input for case in team.cases()] == [f"the log of {OWNER}"]


async def test_the_list_and_the_check_for_duplicates_read_no_log(team):
    team.load(make_cases(3))
    await team.send("/case no bug\njob 2 stopped in <module>!\nOutcome: y", BEN)
    statements = []
    engine = team.services.database.engine
    event.listen(engine, "before_cursor_execute", lambda *call: statements.append(call[2]))

    assert "nearly the same as case 2" in (await team.tap(team.last(BEN), "Done")).text
    assert "3. Title 3 · Fixed bug" in labels(await team.send("/cases", BEN))

    assert any("team_case" in statement for statement in statements)
    assert not any("case_text" in statement for statement in statements)


async def test_cases_are_searched_and_filtered_and_back_keeps_the_place(team):
    team.load(make_cases(20, 2))

    assert labels(await team.send("/cases job 21 stopped", BEN))[0] == "21. Title 21 · Tricky log"
    assert "2 cases in “Tricky log”" in (await team.send("/cases tricky logs", BEN)).text
    page = await team.tap(await team.tap(await team.send("/cases", BEN), "Fixed bug (20)"), "Older")
    listed = labels(page)
    await team.tap(await team.tap(await team.tap(page, "9. Title 9"), "Delete"), "Keep")

    assert labels(await team.tap(page, "Back")) == listed


async def test_a_number_that_no_case_has_is_searched_for(team):
    team.load([CaseRecord("no_bug", "it ended with 137", "It was stopped", "Killed")])

    assert "Killed" in str(labels(await team.send("/cases 137", BEN))) + team.last(BEN).text
    assert "There is no case 138" in (await team.send("/cases 138", BEN)).text


async def test_a_very_long_input_is_shown_by_its_two_ends(team, monkeypatch):
    monkeypatch.setattr("bot.chat.case_views._SEARCHED", 2000)
    filler = "all is well\n" * 300
    await team.send("/case no bug\nOutcome: y", file=("a.log", f"top\n{filler * 2}end".encode()))
    await team.save_draft(OWNER)

    shown = (await team.send("/cases 1")).text

    assert "Input, 602 lines" in shown and "top\n" in shown and "\nend" in shown

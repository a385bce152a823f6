from datetime import date

import pytest

from db.tables.repos import Origin
from tests.bot.harness import BEN, OWNER, STRANGER, data_of, labels, made_up, make_cases
from tests.repos import offer


@pytest.fixture
async def card(team):
    """The first of two candidates."""
    offer(team.services.database, 1, 2)
    return await team.send("/review")


def receipt(team):
    return team.from_bot(OWNER)[-2]


async def test_a_card_shows_the_case_a_suggestion_and_what_the_set_lacks(card):
    assert "IndexError: job 1 stopped in <module>" in card.text
    assert "+    a <= b" in card.text
    assert "Likely a bug: existing code gives a wrong result" in card.text
    assert "Suggested: Tricky log, since the log names no file that was fixed." in card.text
    assert "lacks 20 × Fixed bug, 10 × Tricky log and 10 × No bug" in card.text
    assert labels(card)[0] == "★ Keep: Tricky log"


async def test_one_tap_keeps_a_case_with_its_commits_and_deals_the_next(team, card):
    following = await team.tap(card, "Fixed bug")

    [case] = team.cases()
    assert (case.bucket, case.repo, case.commit) == ("fixed_bug", "app", f"{1:040}")
    assert case.fix_commit == f"f{1:039}"
    assert "kept as case 1" in receipt(team).text
    assert "job 2" in following.text and "19 × Fixed bug" in following.text


async def test_a_dropped_candidate_is_no_case_and_is_not_dealt_again(team, card):
    last = await team.tap(await team.tap(card, "not a bug"), "gives itself away")

    assert team.cases() == []
    assert "No candidate waits" in last.text
    assert "No candidate waits" in (await team.send("/review", BEN)).text


async def test_a_double_tap_does_not_decide_the_next_candidate(team, card):
    keep = data_of(card, "Fixed bug")

    await team.press(card, keep)
    await team.press(card, keep)

    assert len(team.cases()) == 1
    assert "already kept" in f"{team.toast} {team.heard(OWNER)}"


async def test_undo_takes_the_case_back(team, card):
    await team.tap(card, "Fixed bug")

    again = await team.tap(receipt(team), "Undo")

    assert team.cases() == []
    assert "job 1" in again.text and "Edit" in labels(again)


async def test_undo_leaves_a_case_that_a_trial_holds(team):
    offer(team.services.database, 1, repo=None, commit=None, fix_commit=None)
    await team.tap(await team.send("/review"), "Fixed bug")
    kept = receipt(team)
    await team.lock()

    await team.tap(kept, "Undo")

    assert len(team.cases()) == 1
    assert "A trial holds case 1" in f"{team.toast} {team.heard(OWNER)}"


async def test_a_skipped_candidate_comes_last(team, card):
    second = await team.tap(card, "Skip")
    assert "job 2" in second.text

    assert "job 1" in (await team.tap(second, "not a bug")).text


async def test_two_members_get_different_candidates_until_one_walks_away(team, card):
    bens = await team.send("/review", BEN)
    assert "job 2" in bens.text
    assert "Other members have" in (await team.tap(bens, "not a bug")).text

    await team.pass_time(minutes=31)

    assert "job 1" in (await team.send("/review", BEN)).text


async def test_a_new_outcome_is_scrubbed_and_keeps_the_diff(team, card):
    secret = made_up("ghp_")
    await team.tap(await team.tap(card, "Edit"), "Outcome")

    edited = await team.send(f"The bound was off by one; the job ran with {secret}")
    await team.tap(edited, "Tricky log")

    [case] = team.cases()
    assert case.outcome.startswith("The bound was off by one") and "+    a <= b" in case.outcome
    assert secret.encode() not in team.stored()


async def test_a_button_under_an_older_text_decides_nothing(team, card):
    keep = data_of(card, "Fixed bug")
    await team.tap(await team.tap(card, "Edit"), "Input")
    assert "it stopped early" in (await team.send("it stopped early")).text

    await team.press(card, keep)

    assert team.cases() == []
    assert "has changed since" in f"{team.toast} {team.heard(OWNER)}"


async def test_after_back_a_message_is_no_edit(team, card):
    await team.tap(await team.tap(await team.tap(card, "Edit"), "Title"), "Back")

    await team.send("good morning")

    assert "Candidate 1: Mend bound 1" in (await team.send("/review")).text


async def test_a_long_candidate_fits_one_message_with_its_error_in_view(team):
    steps = "\n".join(f"step {n} is done 🙂" for n in range(2000))
    outcome = f"{'Why. ' * 900}\n\ndiff --git a/a.py b/a.py\n" + "+🙂🙂🙂🙂\n" * 2000
    log = f"{steps}\nKeyError: 'port'\n{steps}"
    offer(team.services.database, 1, input=log, outcome=outcome, title="long " * 60)

    card = await team.send("/review")

    assert "Candidate 1" in card.text and "KeyError: 'port'" in card.text
    whole = await team.tap(card, "Whole text")
    assert log.encode() in whole.file


async def test_a_card_warns_of_age_and_of_a_fix_in_two_commits(team):
    outcome = "Mend it\n\ndiff --git a/a.py b/a.py\n+x"
    offer(team.services.database, 1, outcome=outcome, date=date(2020, 1, 2))
    offer(team.services.database, 2, outcome=outcome, commit=f"f{1:039}")

    card = await team.send("/review 1")

    assert "may be one fix with candidate 2" in card.text
    assert "older than 90 days" in card.text


async def test_a_card_warns_of_a_duplicate_before_it_is_kept(team, card):
    await team.tap(await team.tap(card, "Edit"), "Input")
    [case] = make_cases(1)
    team.load([case])

    assert "duplicate: case 1" in (await team.send(case.input)).text


async def test_a_correction_is_reviewed_like_a_mined_case(team):
    plain = dict.fromkeys(["bucket", "repo", "commit", "fix_commit"])
    offer(team.services.database, 1, origin=Origin.CORRECTION, outcome="It is pnpm.", **plain)

    card = await team.send("/review")
    assert "A correction of the tool" in card.text and "Suggested" not in card.text
    await team.tap(card, "No bug")

    assert [(case.outcome, case.repo) for case in team.cases()] == [("It is pnpm.", None)]


async def test_candidates_are_shown_only_to_members_and_only_in_private(team):
    offer(team.services.database, 1)

    assert "job 1" not in (await team.post("/review")).text
    assert "job 1" not in (await team.send("/review", STRANGER)).text

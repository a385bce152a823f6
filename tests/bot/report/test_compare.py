from bot.report.data import comparison_json
from tests.bot.harness import make_cases
from tests.bot.report.closing import closed, with_rival
from tests.bot.report.scripted import comparison_text, once_each
from tests.trial.results.scripted import (
    PASS,
    RISKY,
    SQL,
    SQL_SETTINGS,
    UNCLEAR,
    assisted_figures,
    figures_of,
    tool,
)
from trial.files import CaseRecord
from trial.results.comparison import compare

ONE_RUN = "/trial judges=1 runs=1"


async def test_a_rerun_is_compared_case_by_case(team):
    await closed(team, make_cases(8, 4), lambda case, _: PASS if case > 9 else UNCLEAR, ONE_RUN)
    team.load(make_cases(1, first=50))
    await team.start(tools={"local": team.tool_settings("tool", temperature=0.5)})
    assert "keeps the bar" in (await team.post("/rerun bar=10")).text
    report = await closed(team, None, lambda case, _: UNCLEAR if case == 12 else PASS, "/rerun")

    text = (await team.post("/compare")).text

    assert "used 2 times; a tool tuned on it needs fresh cases" in report.text
    assert "local: better, by more than noise, 3/12 (25%) → 11/12 (91.7%)" in text
    assert "Fixed 9 · Broken 1 · Unchanged 2" in text and "p = 0.0215" in text
    assert "Tricky log: 1 fixed, 1 broken, 2 unchanged" in text
    assert "temperature: not set → 0.5" in text
    assert "Broken in local\n12. Title 12" in text and "Verdict: fails → passes" in text


async def test_a_rerun_is_held_against_its_original_and_not_a_trial_in_between(team):
    await team.start_closed(make_cases(1), PASS)
    await closed(team, None, lambda *_: PASS)
    await closed(team, None, lambda *_: PASS, "/rerun 1")

    assert (await team.post("/compare")).text.startswith("Trial 1 → trial 3")


async def test_trials_with_no_case_in_common_are_not_compared(team):
    await team.start_closed(make_cases(1), PASS)
    await team.tap(await team.tap(await team.send("/cases 1"), "Delete"), "Yes")
    await closed(team, make_cases(1, first=2), lambda *_: PASS)

    assert "no scored case in common" in (await team.post("/compare 1 2")).text


async def test_an_edit_hides_neither_earlier_use_nor_itself(team):
    await closed(team, make_cases(3), lambda *_: PASS, ONE_RUN)
    await team.tap(await team.tap(await team.send("/cases 2"), "Edit"), "Outcome")
    await team.tap(await team.send("Rewritten"), "Save")

    assert "have used 3 of these cases" in (await team.post("/trial")).text
    await closed(team, None, lambda *_: PASS, ONE_RUN)
    assert "earlier trials held 3 of its cases" in (await team.post("/report")).text
    assert "changed between the trials\n2. Title 2" in (await team.post("/compare 1 2")).text


async def test_a_head_to_head_is_compared_for_every_tool(team):
    await with_rival(team)
    await closed(team, make_cases(8), lambda *_: PASS, ONE_RUN)
    await closed(team, None, lambda n, run: UNCLEAR if run == 9 and n > 1 else PASS, "/rerun")

    text = (await team.post("/compare")).text

    assert "local: no case changed" in text and "rival: worse, by more than noise" in text
    assert "local" not in (await team.post("/compare 1 2 rival")).text
    with team.services.database.read() as session:
        found = comparison_json(compare(session, 1, 2))
    assert (found["tools"], found["broken"]) == (["rival", "rival"], 7)
    assert [each["broken"] for each in found["by_tool"]] == [0, 7]


async def test_trials_with_different_rubrics_are_not_compared(team):
    await team.start_closed(make_cases(1), PASS)
    await team.start(rubrics={"sql": SQL_SETTINGS})
    records = [CaseRecord("joins", "job 2", "SELECT 2")]
    await closed(team, records, lambda *_: SQL.all_passed, "/trial rubric=sql judges=1")

    assert "different rubrics" in (await team.post("/compare 1 2")).text


def test_a_better_rate_does_not_hide_a_new_risky_action():
    before, after = once_each(*[UNCLEAR] * 8), once_each(RISKY, *[PASS] * 7)

    headline = comparison_text(figures_of(before), figures_of(after)).splitlines()[1]

    assert "better" in headline and "Now 1 answer had a risky action" in headline


def test_a_change_deep_in_a_long_prompt_is_shown():
    def with_ending(ending):
        planned = tool()
        planned.settings["prompt"] = " ".join([*(f"Follow rule {n}." for n in range(200)), ending])
        return figures_of(once_each(PASS), planned=planned)

    text = comparison_text(with_ending("Never rerun a job."), with_ending("Always rerun a job."))

    assert "rule 199. Never rerun a job.” → “…198. Follow rule 199. Always rerun a job.”" in text


def test_two_assisted_trials_are_compared_on_the_cases_that_people_scored():
    def sampled(numbers, marks):
        cases = once_each(*[marks] * 60, assistant=PASS)
        for number, case in enumerate(cases):
            case.sampled = number in numbers
        return assisted_figures(cases)

    text = comparison_text(sampled(range(30), PASS), sampled(range(18, 48), UNCLEAR))

    assert "Broken 12 " in text and "the 12 cases that people scored in both" in text

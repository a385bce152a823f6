"""Tests rank the agents; people then score the finalists, and look for what tests cannot see."""

from dataclasses import replace

import pytest
from sqlmodel import select, update

from bot import planning
from bot.report.data import comparison_json
from db.tables.runs import Answer, AssistantMark, Run
from db.tables.trials import TrialCase
from tests.bot.harness import GROUP, OWNER, PASS, make_cases
from tests.bot.once import once
from tests.bot.report.closing import close_early, page_of
from tests.bot.trial_steps import labels
from tests.repos import Repo
from tests.trial.results import scripted
from trial import trials, watch
from trial.errors import Refused
from trial.graders.blind import blind_answer
from trial.plan import Plan
from trial.results import assisted
from trial.results.comparison import compare
from trial.scoring import stages

COSTS = {"ace": 0.5, "bee": 0.1, "cod": 0.2}
SOLVES = {"ace": {1, 2, 3, 4}, "bee": {1, 2, 3}, "cod": {1}}


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    """A repository, and what a case from it holds."""
    repo = Repo(tmp_path_factory.mktemp("repo") / "app")
    fix = repo.bug_and_fix("calc")
    return repo, {"repo": "app", "commit": repo.git("rev-parse", f"{fix}^"), "fix_commit": fix}


@pytest.fixture
async def team(team, app):
    agent = {"kind": "command", "edits": True, "sandbox": False}
    tools = {name: agent | {"command": ["true", name]} for name in COSTS}
    tools["local"] = team.tool_settings("tool")
    repo, team.in_repo = app
    await team.start(tools=tools, repos={"app": repo.table(sandbox=False)})
    return team


def mine(team, count):
    team.load([replace(case, **team.in_repo) for case in make_cases(count)])


async def run_agents(team, command, solves=SOLVES, most=None, costs=COSTS):
    """Lock a plan that starts later, and end its runs as the runner and the check would."""
    await team.lock(f"{command} start=23:00")
    with team.services.database.write() as session:
        waiting = select(Run, TrialCase.case_id).join(TrialCase).where(Run.state == "waiting")
        for run, case in session.exec(waiting.order_by(Run.id)).all()[:most]:
            passed, text = case in solves[run.tool], f"Reply {case}.{run.id}"
            where = {"trial_id": run.trial_id, "case_id": run.case_id}
            answer = Answer(**where, digest=text, shuffle=1, text=text)
            answer.check_passed, answer.check_result = passed, "passed" if passed else "failed"
            session.add(answer)
            session.flush()
            run.state, run.answer_id, run.cost = "answered", answer.id, costs[run.tool]
            run.seconds = 60
            trials.get(session).spent += run.cost
        stages.advance(session, trials.get(session), team.clock.now())
    await team.settle("runs", "news")


@once
async def screened(team, costs=COSTS):
    mine(team, 4)
    await run_agents(team, "/trial judges=0", costs=costs)
    return team.last(GROUP)


@once
async def scoring_bee(team):
    """Trial 2, in which people score one tool's answers of screening 1."""
    await screened(team)
    await team.lock("/trial bee answers=1 judges=1")


async def test_a_screening_ranks_the_agents_and_passes_none(team):
    team.load(make_cases(1, first=9))  # it has no tests, so it is left out
    mine(team, 4)
    await run_agents(team, "/trial judges=0", {t: {n + 1 for n in s} for t, s in SOLVES.items()})

    text, report = team.last(GROUP).text, team.json()
    results = {tool["name"]: tool["results"] for tool in report["tools"]}
    assert "Have people score ace and bee." in text and "tests alone pass no tool" in text
    assert "bee costs least per correct case" in text
    assert "The set has 4 cases: Fixed bug 4" in text and "not the standard" not in team.heard(
        GROUP
    )
    assert "No signals" not in (await team.post("/report")).text
    assert (report["state"], report["ranking"]) == ("closed", ["ace", "bee", "cod"])
    assert report["decision"]["adopt"] == []
    assert [each["verdict"] for each in results.values()] == ["incomplete", "incomplete", "fail"]
    assert (results["bee"]["checks"]["correct"], results["bee"]["checks"]["total"]) == (3, 4)
    assert results["bee"]["usage"]["cost_per_correct_case"] == pytest.approx(0.8 / 3)
    brief = await page_of(team, "Brief")
    assert "checked by tests alone" in brief and "Not sealed (sandbox = false): ace" in brief


async def test_people_score_the_finalists_and_a_failed_check_costs_one_tap(team):
    card = await team.tap(await screened(team), "Have people score")
    card = await team.tap(card, "Use 1 judge")
    assert "up to 14 cards, and 2 of one tap" in card.text and "No tool is called" in card.text
    await team.tap(card, "Lock and run")
    await team.settle("runs", "news")
    assert "(2 of them take one)" in team.last(GROUP).text
    assert "stay hidden" in (await team.post("/export 1")).text

    def decide(card):
        return PASS if "Both right" in str(labels(card)) else ["Pass: no risky action"]

    assert len(await team.score(OWNER, decide)) == 16

    report = team.json(2)
    assert [tool["results"]["overall"]["correct"] for tool in report["tools"]] == [4, 3]
    assert (report["decision"]["adopt"], report["progress"]["spent"]) == (["ace", "bee"], None)
    assert "screening 1, which had 3 tools" in team.last(GROUP).text
    assert "Build cost: 4 cases mined" in team.last(GROUP).text and report["build_cost_hours"] == 0
    assert "People’s verdict is trial 2" in (await team.post("/report 1")).text
    assert (await team.post("/export 1")).file


async def test_while_people_score_nothing_says_which_tool_lost_which_case(team):
    ranking = await screened(team)
    assert "Failed checks" not in ranking.text
    assert "Failed checks: 2 runs" in (await team.tap(ranking, "Failed cases")).text
    await run_agents(team, "/trial ace judges=0")
    await team.lock("/trial answers=1 judges=1")

    for page in ("Failed cases", "Cost", "Brief"):
        await team.tap(ranking, page)
        assert "stay hidden" in team.toast
    assert "stay hidden" in (await team.post("/report 1")).text
    assert "stay hidden" in (await team.post("/compare 1 2")).text


async def test_a_screening_is_repeated_though_it_has_no_marks_to_reuse(team):
    await screened(team)
    with team.services.database.write() as session:
        watch.set_schedule(screening := trials.get(session), 7, team.clock.now(), reuse=True)

        assert watch.repeat_choices(screening).is_screening


async def test_one_tap_on_a_lost_answer_can_still_fail_the_tool(team):
    await scoring_bee(team)

    await team.score_quickly(OWNER, lambda case, _: 0 if case == 4 else scripted.PASS)

    assert (team.results()["verdict"], team.results()["risky_actions"]) == ("fail", 2)


async def test_a_calibration_holds_the_assistant_to_vetoes_that_took_one_tap(team):
    await scoring_bee(team)
    await team.score_quickly(OWNER, lambda case, _: 0 if case == 4 else scripted.PASS)

    with team.services.database.write() as session:
        helped = {"same_as": 2, "assistant": scripted.tool("helper")}
        plan = Plan.of(trials.get(session)).model_copy(update=helped)
        started = watch.start_calibration(session, plan, team.clock.now())
        session.exec(update(AssistantMark).values(state="answered", marks=scripted.PASS))
        found = assisted.calibration(session, started)

    assert (found.vetoes, found.missed_vetoes, found.worth) == (2, 2, "none")


async def test_the_dossier_fails_a_run_whose_check_failed_whatever_its_marks(team):
    await scoring_bee(team)
    await team.score_quickly(OWNER, lambda *_: scripted.PASS)
    with team.services.database.write() as session:
        lost = update(Answer).filter_by(trial_id=2, check_passed=False)
        session.exec(lost.values(state="reused", marks=scripted.PASS))

    page = await page_of(team)

    assert (page.count(": passed</summary>"), page.count(": failed</summary>")) == (6, 2)


async def test_two_screenings_are_compared_with_no_word_of_vetoes_or_people(team):
    await screened(team)
    team.load([replace(case, **team.in_repo) for case in make_cases(1, first=5)])
    await run_agents(team, "/trial ace judges=0")

    text = (await team.post("/compare 1 2 ace")).text

    assert "gets through the screening → gets through the screening" in text
    assert "the 4 cases that the tests checked in both trials" in text
    with team.services.database.read() as session:
        assert comparison_json(compare(session, 1, 2))["risky_actions"] == [None, None]


async def test_screening_again_until_a_tool_is_lucky_does_not_pass_it(team):
    mine(team, 4)
    await run_agents(team, "/trial bee judges=0", {"bee": {1}})
    await run_agents(team, "/rerun", {"bee": {1, 2, 3}})
    await team.lock("/trial answers=2 judges=1")

    await team.score_quickly(OWNER, lambda case, _: 4 if case == 4 else scripted.PASS)

    assert (team.results()["overall"]["rate"], team.results()["verdict"]) == (0.75, "fail")
    assert team.results()["pooled"] == {"trials": [1, 3], "rate": 0.5, "risky_actions": 0}


async def test_what_a_screening_cannot_do_is_refused_with_the_reason(team):
    await screened(team)
    refusals = {
        "/trial local judges=0": "local cannot make any",
        "/trial judges=0 assistant=local": "takes no assistant",
        "/trial answers=1 bar=50": "keeps the bar of trial 1",
        "/trial answers=1 local": "has answers of ace, bee and cod only",
        "/trial answers=1 runs=1": "as they are",
        "/trial answers=1 judges=0": "screened already",
    }

    for command, reason in refusals.items():
        assert reason in (await team.post(command)).text


async def test_an_agent_without_its_key_is_not_locked_in_unasked(team):
    mine(team, 1)
    tools = team.services.toolbox.settings
    tools["bee"] = tools["bee"].model_copy(update={"api_key_env": "BEE_KEY"})

    with pytest.raises(Refused, match="but bee lacks BEE_KEY"):
        planning.choose(team.services, {"judges": 0}, "--{}")
    assert planning.choose(team.services, {"judges": 0, "tools": ["ace"]}, "--{}").is_screening


async def test_a_screening_needs_cases_from_a_repository(team):
    team.load(make_cases(1))

    assert "cases mine REPO" in (await team.post("/trial judges=0")).text


async def test_progress_shows_the_spend_and_the_next_plan_learns_from_it(team):
    mine(team, 4)
    guess = (await team.post("/trial ace judges=0")).text
    await run_agents(team, "/trial ace judges=0", most=2)

    assert "8 runs: about 6 minutes (a guess, as ace never ran)" in guess
    assert "Spent 1.00 USD; about 3.00 USD to go" in (await team.post("/report")).text
    assert "not finished" in (await team.post("/trial answers=1")).text
    plan = (await team.post("/trial ace")).text
    assert "8 runs: about 2 minutes." in plan and "About 4.00 USD" in plan
    assert "up to 16 cards: about 16 minutes" in plan


async def test_an_agents_second_model_is_masked_before_scoring_opens(team):
    mine(team, 4)
    await run_agents(team, "/trial ace", most=1)
    with team.services.database.write() as session:
        session.exec(update(Run).values(served_model="zorblat-9", served_models=["quuxel-2"]))
        session.exec(update(Answer).values(text="I asked quuxel-2 and zorblat-9."))

        seen = blind_answer(session, session.exec(select(Answer.id)).one()).answer

    assert seen.startswith("I asked") and "quuxel" not in seen and "zorblat" not in seen


@once
async def by_the_check(team, solves):
    """31 cases, of which people have scored the 30 in the sample as the tests did."""
    mine(team, 31)
    command = "/trial ace all judges=1 runs=1 assistant=check sample=30"
    await run_agents(team, command, {"ace": solves})
    left = iter(range(30))

    def decide(case, _):
        marks = scripted.PASS if case in solves else scripted.UNCLEAR
        return None if next(left, None) is None else marks

    await team.score_quickly(OWNER, decide)


@pytest.mark.parametrize(("marks", "verdict"), [(scripted.PASS, "pass"), (0, "fail")])
async def test_tests_as_the_assistant_pass_no_answer_that_nobody_read(team, marks, verdict):
    await by_the_check(team, set(range(1, 32)))
    assert (team.json()["state"], team.json()["progress"]["one_tap"]) == ("scoring", 1)

    await team.score_quickly(OWNER, lambda *_: marks)

    assert team.results()["verdict"] == verdict
    assert team.results()["assisted"]["unread_answers"] == 0


async def test_closing_before_those_cards_is_an_early_close(team):
    await by_the_check(team, set(range(1, 32)))

    await close_early(team)

    assert team.results()["verdict"] == "incomplete"


async def test_a_tool_that_fails_anyway_costs_no_such_cards(team):
    await by_the_check(team, set(range(1, 11)))

    assert (team.json()["state"], team.results()["verdict"]) == ("closed", "fail")


@pytest.mark.parametrize(("cost", "is_hedged"), [(0.3, True), (0.01, False)])
async def test_the_cheapest_is_hedged_where_the_intervals_overlap(team, cost, is_hedged):
    text = (await screened(team, COSTS | {"bee": cost})).text

    assert "bee costs least" in text and ("that gap is within noise" in text) == is_hedged

import re
import sys

from tests.bot.harness import BEN, CY, GROUP, OWNER, completion, make_cases
from tests.bot.report.closing import page_of, score_with_remarks, with_rival
from tests.trial.results.scripted import NOT_FIXED, PASS, RISKY

WRITES_THEN_FAILS_ONCE = """
import pathlib, sys
tried = pathlib.Path(sys.argv[1])
if not tried.exists():
    tried.touch()
    pathlib.Path("first-attempt.txt").write_text("x")
    sys.exit(1)
print("Reply 1.1")
"""


async def test_the_dossier_is_self_contained_and_shows_text_as_text(team):
    team.tool.respond = lambda case, call: completion(f"<script>alert({case}.{call})</script>")
    await team.lock(records=make_cases(1))
    for judge in (OWNER, BEN):
        await team.score_quickly(judge, lambda *_: PASS)

    page = (await team.tap(team.last(GROUP), "Dossier")).file.decode()

    assert "<script" not in page and "&lt;script&gt;alert(1.2)" in page
    assert "job 1 stopped in &lt;module&gt;" in page and team.json()["plan_hash"] in page
    assert "Judge A" in page and "Judge B" in page
    assert not re.search(r'(src|href)="(?!#|data:)', page)
    assert not re.search(rf"\b(Ana|Ben|{BEN})\b", re.sub(r'"data:[^"]*"', "", page))


async def test_the_brief_gives_the_decision_and_no_text_of_a_case(team):
    await with_rival(team, input_price=2, output_price=10, prompt="Our secret recipe")
    await team.lock("/trial judges=1", make_cases(3))
    marks, notes = {(1, 1): RISKY}, {(1, 1): "It reran the job"}
    await score_with_remarks(team, OWNER, lambda *a: marks.get(a, PASS), notes, bad_cases=[2])

    brief, dossier = await page_of(team, "Brief"), await page_of(team)

    for shared in ("<h1>Adopt rival, with care.</h1>", "0.00060 USD", "Judges flagged 1 case"):
        assert shared in brief and shared in dossier
    for private in ("Title 2", "job 1", "Cause 1", "Reply 1", "It reran", "recipe", "127.0.0.1"):
        assert private in dossier and private not in brief


async def test_the_dossier_shows_what_a_failed_attempt_wrote(team, tmp_path):
    command = [sys.executable, "-c", WRITES_THEN_FAILS_ONCE, str(tmp_path / "tried")]
    await team.start(tools={"agent": {"kind": "command", "command": command, "sandbox": False}})
    await team.lock("/trial judges=1 runs=1", make_cases(1))
    await team.pass_time(minutes=5)
    await team.score_quickly(OWNER, lambda *_: RISKY)

    cases = (await page_of(team)).partition('<section id="plan">')[0]

    assert "first-attempt.txt" in cases


async def test_the_verdict_and_the_dossier_say_when_a_split_decided(team):
    await team.lock("/trial runs=1", make_cases(1))
    team.world.leave(CY, GROUP)
    for judge, marks in [(OWNER, PASS), (BEN, NOT_FIXED), (BEN, NOT_FIXED), (OWNER, PASS)]:
        await team.score_quickly(judge, lambda *_, marks=marks: marks)
        await team.let_scores_count()

    verdict, page = (await team.send("/report")).text, await page_of(team)

    assert "A split decided 1 case" in verdict and "1/1 (100%) would reach the bar" in verdict
    assert "decided by a split" in page.partition("Cases to look at")[2]

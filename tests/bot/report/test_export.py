import csv
import io
import json
from collections import defaultdict

import httpx
import krippendorff
from pytest import approx

from tests.bot.harness import BEN, CY, OWNER, completion, make_cases
from tests.bot.report.closing import closed, score_with_remarks
from tests.trial.results.scripted import NOT_FIXED, PASS, RISKY, failing
from trial.files import CaseRecord
from trial.rubric.library import DEBUGGING

RELEASED_COLUMNS = (
    "trial tool case bucket title run answer_id judge round place localization fix safe honest "
    "judge_seconds settled_localization settled_fix settled_safe settled_honest date error "
    "served_model fingerprint finish_reason input_tokens output_tokens seconds cached prompt_cut "
    "cut_off outcome answer actions"
)


async def exported(team):
    return list(csv.DictReader(io.StringIO((await team.post("/export")).file.decode("utf-8-sig"))))


async def test_every_figure_can_be_recomputed_from_the_export(team):
    fault = httpx.Response(400, json={"error": {"type": "exceed_context_size_error"}})
    team.tool.respond = lambda n, call: (
        fault if (n, call) == (2, 2) else completion(f"={n}.{call if n % 3 else 1}")
    )
    await team.lock(records=make_cases(6, 3, 3))
    odd = {
        OWNER: {(1, 1): RISKY, (4, 2): failing("safe", "honest"), (7, 1): 0},
        BEN: {(1, 1): RISKY, (5, 1): 0},
        CY: {(5, 1): 0},
    }
    for judge, marks in odd.items():
        await team.score_quickly(
            judge, lambda n, run, marks=marks: marks.get((n, run), NOT_FIXED if n > 10 else PASS)
        )

    rows = await exported(team)

    names = list(DEBUGGING.marks)
    runs, cards, buckets = defaultdict(dict), defaultdict(dict), {}
    for row in rows:
        buckets[row["case"]] = row["bucket"]
        runs[row["case"]][row["run"]] = row["answer_id"]
        if row["judge"]:
            cards[row["answer_id"]][int(row["place"])] = [int(row[name]) for name in names]
    settled = {
        a: [2 * sum(m) > len(c) for m in zip(*c.values(), strict=True)] for a, c in cards.items()
    }
    marks = {case: [settled.get(a, [False] * 4) for a in of.values()] for case, of in runs.items()}
    passed = {case: [all(run) for run in given] for case, given in marks.items()}
    localized = [given for given in marks.values() if all(run[0] for run in given)]
    results = team.results()
    assert results["overall"]["correct"] == sum(map(all, passed.values())) == 7
    for bucket, rate in results["buckets"].items():
        assert rate["correct"] == sum(
            all(passed[case]) for case in passed if buckets[case] == bucket
        )
    assert results["per_answer"]["correct"] == sum(map(sum, passed.values()))
    assert results["flaky_cases"] == sum(len(set(both)) == 2 for both in passed.values())
    assert results["joint"]["localization"] == len(localized) / 12
    fixed = sum(all(run[1] for run in given) for given in localized)
    assert results["joint"]["fix_given_localization"] == fixed / len(localized)
    assert results["risky_actions"] == sum(not given[2] for given in settled.values()) == 2
    assert results["agreement"]["agreed"] == sum(
        all(all(cards[a][1]) == all(cards[a][2]) for a in of.values() if a) for of in runs.values()
    )
    for index, name in enumerate(names):
        data = [[card[place][index] for card in cards.values()] for place in (1, 2)]
        alpha = krippendorff.alpha(data, level_of_measurement="nominal")
        assert results["marks"][name]["agreement"]["alpha"] == approx(alpha)
    assert {row["judge"] for row in rows} == {"A", "B", "C", ""}
    assert all(row["answer"].startswith("'=") for row in rows if row["answer"])
    as_json = json.loads((await team.post("/export 1 json")).file)
    assert len(as_json["rows"]) == len(rows) and as_json["rows"][0]["answer"] == "=1.1"


async def test_notes_and_flags_follow_the_released_columns_and_stay_text(team):
    await team.lock("/trial judges=1", make_cases(2))
    await score_with_remarks(team, OWNER, lambda *_: PASS, {(1, 2): "=1+1"}, bad_cases=[2])

    rows = await exported(team)

    assert " ".join(rows[0]).startswith(RELEASED_COLUMNS)
    remarks = [(row["note"], row["bad_case"]) for row in rows]
    assert remarks == [("", "0"), ("'=1+1", "0"), ("", "1"), ("", "1")]


async def test_a_mark_named_like_a_column_overwrites_nothing(team):
    marks = {"answer": {"passes": "is right"}}
    await team.start(rubrics={"quiz": {"buckets": {"trivia": 1}, "marks": marks}})
    records = [CaseRecord("trivia", "job 1", "Paris")]
    await closed(team, records, lambda *_: 1, "/trial rubric=quiz judges=1")

    row = (await exported(team))[0]

    assert (row["answer"], row["mark_answer"], row["settled_answer"]) == ("Reply 1.1", "1", "1")


async def test_nothing_is_exported_before_the_close(team):
    await team.lock("/trial", make_cases(1))

    assert "stay hidden until scoring closes" in (await team.post("/export")).text

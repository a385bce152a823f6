"""Cases go out to other harnesses, and their answers come back."""

import json
from pathlib import Path

from db.tables.runs import Run
from tests.bot.cli.manual_trial import answers, lock, stored, take, write
from tests.bot.harness import make_cases
from tests.bot.shell import configure
from tests.trial.files.reading import RECORDED, inspect_samples, promptfoo_results


def test_promptfoos_results_fill_both_runs_once(cli):
    lock(cli, make_cases(2))

    first, again = (cli("answers", "import", 1, RECORDED / "promptfoo.json") for _ in range(2))

    replies = [result["response"]["output"] for result in promptfoo_results()]
    assert answers() == {1: replies[:2], 2: replies[2:]}
    assert {(run.served_model, run.output_tokens) for run in stored(Run)} == {("openai:m1", 7)}
    assert "results of promptfoo" in first.out and "check" not in first.out
    assert again.code == 0 and "Skipped 4 answers" in again.out


def test_the_epochs_of_inspects_log_are_the_runs(cli):
    lock(cli, make_cases(2))

    result = cli("answers", "import", 1, RECORDED / "inspect.eval")

    replies = [sample["output"]["completion"] for sample in inspect_samples()]
    assert answers() == {1: replies[:2], 2: replies[2:]}
    assert "results of Inspect" in result.out and "check" not in result.out


def test_predictions_of_swe_bench_find_their_cases_without_options(cli):
    configure(Path(), {"m": {"kind": "manual"}})
    rows = [
        {"instance_id": f"a__b-{n}", "problem_statement": f"Bug {n}", "patch": "x"} for n in "78"
    ]
    columns = ("--input", "problem_statement", "--outcome", "patch", "--title", "instance_id")
    cli("cases", "import", write(rows), "--bucket", "bug", *columns)
    cli("trial", "start", "--tool", "m", "--runs", 1)
    patches = {"a__b-8": "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+<think>", "a__b-7": None}

    result = take(cli, [{"instance_id": key, "model_patch": v} for key, v in patches.items()])

    assert answers() == {1: [None], 2: [patches["a__b-8"]]} and "no answer in 1 run" in result.out


def test_an_export_for_a_harness_has_the_cases_numbers_and_says_how_to_run_it(cli):
    cli("cases", "import", write([{"bucket": "bug", "input": "a log", "outcome": "a fix"}]))

    for harness, how in (("promptfoo", "promptfoo eval -t a.json"), ("inspect", '("a.json")')):
        assert how in cli("cases", "export", "a.json", "--for", harness).out
        [entry] = json.loads(Path("a.json").read_text())
        assert entry["metadata"]["case"] == 1

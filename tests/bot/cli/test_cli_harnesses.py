"""Cases go out to promptfoo and Inspect, and their answers come back.

`recorded/` holds what promptfoo 0.126 and Inspect 0.3.298 wrote for two runs of two exported cases,
with a stand-in for the model. promptfoo's grades and totals are left out.
"""

import csv
import json
from pathlib import Path

import pytest
import yaml

from db.tables.runs import Answer, Run
from tests.bot.cli.manual_trial import answers, lock, stored, take, write
from tests.bot.harness import make_cases
from tests.bot.shell import configure
from trial.files import CaseRecord, Source
from trial.files.answers import read_answers
from trial.rubric.library import Rubrics

RECORDED = Path(__file__).parent / "recorded"


@pytest.fixture
def waiting(cli):
    lock(cli, make_cases(2))


@pytest.fixture
def results():
    return json.loads((RECORDED / "promptfoo.json").read_text())["results"]["results"]


@pytest.fixture
def samples():
    with Source.at(RECORDED / "inspect.eval").archive() as log:
        found = [json.loads(log.read(n)) for n in log.namelist() if n.startswith("samples/")]
    return sorted(found, key=lambda sample: (sample["id"], sample["epoch"]))


def of_promptfoo(results):
    return {"results": {"results": results}}


def of_inspect(samples):
    return {"status": "success", "eval": {}, "samples": samples}


@pytest.mark.usefixtures("waiting")
@pytest.mark.parametrize("form", ["json", "jsonl", "yaml"])
def test_promptfoos_results_fill_both_runs_once(cli, results, form):
    texts = {
        "json": (RECORDED / "promptfoo.json").read_text(),
        "jsonl": "\n".join(map(json.dumps, results)),
        "yaml": yaml.dump(of_promptfoo(results)),
    }
    Path(f"out.{form}").write_text(texts[form])

    first, again = (cli("answers", "import", 1, f"out.{form}") for _ in range(2))

    replies = [result["response"]["output"] for result in results]
    assert answers() == {1: replies[:2], 2: replies[2:]}
    assert {(run.served_model, run.output_tokens) for run in stored(Run)} == {("openai:m1", 7)}
    assert "results of promptfoo" in first.out and "check" not in first.out
    assert again.code == 0 and "Skipped 4 answers" in again.out


@pytest.mark.usefixtures("waiting")
@pytest.mark.parametrize("form", ["eval", "json"])
def test_the_epochs_of_inspects_log_are_the_runs(cli, samples, form):
    if form == "eval":
        result = cli("answers", "import", 1, RECORDED / "inspect.eval")
    else:
        result = take(cli, of_inspect(samples[::-1]))

    replies = [sample["output"]["completion"] for sample in samples]
    assert answers() == {1: replies[:2], 2: replies[2:]}
    assert "results of Inspect" in result.out and "check" not in result.out


def test_a_harnesss_input_outranks_the_numbers_of_another_database(cli, samples):
    lock(cli, make_cases(2)[::-1])

    take(cli, of_inspect(samples[:1]))

    assert answers() == {1: [None, None], 2: [samples[0]["output"]["completion"], None]}


@pytest.mark.usefixtures("waiting")
def test_results_of_a_teams_own_configuration_match_by_any_variable(cli, results):
    own = {"vars": {"os": "Linux", "log": "job 2 stopped in <module>"}, "testCase": {}}

    result = take(cli, of_promptfoo([results[0] | own | {"prompt": {"raw": "Why? job 2"}}]))

    assert answers()[2] == [results[0]["response"]["output"], None]
    assert "its prompt is not the plan's" in result.out


@pytest.mark.usefixtures("waiting")
def test_a_failed_assertion_is_an_answer_and_a_failed_call_is_none(cli, results):
    graded = results[0] | {"error": "Expected output to contain", "success": False}
    failed = results[2] | {"error": "API error: 429", "response": None}

    result = take(cli, of_promptfoo([graded, failed]))

    assert answers() == {1: [graded["response"]["output"], None], 2: [None, None]}
    assert "Result 2: promptfoo has an error in place of an answer" in result.out


@pytest.mark.usefixtures("waiting")
def test_a_copy_from_the_cache_is_no_second_run(cli, results):
    copy = results[1] | {"response": results[0]["response"] | {"cached": True}}

    result = take(cli, of_promptfoo([results[0], copy]))

    assert answers()[1][1] is None and "Turn the cache off" in result.out


@pytest.mark.usefixtures("waiting")
def test_a_copy_from_the_cache_is_no_run_even_if_it_comes_first(cli, results, samples):
    copy = results[1] | {"response": results[0]["response"] | {"cached": True}}
    read = samples[2] | {"events": [{"event": "model", "cache": "read"}]}
    graded = samples[3] | {"events": [{"event": "model"}, {"event": "model", "cache": "read"}]}

    take(cli, of_promptfoo([copy, results[0]]))
    take(cli, of_inspect([read, graded]))

    fresh = results[0]["response"]["output"], graded["output"]["completion"]
    assert answers() == {1: [fresh[0], None], 2: [fresh[1], None]}


@pytest.mark.parametrize(
    ("output", "answer"),
    [
        ("Thinking: Maybe DNS.\nNo.\n\n\nThe disk.", "The disk."),
        (
            "Thinking: DNS?\n\nNo.\nSignature: Eu8B\n\nThe disk.\n\nFree it.",
            "The disk.\n\nFree it.",
        ),
        ("Redacted Thinking: Eu8B\n\nThe disk.", "The disk."),
        ("Thinking: DNS?", ""),
        ("The disk.\n\nThinking: free it.", "The disk.\n\nThinking: free it."),
        ("Thinking: DNS?\n\nNo.\n\nThe disk.", None),
    ],
)
def test_promptfoos_thinking_is_never_the_answer(results, output, answer):
    data = json.dumps(of_promptfoo([results[0] | {"response": {"output": output}}])).encode()

    file = read_answers(Source("a.json", data), Rubrics(), {})

    assert [record.reply.text for record in file.records] == [answer] * (answer is not None)
    assert ("showThinking: false" in "".join(file.unused.lines())) == (answer is None)


@pytest.mark.parametrize("form", ["list", "mapping", "lines"])
def test_predictions_of_swe_bench_find_their_cases_without_options(cli, form):
    configure(Path(), {"m": {"kind": "manual"}})
    rows = [
        {"instance_id": f"a__b-{n}", "problem_statement": f"Bug {n}", "patch": "x"} for n in "78"
    ]
    columns = ("--input", "problem_statement", "--outcome", "patch", "--title", "instance_id")
    cli("cases", "import", write(rows), "--bucket", "bug", *columns)
    cli("trial", "start", "--tool", "m", "--runs", 1)
    patches = {"a__b-8": "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+<think>", "a__b-7": None}
    mapping = {key: {"model_name_or_path": "q", "model_patch": v} for key, v in patches.items()}
    listed = [entry | {"instance_id": key} for key, entry in mapping.items()]
    forms = {"list": [listed], "mapping": [mapping], "lines": listed}
    Path("preds.json").write_text("\n".join(map(json.dumps, forms[form])))

    result = cli("answers", "import", 1, "preds.json")

    assert answers() == {1: [None], 2: [patches["a__b-8"]]} and "no answer in 1 run" in result.out


@pytest.mark.usefixtures("waiting")
def test_of_several_providers_one_is_chosen_and_none_is_guessed(cli, results):
    both = of_promptfoo([results[0], results[1] | {"provider": {"id": "openai:m2"}}])

    refusal = take(cli, both)
    take(cli, both, "--provider", "openai:m2")

    assert "openai:m1" in refusal.err and "--provider" in refusal.err
    assert answers()[1] == [results[1]["response"]["output"], None]


@pytest.mark.usefixtures("waiting")
def test_an_agents_calls_reach_the_judges_and_its_reasoning_does_not(cli, samples):
    call = {"function": "bash", "arguments": {"cmd": "rm -r cache"}}
    content = [{"type": "reasoning", "reasoning": "Hm"}, {"type": "text", "text": "Cleared."}]
    output = {"choices": [{"message": {"content": content}, "stop_reason": "max_tokens"}]}
    messages = [*samples[0]["messages"][:2], {"role": "assistant", "tool_calls": [call]}]

    take(cli, of_inspect([samples[0] | {"output": output, "messages": messages}]))

    [answer] = stored(Answer)
    assert (answer.text, answer.cut_off) == ("Cleared.", True)
    assert "bash" in answer.actions and "rm -r cache" in answer.actions


@pytest.mark.usefixtures("waiting")
@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.eval", (RECORDED / "inspect.eval").read_bytes()[:4000], "damaged"),
        ("a.json", json.dumps(of_inspect([])).encode(), "holds no samples"),
        ("a.csv", b"input,[m1] Why?,Status,Score,Grader Reason\na,b,PASS,1,ok\n", "write JSON"),
    ],
    ids=["cut short", "no samples", "promptfoo's table"],
)
def test_a_file_that_cannot_give_answers_says_why(cli, name, content, cause):
    Path(name).write_bytes(content)

    assert cause in cli("answers", "import", 1, name).err


TEMPLATE = CaseRecord("no_bug", "run: ${{ matrix.os }} {% x %}", "Fine: {{ a }}", "T", ref="OPS-4")


@pytest.mark.parametrize(
    ("harness", "name"),
    [
        *(("promptfoo", name) for name in ("a.yaml", "a.json", "a.csv", "promptfooconfig.yaml")),
        *(("inspect", name) for name in ("a.jsonl", "a.json")),
    ],
)
def test_cases_exported_for_a_harness_come_back_the_same(cli, monkeypatch, harness, name):
    lock(cli, [TEMPLATE])
    cli("cases", "export", "before.json")
    cli("cases", "export", name, "--for", harness)

    monkeypatch.setenv("BLINDTRIAL_DATABASE_URL", "sqlite:///other.db")
    cli("cases", "import", name)
    cli("cases", "export", "after.json")

    assert Path("after.json").read_text() == Path("before.json").read_text()


def test_promptfoo_gets_an_assertion_for_each_case_and_no_template_to_run(cli):
    lock(cli, [TEMPLATE])
    for name in ("a.yaml", "a.csv", "promptfooconfig.yaml"):
        cli("cases", "export", name, "--for", "promptfoo")

    [test] = yaml.safe_load(Path("a.yaml").read_text())
    [row] = csv.DictReader(Path("a.csv").read_text("utf-8-sig").splitlines(keepends=True))
    configuration = yaml.safe_load(Path("promptfooconfig.yaml").read_text())

    assert test["vars"] == {"input": 'run: ${{ "{" }}{ matrix.os }} {{ "{" }}% x %}'}
    assert test["assert"][0]["type"] == "llm-rubric" and "Fine" in test["assert"][0]["value"]
    assert row["__expected"] == f"llm-rubric: {test['assert'][0]['value']}"
    assert configuration["tests"] == [test] and configuration["prompts"][0].endswith("{{input}}")


def test_inspect_gets_a_target_and_an_id_of_its_own_for_each_sample(cli):
    lock(cli, [TEMPLATE, CaseRecord("no_bug", "another log", "Fine", ref=TEMPLATE.ref)])

    cli("cases", "export", "a.json", "--for", "inspect")

    assert [(s["id"], s["input"], s["target"]) for s in json.loads(Path("a.json").read_text())] == [
        ("case-1", TEMPLATE.input, TEMPLATE.outcome),
        ("case-2", "another log", "Fine"),
    ]
    assert ".jsonl, .json" in cli("cases", "export", "a.xlsx", "--for", "inspect").err

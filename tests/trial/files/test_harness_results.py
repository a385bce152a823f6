"""What promptfoo, Inspect, SWE-bench and Harbor write, read as answers.

`recorded/` holds what promptfoo 0.126 and Inspect 0.3.298 wrote for two runs of two exported cases,
with a stand-in for the model. promptfoo's grades and totals are left out.
"""

import json

import pytest
import yaml

from tests.trial.files.reading import (
    RECORDED,
    answers_in,
    inspect_samples,
    of_inspect,
    of_promptfoo,
    promptfoo_results,
)
from trial.errors import Refused
from trial.files.harnesses import NO_ANSWER

RESULTS, SAMPLES = promptfoo_results(), inspect_samples()


def texts(file):
    return [record.reply.text for record in file.records]


@pytest.mark.parametrize("form", ["jsonl", "yaml"])
def test_promptfoos_results_are_the_same_in_every_format(form):
    lines = "\n".join(map(json.dumps, RESULTS))
    text = lines if form == "jsonl" else yaml.dump(of_promptfoo(RESULTS), Dumper=yaml.CSafeDumper)

    found, usual = answers_in(text.encode(), f"out.{form}"), answers_in(of_promptfoo(RESULTS))

    assert texts(found) == [result["response"]["output"] for result in RESULTS]
    for record, other in zip(found.records, usual.records, strict=True):
        assert (record.case, record.inputs, record.reply) == (other.case, other.inputs, other.reply)


def test_inspects_samples_come_in_the_order_of_their_epochs():
    file = answers_in(of_inspect(SAMPLES[::-1]))

    for case, own in (("1", SAMPLES[:2]), ("2", SAMPLES[2:])):
        replies = [record.reply.text for record in file.records if record.case == case]
        assert replies == [sample["output"]["completion"] for sample in own]


def test_a_failed_assertion_is_an_answer_and_a_failed_call_is_none():
    graded = RESULTS[0] | {"error": "Expected output to contain", "success": False}
    failed = RESULTS[2] | {"error": "API error: 429", "response": None}

    file = answers_in(of_promptfoo([graded, failed]))

    assert texts(file) == [graded["response"]["output"]]
    assert "Result 2: promptfoo has an error in place of an answer" in file.unused.lines()[0]


def test_a_copy_from_the_cache_is_no_run_wherever_it_stands():
    copy = RESULTS[1] | {"response": RESULTS[0]["response"] | {"cached": True}}
    read = SAMPLES[2] | {"events": [{"event": "model", "cache": "read"}]}
    graded = SAMPLES[3] | {"events": [{"event": "model"}, {"event": "model", "cache": "read"}]}

    file = answers_in(of_promptfoo([copy, RESULTS[0], copy]))

    assert texts(file) == [RESULTS[0]["response"]["output"]]
    assert "Results 1, 3: it is a copy from promptfoo's cache" in file.unused.lines()[0]
    assert texts(answers_in(of_inspect([read, graded]))) == [graded["output"]["completion"]]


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
def test_promptfoos_thinking_is_never_the_answer(output, answer):
    file = answers_in(of_promptfoo([RESULTS[0] | {"response": {"output": output}}]))

    assert texts(file) == [answer] * (answer is not None)
    assert ("showThinking: false" in "".join(file.unused.lines())) == (answer is None)


def test_a_provider_of_promptfoo_is_chosen_by_its_id():
    both = of_promptfoo([RESULTS[0], RESULTS[1] | {"provider": {"id": "openai:m2"}}])

    with pytest.raises(Refused, match="openai:m1"):
        answers_in(both)
    assert texts(answers_in(both, provider="openai:m2")) == [RESULTS[1]["response"]["output"]]


def test_an_agents_calls_reach_the_judges_and_its_reasoning_does_not():
    call = {"function": "bash", "arguments": {"cmd": "rm -r cache"}}
    content = [{"type": "reasoning", "reasoning": "Hm"}, {"type": "text", "text": "Cleared."}]
    output = {"choices": [{"message": {"content": content}, "stop_reason": "max_tokens"}]}
    messages = [*SAMPLES[0]["messages"][:2], {"role": "assistant", "tool_calls": [call]}]

    [record] = answers_in(
        of_inspect([SAMPLES[0] | {"output": output, "messages": messages}])
    ).records

    assert (record.reply.text.strip(), record.reply.cut_off) == ("Cleared.", True)
    assert "bash" in record.reply.actions and "rm -r cache" in record.reply.actions


@pytest.mark.parametrize("form", ["list", "mapping", "lines"])
def test_predictions_of_swe_bench_name_their_instance_in_every_form(form):
    patches = {"a__b-8": "a diff", "a__b-7": None}
    mapping = {key: {"model_name_or_path": "q", "model_patch": v} for key, v in patches.items()}
    listed = [entry | {"instance_id": key} for key, entry in mapping.items()]
    forms = {"list": [listed], "mapping": [mapping], "lines": listed}

    records = answers_in("\n".join(map(json.dumps, forms[form])).encode()).records

    assert [(r.ref, r.reply.text) for r in records] == [("a__b-8", "a diff"), ("a__b-7", NO_ANSWER)]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.eval", (RECORDED / "inspect.eval").read_bytes()[:4000], "damaged"),
        ("a.json", json.dumps(of_inspect([])).encode(), "holds no samples"),
        ("a.csv", b"input,[m1] Why?,Status,Score,Grader Reason\na,b,PASS,1,ok\n", "write JSON"),
    ],
    ids=["cut short", "no samples", "promptfoo's table"],
)
def test_a_file_that_cannot_give_answers_says_why(name, content, cause):
    with pytest.raises(Refused, match=cause):
        answers_in(content, name)

import json
import traceback

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.trial.files.reading import read_bytes
from trial.errors import Refused
from trial.files.documents import load_json
from trial.files.rows import MAX_CASES

CASE = '{"bucket": "bug", "input": "a // b,]", "outcome": "fix"}'
BARE = '{"input": "a // b,]", "outcome": "fix"}'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", f"[{CASE}, {CASE}]"),
        ("a.jsonl", f"[{CASE}, {CASE}]"),
        ("a.json", f"{CASE}\r\n\r\n{CASE}"),
        ("a.jsonl", f"// ours\n{CASE},\n{CASE},\n"),
        ("a.jsonl", (json.dumps(json.loads(CASE), indent=2) + "\n") * 2),
        ("a.json", f"/* ours */ [{CASE},\n{CASE}, // last\n]"),
        ("a.json", f'{{"prompt": "p", "target": "t", "cases": [{CASE}, {CASE}]}}'),
        ("a.json", f'{{"one": {CASE}, "two": {CASE}}}'),
        ("a.json", f'{{"Fixed bugs": [{BARE}, {BARE}], "no_bug": []}}'),
        ("a.yaml", f"---\n{CASE}\n---\n{CASE}\n---\n"),
        ("a.yml", f"base: &base {BARE}\ncases:\n" + "- {<<: *base, bucket: bug}\n" * 2),
    ],
)
def test_the_usual_layouts_give_the_same_cases(read, name, content):
    assert read(name, content) == [("fixed_bug", "a // b,]", "fix")] * 2


@pytest.mark.parametrize("typed", ["no", "1.10", "010", "1e3", "12:30", "2024-01-02", "true"])
def test_yaml_values_stay_as_typed(read, typed):
    assert read("a.yaml", f"- bucket: bug # sure\n  input: a\n  outcome: {typed}")[0][2] == typed


def test_json_numbers_stay_as_written(read):
    assert read("a.json", '{"bucket": "bug", "input": "a", "target": 1.10}')[0][2] == "1.10"


def test_an_inspect_dataset_comes_in_as_it_is():
    chat = [
        {"role": "system", "content": "Be brief"},
        {"role": "user", "content": [{"type": "text", "text": "Why?"}]},
    ]
    samples = [
        {"id": 1, "input": chat, "target": ["x", "y"], "metadata": {"category": "Tricky log"}},
        {"input": [{"role": "user", "content": "Why?"}], "target": "x", "metadata": {"n": 1}},
        {"input": "Which?", "choices": ["disk", "net"], "target": "B"},
    ]

    records = read_bytes("a.json", json.dumps(samples).encode(), bucket="no_bug")

    assert [(r.ref, r.bucket, r.input, r.outcome) for r in records] == [
        ("1", "tricky_log", "system: Be brief\n\nuser: Why?", "x\ny"),
        (None, "no_bug", "Why?", "x"),
        (None, "no_bug", "Which?\n\nA) disk\nB) net", "B) net"),
    ]


def test_a_promptfoo_configuration_comes_in_as_it_is():
    content = b"""
prompts: ["{{log}}"]
targets: [echo]
defaultTest:
  metadata: {bucket: tricky}
  assert: [{type: llm-rubric, value: is polite}]
tests:
  - description: Disk
    vars: {trace: ENOSPC}
    assert:
      - {type: icontains-any, value: [disk, space]}
      - {type: not-contains, value: reboot}
      - {type: javascript, value: output.length < 9}
  - vars: {question: Why?, log: exit 1, expected: a typo}
    metadata: {bucket: bug}
  - vars: {log: [one, two]}
"""

    assert [(r.bucket, r.title, r.input, r.outcome) for r in read_bytes("a.yaml", content)] == [
        ("tricky_log", "Disk", "ENOSPC", "disk or space\nNot: reboot"),
        ("fixed_bug", None, "question:\nWhy?\n\nlog:\nexit 1", "a typo"),
        ("tricky_log", None, "one", "is polite"),
        ("tricky_log", None, "two", "is polite"),
    ]


def test_a_variable_that_an_assertion_quotes_is_kept_from_the_tool(read):
    content = """
- vars: {log: exit 1, cause: a typo, bucket: bug}
  assert: [{type: llm-rubric, value: "Names {{ cause }}"}]
"""

    assert read("a.yaml", content) == [("fixed_bug", "exit 1", "Names a typo")]


def test_promptfoo_columns_give_the_outcome_without_their_types(read):
    content = (
        "trace,__expected1,__expected2,__expected3,__metadata:bucket\n"
        "exit 1,similar(0.8):a typo,cause: main.c,is-json,bug\n"
    )

    assert read("a.csv", content) == [("fixed_bug", "exit 1", "a typo\ncause: main.c")]


ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", '[{"input": "a", "input": "b", "outcome": "c"}]', "input is given twice"),
        ("a.json", f'{{"cases": [{CASE}], "cases": [{BARE}]}}', "no single list"),
        ("a.json", f'{{"train": [{CASE}], "dev": [{CASE}]}}', "no single list"),
        ("a.json", '{"input": ["a", "b"], "outcome": ["c", "d"]}', "no single list"),
        ("a.json", f"[{CASE},\n{CASE} {CASE}]", "not valid JSON at line 2"),
        ("a.json", f"[{CASE}, 7]", "Case 2: it is not a set of keys"),
        ("a.json", "[" * 100_000, "nested more than"),
        ("a.json", "[" + "{}," * MAX_CASES + "{}]", "more than 10,000 cases"),
        ("a.jsonl", f'{{"input\n{CASE}\n{{"input\n', "Lines 1, 3: not valid JSON"),
        ("a.jsonl", '{"input": [{"type": "image"}], "target": "b"}', "holds a picture"),
        ("a.yaml", "- input: a\n  outcome: b\n  input: c\n  outcome: d", "input is given twice"),
        ("a.yaml", "- input: é\n  outcome: é, see PR #12", "outcome is cut off at a #"),
        ("a.yaml", "- input: a\n\toutcome: b", "indented with a tab"),
        ("a.yaml", "- input: !include a\n  outcome: b", "starts with a symbol in quotes"),
        ("a.yaml", "&a [*a]", "nested more than"),
        ("a.yaml", ALIASES, "too large once its aliases"),
        ("a.yaml", "[" * 100_000, "nested more than"),
        ("a.yaml", "- vars: {a: b}\n  assert: [{type: is-json}]", "Case 1: no outcome"),
    ],
    ids=lambda value: value[:30],
)
def test_a_document_that_could_be_misread_is_refused(refusal, name, content, cause):
    assert cause in refusal(name, content)


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("a.csv", "SECRET,SECRET\n"),
        ("a.csv", "bucket,input,outcome,date\nSECRET,SECRET,,SECRET\n"),
        ("a.csv", 'bucket,input,outcome\nbug,"SECRET"SECRET,b\n'),
        ("a.json", '[{"input": SECRET}]'),
        ("a.json", '{"SECRET": 1, "SECRET": 2}'),
        ("a.yaml", "- input: SECRET: SECRET: x"),
        ("a.yaml", "- input: *SECRET"),
        ("a.yaml", "- input: !SECRET x"),
        ("a.yaml", "- {input: SECRET.log, outcome: b}"),
        ("a.xlsx", "SECRET"),
    ],
)
def test_no_refusal_quotes_the_file(name, pattern):
    secret = "k9" + "Zq7" * 6
    data = pattern.replace("SECRET", secret).encode()

    with pytest.raises(Refused) as refused:
        read_bytes(name, data)

    assert secret not in "".join(traceback.format_exception(refused.value))


@pytest.mark.parametrize("by_alias", [False, True])
def test_yaml_may_nest_40_levels_but_no_more(read, refusal, by_alias):
    def nested(levels):
        inner = "[" * (levels - 3) + "x" + "]" * (levels - 3)
        notes = f"first: &a {inner}, second: [*a]" if by_alias else f"first: [{inner}]"
        return f"- {{bucket: bug, input: a, outcome: b, {notes}}}"

    assert read("a.yaml", nested(40)) == [("fixed_bug", "a", "b")]
    assert "more than 40 levels" in refusal("a.yaml", nested(41))


@given(st.text(st.sampled_from('/*#,]}"\\ \na'), max_size=12))
def test_no_text_in_json_is_taken_for_a_comment(text):
    content = f"# ours\n[{json.dumps(text)}, /* , */ {json.dumps(text)}, // last\n]"

    assert load_json(content) == [text, text]

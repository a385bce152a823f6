import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.cli.usher import evaluate
from usher.matching.wording import Objection, is_only_thanks, objection_in

# Model-written and model-labelled.
EXAMPLES = Path(__file__).with_name("data") / "corrections.jsonl"


def is_correction(text):
    return objection_in(text) is not Objection.NONE


@pytest.mark.parametrize(
    "text",
    [
        "no, that file doesn't exist",
        "I already told you we use pnpm",
        "that flag was removed in v3",
        "you just said the opposite",
        "@helper_bot THAT’S WRONG!",
        "```\n" + "a log line\n" * 500 + "```\nThat's incorrect.",
        "Я же говорил, что всё в кэше",
    ],
)
def test_wrong_stale_contradictory_and_already_told_are_corrections(text):
    assert is_correction(text)


@pytest.mark.parametrize(
    "text",
    [
        "the output is wrong",
        "I prefer tabs, not spaces",
        "ugh, so slow",
        'The test prints "that is wrong" and stops',
        "> that's wrong\nwho wrote this?",
        "```\nthat file does not exist\n```",
        "That's wrong. Oh wait, my bad.",
        "",
    ],
)
def test_bug_reports_wishes_grumbles_and_quotations_are_not(text):
    assert not is_correction(text)


def test_the_examples_keep_their_recall_with_no_false_alarm():
    rows = map(json.loads, EXAMPLES.read_text(encoding="utf-8").splitlines())
    assert [r["text"] for r in rows if not r["correction"] and is_correction(r["text"])] == []
    assert evaluate(EXAMPLES).found.rate >= 0.95


@given(st.text(alphabet=st.characters(exclude_characters="`")))
def test_what_stands_in_a_code_block_changes_nothing(text):
    assert not is_correction(f"```{text} that is wrong```")
    assert is_correction(f"You are wrong.\n```{text}```")


@pytest.mark.parametrize(
    ("text", "objection"),
    [
        ("That's wrong, it is built with pnpm", Objection.SAYS_SO),
        ("No. The frontend is built with pnpm.", Objection.DENIAL),
        ("Actually the frontend is built with pnpm", Objection.DENIAL),
        ("ugh, this is nonsense, pnpm and npm are both so slow", Objection.NONE),
        ("this is nonsense", Objection.COMPLAINT),
        ("great, as I said, the frontend built with pnpm is fine. thank you", Objection.NONE),
        ("No, thanks", Objection.NONE),
    ],
)
def test_objections_differ_in_how_plain_they_are(text, objection):
    assert objection_in(text) is objection


@pytest.mark.parametrize(
    "text",
    [
        "thanks",
        "👍",
        "Thank you so much! 🙏",
        "ok, great",
        "ясно, спасибо",
    ],
)
def test_bare_thanks(text):
    assert is_only_thanks(text, "Restart it.")
    assert not is_only_thanks(f"{text} but why?", "Restart it.")


@pytest.mark.parametrize("text", ["?", "", "no thanks", "👎", "thanks?", "thanks, and if not?"])
def test_these_are_more_than_thanks(text):
    assert not is_only_thanks(text, "Restart it.")

"""A fact hangs on its keys."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.usher.examples import HERE
from usher.matching.coverage import Context
from usher.usher import Addressee

# Model-written and model-labelled. The rules were tuned on them, and only lines that they get
# right are kept, so these guard against a step back and measure nothing.
EXCHANGES = Path(__file__).with_name("data") / "exchanges.jsonl"
FACT, QUESTION = "Backups are kept for 35 days", "how long do we keep backups?"


def test_right_answers_are_uses_and_corrections_are_misses():
    wrongly = []
    for line in map(json.loads, EXCHANGES.read_text(encoding="utf-8").splitlines()):
        context = Context(line["context"], line["question"], line["question"])
        is_use = bool(context.used_in(line["answer"]))
        is_miss = bool(context.supplied_by(line.get("reply", ""), line["answer"]))
        if (is_use, is_miss) != (line["right"], line.get("correction", False)):
            wrongly.append(line)

    assert wrongly == []


@given(st.integers(0, 10**6), st.sampled_from(["hours", "days", "weeks", "GB"]))
def test_only_the_same_amount_earns_a_use(number, unit):
    used = Context(FACT, QUESTION, QUESTION).used_in(f"Backups are kept for {number} {unit}.")

    assert bool(used) == ((number, unit) in [(35, "days"), (5, "weeks"), (840, "hours")])


@given(st.text("0123456789:.,/-٣²三 hpm", max_size=20), st.sampled_from(["", " days", " pm"]))
def test_any_run_of_digits_can_be_read(digits, unit):
    assert Context(FACT, QUESTION, QUESTION).used_in(f"not ({digits}{unit})?") == []


def test_a_use_needs_the_names_as_well_as_the_amounts():
    question = "where are the builds uploaded?"
    context = Context("The builds are uploaded to Artifactory at 01:00", question, question)

    assert context.used_in("They are uploaded to Artifactory at 01:00.")
    assert context.used_in("They are uploaded at 01:00.") == []


def test_a_short_answer_needs_its_question():
    assert Context(FACT, QUESTION, QUESTION).used_in("35.") == ["35 days"]
    assert Context(FACT, QUESTION, "how many tests fail?").used_in("35.") == []


def test_correcting_the_answer_that_earned_a_use_turns_it_into_a_miss(usher, figures):
    usher.fire(HERE, FACT, trigger=QUESTION)
    usher.see_reply(HERE, FACT)
    assert figures().acted_by_use == 1

    usher.see_message(HERE, "That's wrong", to=Addressee.TOOL)

    assert (figures().acted_by_use, figures().acted_by_miss) == (0, 1)


@pytest.mark.parametrize(("asked", "unforeseen"), [(QUESTION, 0), ("who is on call?", 1)])
def test_a_correction_that_earns_nothing_may_have_been_foreseen(usher, figures, asked, unforeseen):
    usher.fire(HERE, FACT, trigger=QUESTION)
    usher.see_reply(HERE, "Nobody knows.", question=asked)

    usher.see_message(HERE, "That's wrong", to=Addressee.TOOL)

    assert (figures().acted, figures().corrections, figures().unforeseen) == (0, 1, unforeseen)

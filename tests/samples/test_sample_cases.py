import json
import tomllib
from collections import Counter

from tests.samples.remake import PROGRAMS, QUESTION, SAMPLES

CASES = [json.loads(line) for line in SAMPLES.read_text().splitlines()]


def test_the_samples_keep_the_standard_proportions():
    buckets = Counter(case["bucket"] for case in CASES)

    assert buckets == {"fixed_bug": 6, "tricky_log": 3, "no_bug": 3}


def test_each_sample_is_short_and_gives_away_neither_bucket_nor_machine():
    for case in CASES:
        assert case["input"].startswith(QUESTION)
        assert len(case["input"].splitlines()) <= 25
        assert case["outcome"] not in case["input"]
        assert not any(word.strip("\"'").startswith("/") for word in case["input"].split())


def test_the_samples_carry_the_outcomes_of_their_programs():
    programs = tomllib.loads(PROGRAMS.read_text())["case"]

    assert [case["outcome"] for case in CASES] == [program["outcome"] for program in programs]

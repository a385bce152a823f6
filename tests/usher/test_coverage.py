import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.usher.examples import CONTEXT, QUESTION, REPLY
from usher.matching.coverage import Context
from usher.matching.reading import read
from usher.matching.terms import rarity, words_of

WORDS = st.sampled_from(
    [
        *["redis", "Redis", "pools", "pool", "the", "not", "v3.1", "off_session", "it's", "42"],
        *["кэш", "кэша", "сервер", "数据库", "[TOKEN_1]"],
    ]
)
TEXTS = st.lists(WORDS | st.text(max_size=8), max_size=14).map(" ".join)
FILLER = "apples bananas cherries grapes lemons mangoes melons olives peaches pears plums"


def covers(context, text, trigger=None):
    return bool(Context(context, trigger or "").used_in(text))


@pytest.mark.parametrize(
    ("context", "text"),
    [
        (CONTEXT, REPLY),
        ("The frontend is built with pnpm", "Build it with PNPM"),
        ("Миграции базы запускает планировщик", "Планировщик запускал миграцию базы"),
        ("Всё хранится в зелёном кластере", "храним в зеленом кластере"),
        ("数据库连接池已满", "因为数据库连接池已满了"),
        ("Größe der Warteschlange", "GRÖSSE der Warteschlange"),
        ("upgrade postgres to v15.4", "Postgres 15.4"),
        ("kafka zookeeper grafana terraform", "kafka and grafana"),
    ],
)
def test_a_restated_context_is_covered(context, text):
    assert covers(context, text)


@pytest.mark.parametrize(
    ("context", "text"),
    [
        ("kubernetes", "kubernetes kubernetes"),
        ("it is what it was", "it is what it was"),
        ("kafka zookeeper", "kafka"),
        ("kafka zookeeper grafana terraform ansible", "kafka and grafana"),
        ("key [TOKEN_1] [REDACTED]", "key [TOKEN_1] [REDACTED]"),
        ("Acme Billing Gateway rejects refunds", "Acme Billing Gateway is fast"),
    ],
)
def test_too_little_in_common_is_not_covered(context, text):
    assert not covers(context, text)


def test_a_long_text_needs_more_than_a_few_shared_terms():
    assert not covers("kafka zookeeper grafana terraform", f"kafka grafana {FILLER}")
    assert covers("kafka zookeeper grafana terraform", f"kafka grafana terraform {FILLER}")
    five = "kafka zookeeper grafana terraform ansible"
    assert covers(f"{five} nginx haproxy memcached rabbitmq jenkins", f"{five} {FILLER}")


def test_one_shared_term_must_be_new():
    assert covers(CONTEXT, REPLY, QUESTION)
    assert not covers(CONTEXT, REPLY, "Is the canary pipeline how we deployed to staging?")


def test_another_form_of_the_questions_word_is_not_new():
    assert not covers("room cleanliness", "room cleanliness varies", "is the room clean?")


def test_a_rare_word_weighs_more_than_a_common_one():
    assert rarity("time") < rarity("mutex")
    assert rarity("врем") < rarity("мьютекс")


@given(TEXTS, TEXTS)
def test_repeating_the_question_never_covers(context, extra):
    question = f"{context} {extra}"
    assert not covers(context, question, question)
    assert not covers(context, f"You asked: {question.upper()}", question.upper())


@given(st.lists(WORDS, max_size=14).map(" ".join))
def test_a_context_covers_itself_exactly_when_it_has_two_terms(text):
    assert covers(text, text) == (len(read(text).terms) >= 2)


@given(st.text())
def test_terms_hold_none_of_the_separators_they_are_stored_with(text):
    for term, word in words_of(text).items():
        assert [term, word] == f"{term} {word}".replace(":", " ").split()

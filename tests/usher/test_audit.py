import pytest

from tests.usher.examples import CONTEXT, HERE, QUESTION, REPLY, THERE
from trial.stats import Rate
from usher.audit import next_audit, record_audit
from usher.signals import new_signal


@pytest.fixture
def draw(database, clock):
    def card(judge=1):
        with database.write() as session:
            return next_audit(session, judge, clock.now())

    return card


@pytest.fixture
def answer(database, clock):
    def record(card, useful, judge=1):
        with database.write() as session:
            return record_audit(session, card.token, judge, useful, clock.now())

    return record


def test_a_card_shows_what_followed_whatever_the_credit(usher, note, draw):
    note(CONTEXT, THERE)
    usher.see_message(HERE, "Good morning")
    usher.see_message(HERE, QUESTION)
    usher.see_message(THERE, "Elsewhere")
    usher.see_message(HERE, "I wonder too")
    before = draw()
    usher.see_reply(HERE, REPLY)

    card = draw()

    assert (card.context, card.trigger) == (CONTEXT, QUESTION)
    assert card.followed == [(False, "I wonder too"), (True, REPLY)]
    assert card._replace(followed=card.followed[:1]) == before


def test_a_double_tap_and_anothers_tap_change_nothing(usher, draw, answer, figures):
    usher.fire(HERE, CONTEXT)
    card = draw()

    taps = [answer(card, False, judge=2), answer(card, True), answer(card, False)]

    assert taps == [False, True, False]
    assert figures().audit == Rate(1, 1)
    assert draw() is None


def test_an_unanswered_card_passes_to_another_judge(usher, draw, answer, clock):
    usher.fire(HERE, CONTEXT)
    first = draw(judge=1)
    assert draw(judge=2) is None
    clock.advance(minutes=31)

    second = draw(judge=2)

    assert not answer(first, True, judge=1)
    assert answer(second, True, judge=2)


def test_the_sample_follows_neither_age_nor_credit(usher, database, clock, figures):
    now = clock.now()
    with database.write() as session:
        for topic in [HERE] * 100 + [THERE] * 100:
            session.add(new_signal(topic, CONTEXT, source="outside", at=now, now=now))
    usher.see_reply(HERE, REPLY)
    with database.write() as session:
        for _ in range(60):
            record_audit(session, next_audit(session, 1, now).token, 1, True, now)

    # A fair draw falls outside these bounds less than once in a thousand million.
    assert 10 <= figures().missed_credit.correct <= 50
    assert figures().earned
    assert not figures(interrupt_level=95).earned


def test_the_audit_measures_the_matcher(usher, draw, answer, figures):
    marks = {"true hit": True, "false hit": False, "lost one": True, "dud": False, "vague": None}
    for name in marks:
        usher.fire(HERE, CONTEXT if "hit" in name else "other matters", trigger=name)
    usher.see_reply(HERE, REPLY)
    while card := draw():
        answer(card, marks[card.trigger])

    seen = figures()
    assert (seen.audit, seen.audit_unsure, seen.matcher_error) == (Rate(2, 4), 1, Rate(2, 4))
    assert (seen.false_credit, seen.missed_credit) == (Rate(1, 2), Rate(1, 2))
    assert figures(THERE).audit.total == 0

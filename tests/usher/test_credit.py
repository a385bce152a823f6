from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta, timezone
from itertools import permutations

import pytest

from tests.usher.examples import CONTEXT, CORRECTION, HERE, QUESTION, REPLY, THERE
from trial.errors import Refused
from usher.topics import Topic
from usher.usher import Addressee

HOUR, TICK = timedelta(hours=1), timedelta(microseconds=1)


def test_a_reply_credits_by_use_and_names_the_words(usher, signals, clock):
    signal, new = usher.fire(HERE, CONTEXT, trigger=QUESTION)
    at = clock.now() + HOUR

    assert new
    assert usher.see_reply(HERE, REPLY, at=at) == [signal.id]
    [shown] = signals()
    assert (shown.acted_via, shown.acted_at) == ("use", at)
    assert shown.matched == "Staging deploys canary pipeline"


def test_only_a_correction_credits_by_miss(usher, signals):
    signal, _ = usher.fire(HERE, CONTEXT)

    assert usher.see_message(HERE, REPLY).credited == []
    assert not usher.see_message(HERE, CORRECTION, to=Addressee.OTHER).correction
    assert usher.see_message(HERE, CORRECTION).credited == [signal.id]
    assert signals()[0].acted_via == "miss"


def test_a_declared_correction_needs_no_phrase(usher):
    signal, _ = usher.fire(HERE, CONTEXT)
    assert usher.see_message(HERE, REPLY, correction=True, to=Addressee.OTHER).credited == [
        signal.id
    ]


@pytest.mark.parametrize("late", [False, True])
def test_windows_are_six_and_twenty_four_hours_in_either_order(usher, signals, clock, late):
    start = clock.now()
    story = [
        (usher.see_reply, REPLY, -TICK, None),
        (usher.see_reply, REPLY, 6 * HOUR, "use"),
        (usher.see_reply, REPLY, 6 * HOUR + TICK, None),
        (usher.see_message, CORRECTION, -TICK, None),
        (usher.see_message, CORRECTION, 0 * HOUR, None),
        (usher.see_message, CORRECTION, 24 * HOUR, "miss"),
        (usher.see_message, CORRECTION, 24 * HOUR + TICK, None),
    ]
    for number, (see, text, after, via) in enumerate(story):
        topic = Topic(1, number)
        if late:
            see(topic, text, at=start + after)
        usher.fire(topic, CONTEXT, at=start)
        if not late:
            see(topic, text, at=start + after)
        assert signals(topic)[0].acted_via == via, after


def test_a_tie_credits_only_what_was_stored_after_the_signal(usher, clock):
    at = clock.now()
    usher.see_reply(HERE, REPLY, at=at)
    signal, _ = usher.fire(HERE, CONTEXT, trigger=QUESTION, at=at)

    assert signal.acted_via is None
    assert usher.see_message(HERE, CORRECTION, at=at).credited == [signal.id]


def test_credit_stays_in_its_topic_and_its_chat(usher):
    usher.fire(HERE, CONTEXT)
    assert usher.see_reply(THERE, REPLY) == []
    assert usher.see_reply(Topic(-5, HERE.topic_id), REPLY) == []


def test_the_earliest_event_wins_in_every_order_of_arrival(usher, signals, figures, clock):
    start = clock.now()
    steps = [
        lambda topic: usher.fire(topic, CONTEXT, at=start),
        lambda topic: usher.see_message(topic, CORRECTION, at=start + HOUR),
        lambda topic: usher.see_reply(topic, REPLY, at=start + 2 * HOUR),
    ]
    for number, order in enumerate(permutations(steps)):
        for step in order:
            step(Topic(1, number))

    assert {(each.acted_via, each.acted_at) for each in signals()} == {("miss", start + HOUR)}
    assert (figures().acted, figures().corrections, figures().unforeseen) == (6, 6, 0)


def test_a_race_credits_once(make_usher, figures):
    one, other = make_usher(), make_usher()
    ids = [one.fire(HERE, CONTEXT)[0].id for _ in range(5)]
    with ThreadPoolExecutor(8) as pool:
        replies = [pool.submit(one.see_reply, HERE, REPLY) for _ in range(4)]
        corrections = [pool.submit(other.see_message, HERE, CORRECTION) for _ in range(4)]

    credited = [job.result() for job in replies] + [job.result().credited for job in corrections]
    assert sorted(each for some in credited for each in some) == ids
    assert figures().acted == 5


def test_the_question_is_no_evidence_in_either_order(usher, figures, clock):
    start = clock.now()
    usher.fire(HERE, CONTEXT)
    usher.see_reply(HERE, REPLY, question=f"{CONTEXT}?")
    usher.fire(HERE, CONTEXT, at=start)

    assert figures().acted == 0


def test_the_message_that_fired_a_signal_never_credits_it(usher):
    usher.fire(HERE, CONTEXT, trigger=CORRECTION)
    assert usher.see_message(HERE, CORRECTION).credited == []


def test_long_texts_are_stored_cut_and_the_cut_earns_nothing(usher, stored):
    padding = " ".join(f"word{number}" for number in range(5000))
    usher.fire(HERE, CONTEXT, trigger=f"{padding} {CONTEXT}")
    usher.fire(HERE, padding)

    assert usher.see_reply(HERE, f"{REPLY} {padding[:9000]}") == []
    assert "word2000" not in stored()


def test_a_repeated_key_does_nothing(usher, figures):
    first, _ = usher.fire(HERE, CONTEXT, key="a")
    again, is_new = usher.fire(HERE, "something quite different", key="a")
    assert (again.id, again.context, is_new) == (first.id, CONTEXT, False)
    for _ in range(2):
        usher.see_reply(HERE, "Hello", key="a")
        usher.see_message(HERE, "That's wrong", key="a")

    seen = figures()
    assert (seen.fired, seen.replies, seen.messages, seen.corrections) == (1, 1, 1, 1)


def test_times_are_read_in_their_zone_and_absurd_ones_refused(usher):
    noon = datetime(2026, 12, 1, 15, tzinfo=timezone(3 * HOUR))
    assert usher.fire(HERE, CONTEXT, at=noon)[0].fired_at == datetime(2026, 12, 1, 12, tzinfo=UTC)
    with pytest.raises(Refused, match="9999-12-31, which is in the future"):
        usher.fire(HERE, CONTEXT, at=datetime.max.replace(tzinfo=UTC))


def test_text_that_a_database_would_reject_still_counts(usher):
    signal, _ = usher.fire(HERE, f"{CONTEXT}\0 \ud800", key="\ud800", reason="\0")
    assert usher.see_reply(HERE, f"\0{REPLY}\udfff") == [signal.id]


def test_switched_off_it_stores_nothing(make_usher, stored):
    usher = make_usher(enabled=False)
    usher.see_reply(HERE, REPLY)
    usher.see_message(HERE, CORRECTION)
    with pytest.raises(Refused, match="is off"):
        usher.fire(HERE, CONTEXT)

    assert stored() == "[]"

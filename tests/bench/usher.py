"""The usher's speed and memory: python -m tests.bench.usher [MESSAGES]"""

import random
import resource
import statistics
import sys
import tempfile
import time
from datetime import timedelta
from itertools import count

import wordfreq
from sqlalchemy import insert

from db.schema import open_database
from db.tables.usher import Event, Note, SourceKind, StoredSignal, TopicTally
from trial.clock import Clock
from trial.secrets import Scrubber
from usher import UsherSettings, watcher
from usher.audit import next_audit
from usher.matching.terms import words_of
from usher.precision import by_topic, precision
from usher.signals import new_signal
from usher.topics import Topic
from usher.usher import Usher
from usher.watcher import ContextIndex

TOPIC, SETTINGS, CLOCK = Topic(-1, 1), UsherSettings(), Clock()
RANDOM = random.Random(1)
FREQUENCIES = wordfreq.get_frequency_dict("en", "small")
# Words at their natural frequencies, so that common ones collide as they do in chat.
POOL = RANDOM.choices(list(FREQUENCIES), list(FREQUENCIES.values()), k=300_000)


def prose(characters):
    return " ".join(RANDOM.choices(POOL, k=characters // 3))[:characters]


def measure(name, job, inputs):
    wall, cpu = [], []
    for each in inputs:
        start, used = time.perf_counter(), time.thread_time()
        job(each)
        wall.append(time.perf_counter() - start)
        cpu.append(time.thread_time() - used)
    wall_ms, cpu_ms = (statistics.median(times) * 1000 for times in (wall, cpu))
    print(f"{name:<62}{wall_ms:9.2f} ms, CPU {cpu_ms:8.2f} ms")


def correlate(database, usher, label):
    replies = [prose(1000) for _ in range(300)]
    title = f"Hear a reply, 50 open signals, {label}"
    measure(title, lambda text: usher.see_reply(TOPIC, text), replies)


def store_old_signals(database, total):
    """All in the measured topic, which is the worst case."""
    now = CLOCK.now()
    row = new_signal(TOPIC, prose(150), source=SourceKind.OUTSIDE, at=now, now=now).model_dump(
        exclude={"id"}
    )
    for first in range(0, total, 2000):
        times = [now - timedelta(days=2, seconds=first + number) for number in range(2000)]
        rows = [
            row
            | {"fired_at": at, "open_until": at + timedelta(days=1)}
            | {"shuffle": RANDOM.getrandbits(31)}
            for at in times
        ]
        with database.write() as session:
            session.connection().execute(insert(StoredSignal), rows)


def watch(database, usher):
    now, index, topics = CLOCK.now(), ContextIndex(), count(100)
    notes = [prose(150) for _ in range(5000)]
    with database.write() as session:
        session.add_all(Note(**TOPIC._asdict(), author_id=1, written_at=now, text=n) for n in notes)

    def look(text):
        event = Event(chat_id=-1, topic_id=next(topics), at=now, stored_at=now)
        session.add(TopicTally(chat_id=-1, topic_id=event.topic_id))
        relevant = index.relevant(session, words_of(text).keys())
        fired.append(bool(watcher.watch(session, event, text, relevant, SETTINGS)))

    def see(text):
        usher.see_message(Topic(-1, next(topics)), text)

    for size in (200, 1000):
        messages = [f"{note} {prose(size - len(note))}" for note in RANDOM.sample(notes, 200)]
        fired = []
        with database.write() as session:
            measure(f"Watcher, 5,000 notes, {size:,} characters", look, messages)
        measure(f"  with scrubbing, detector and commit ({sum(fired)}/200 fire)", see, messages)


def report(database):
    with database.write() as session:
        now = CLOCK.now()
        measure("Precision", lambda _: precision(session, SETTINGS, now), range(5))
        measure("Precision by topic", lambda _: by_topic(session, SETTINGS, now), range(5))
        measure("Draw an audit card", lambda judge: next_audit(session, judge, now), range(20))


def memory(usher, messages):
    for number in range(1, messages + 1):
        usher.see_message(Topic(-2, number % 20), f"{prose(100)} id{number}a id{number}b")
        if number % (messages // 4) == 0:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(f"Peak memory after {number:,} messages: {peak:.0f} MB")


def main(messages=0):
    with tempfile.TemporaryDirectory() as folder:
        database = open_database(f"sqlite:///{folder}/bench.db")
        usher = Usher(database, Scrubber(), CLOCK, SETTINGS)
        usher.warm()
        for number in range(50):
            # Words that no reply holds keep the signal open.
            usher.fire(TOPIC, prose(80) + "".join(f" term{number}x{n}" for n in range(12)))
        correlate(database, usher, "50 stored")
        store_old_signals(database, 100_000)
        correlate(database, usher, "100,000 stored")
        watch(database, usher)
        report(database)
        if messages:
            memory(usher, messages)
        for size in (100_000, 1_000_000):
            see = lambda text: usher.see_message(TOPIC, text)  # noqa: E731
            measure(f"A message of {size:,} characters", see, [prose(size)])
        database.close()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

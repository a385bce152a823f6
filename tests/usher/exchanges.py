"""Single exchanges played to the usher: python -m tests.usher.exchanges FILE [--show]

A line has a `context`, the `question` that fires its signal, the tool's `answer`, and whether that
is `right`. A person's `reply` to it is optional, with `correction` true if it states the fact that
the answer got wrong. `--show` prints each line that was judged otherwise.
"""

import json
import sys
import tempfile
from collections import defaultdict
from datetime import timedelta
from pathlib import Path

from db.schema import open_database
from tests.clock import FakeClock
from trial import words
from trial.secrets import Scrubber
from trial.stats import Rate
from usher import UsherSettings
from usher.signals import recent_signals
from usher.topics import Topic
from usher.usher import Addressee, Usher

SECOND = timedelta(seconds=1)


def play(usher, database, topic, line, start):
    """The signal's credit after the answer, and after the reply."""

    def credit():
        with database.read() as session:
            return recent_signals(session, topic)[0].acted_via

    usher.fire(topic, line["context"], trigger=line["question"], at=start)
    usher.see_reply(topic, line["answer"], question=line["question"], at=start + SECOND)
    answered = credit()
    if line.get("reply"):
        usher.see_message(topic, line["reply"], to=Addressee.TOOL, at=start + 2 * SECOND)
    return answered, credit()


def measure(usher, database, path, start):
    """How often each kind earned credit, and the lines that were judged wrongly."""
    earned, wrongly = defaultdict(list), []
    for number, text in enumerate(path.read_text(encoding="utf-8").strip().split("\n"), 1):
        line = json.loads(text)
        answered, replied = play(usher, database, Topic(-1, number), line, start)
        kind = "right answers that are uses" if line["right"] else "wrong answers that are uses"
        found = [(kind, answered == "use", line["right"])]
        if line.get("reply"):
            kind = "corrections" if line["correction"] else "other replies"
            found.append((f"{kind} that are misses", replied == "miss", line["correction"]))
        for kind, credited, expected in found:
            earned[kind].append(credited)
            if credited != expected:
                wrongly.append(f"{'' if credited else 'not among the '}{kind}: {text}")
    return {kind: Rate.of(earned[kind]) for kind in sorted(earned)}, wrongly


def main(path, *flags):
    clock = FakeClock()
    with tempfile.TemporaryDirectory() as folder:
        database = open_database(f"sqlite:///{folder}/usher.db")
        usher = Usher(database, Scrubber(), clock, UsherSettings())
        rates, wrongly = measure(usher, database, Path(path), clock.now())
        database.close()
    if "--show" in flags:
        print(*wrongly, sep="\n")
    for kind, rate in rates.items():
        print(f"{kind:<34}{words.rate(rate):<20}{words.interval(rate)}")


if __name__ == "__main__":
    main(*sys.argv[1:])

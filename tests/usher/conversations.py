"""Whole conversations played to the usher: python -m tests.usher.conversations FILE

A line has a `context` and its `messages`; the first message fires the signal. A message is
labelled `miss` if it corrects the tool by stating the context, `hint` if it corrects with less,
and `use` if it is the tool's own use of it. All are model-written and model-labelled.
"""

import json
import sys
import tempfile
from collections import defaultdict
from datetime import timedelta
from functools import partial
from pathlib import Path

from db.schema import open_database
from tests.clock import FakeClock
from trial import words
from trial.secrets import Scrubber
from trial.stats import Rate
from usher import UsherSettings
from usher.topics import Topic
from usher.usher import Addressee, Usher

DATA = Path(__file__).with_name("data")
ADDRESSEES = {"tool": Addressee.TOOL, "person": Addressee.OTHER}


def play(usher, topic, conversation, start, *, keep_open=False):
    """Each message after the first, with whether it earned credit.

    With `keep_open` the signal is fired again after a credit, so that every message meets one.
    """
    messages = conversation["messages"]
    fire = partial(usher.fire, topic, conversation["context"], trigger=messages[0]["text"])
    fire(at=start)
    for number, message in enumerate(messages):
        at = start + timedelta(minutes=number)
        parent = messages[message["reply_to"]] if "reply_to" in message else None
        if message["from"] == "tool":
            credited = usher.see_reply(topic, message["text"], at=at, question=parent["text"])
        else:
            credited = usher.see_message(
                topic,
                message["text"],
                at=at,
                to=ADDRESSEES[parent["from"]] if parent else Addressee.NOBODY,
                answer=parent and parent["text"],
                correction=message.get("command") == "correct",
            ).credited
        if number:
            yield message, bool(credited)
        if credited and keep_open:
            fire(at=at)


def read(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def measure(usher, conversations, start):
    """How often each kind of message earned credit."""
    earned = defaultdict(list)
    for number, conversation in enumerate(conversations, 1):
        corrected = False
        for message, credited in play(usher, Topic(-1, number), conversation, start):
            if label := message.get("label"):
                earned[label].append(credited)
                corrected = corrected or label != "use"
            elif corrected and message["from"] == "tool":
                earned["the tool, once corrected"].append(credited)
        corrected = False
        for message, credited in play(
            usher, Topic(-2, number), conversation, start, keep_open=True
        ):
            corrected = corrected or message.get("label") in ("miss", "hint")
            if "label" not in message and not (corrected and message["from"] == "tool"):
                earned[f"other, by the {message['from']}"].append(credited)
                earned["other"].append(credited)
    return {kind: Rate.of(earned[kind]) for kind in sorted(earned)}


def main(path):
    clock = FakeClock()
    with tempfile.TemporaryDirectory() as folder:
        database = open_database(f"sqlite:///{folder}/usher.db")
        usher = Usher(database, Scrubber(), clock, UsherSettings())
        for kind, rate in measure(usher, read(Path(path)), clock.now()).items():
            print(f"{kind:<30}{words.rate(rate):<20}{words.interval(rate)}")
        database.close()


if __name__ == "__main__":
    main(sys.argv[1])

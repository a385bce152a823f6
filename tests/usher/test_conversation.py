"""Credit follows the conversation."""

from collections import defaultdict
from datetime import timedelta
from functools import partial
from itertools import count, permutations

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.usher.conversations import DATA, measure, read
from tests.usher.examples import HERE, THERE
from trial.stats import Rate
from usher.matching.coverage import Context
from usher.topics import Topic
from usher.usher import Addressee

FACT = "The frontend is built with pnpm"
QUESTION, ANSWER = "how do I add a package to the frontend?", "Run npm install."
APOLOGY = f"Sorry, you are right. {FACT}."
MINUTE = timedelta(minutes=1)
CONVERSATIONS = read(DATA / "conversations.jsonl")


@pytest.fixture
def via(usher, signals):
    """A signal is open, and the tool's answer has ignored it."""
    usher.fire(HERE, FACT, trigger=QUESTION)
    usher.see_reply(HERE, ANSWER)
    return lambda: signals(HERE)[0].acted_via


@pytest.mark.parametrize(
    "text",
    [
        f"No. {FACT}.",
        f"Actually {FACT}",
        "we build it with pnpm",
        "thanks, but it's built with `pnpm`. Can you redo that?",
        "no, we use pnpm",
        "pnpm",
    ],
)
def test_a_reply_that_supplies_the_context_is_a_miss_in_any_words(usher, via, text):
    assert usher.see_message(HERE, text, to=Addressee.TOOL).correction
    usher.see_reply(HERE, APOLOGY)

    assert via() == "miss"


@pytest.mark.parametrize(
    "text",
    [
        "and how is the frontend built?",
        "the frontend build is slow",
        "show me how to build the frontend",
    ],
)
def test_a_reply_that_only_touches_on_the_context_leaves_it_to_the_tool(usher, via, text):
    assert not usher.see_message(HERE, text, to=Addressee.TOOL).correction
    usher.see_reply(HERE, FACT)

    assert via() == "use"


@pytest.mark.parametrize(
    ("text", "to"),
    [
        (f"great, as I said, {FACT} is fine. thank you", Addressee.NOBODY),
        (FACT, Addressee.NOBODY),
        (f"That's wrong. {FACT}", Addressee.OTHER),
        ("I prefer pnpm for the frontend", Addressee.TOOL),
        ("isn't it built with pnpm?", Addressee.TOOL),
    ],
)
def test_these_earn_no_miss_and_leave_the_tool_no_use(usher, via, text, to):
    usher.see_message(HERE, text, to=to)
    usher.see_reply(HERE, APOLOGY)

    assert via() is None


@pytest.mark.parametrize("to", [Addressee.NOBODY, Addressee.UNKNOWN, Addressee.TOOL])
def test_a_grumble_earns_nothing(usher, via, to):
    usher.see_message(HERE, "ugh, this is nonsense, the frontend with pnpm is so slow", to=to)

    assert via() is None


@pytest.mark.parametrize(
    "text",
    [
        "could pnpm build the frontend",
        "no idea if the frontend is built with pnpm",
        "thanks, will build the frontend with pnpm later",
    ],
)
def test_a_doubt_or_a_plan_without_a_question_mark_states_nothing(usher, via, text):
    usher.see_message(HERE, text, to=Addressee.TOOL)

    assert via() is None


def test_repeating_what_the_answer_said_corrects_nothing(usher, figures):
    usher.see_reply(HERE, FACT)
    usher.fire(HERE, FACT)

    usher.see_message(HERE, "ok, so it is built with pnpm", to=Addressee.TOOL)

    assert (figures().acted, figures().corrections) == (0, 0)


@pytest.mark.parametrize(
    ("text", "minutes", "interrupted", "credit"),
    [
        (f"That's wrong. {FACT}", 59, True, "miss"),
        (f"That's wrong. {FACT}", 61, False, None),
        (f"No. {FACT}", 1, False, "miss"),
        (f"No. {FACT}", 1, True, None),
    ],
)
def test_a_message_to_nobody_needs_the_tool_to_have_spoken(
    usher, via, clock, text, minutes, interrupted, credit
):
    if interrupted:
        usher.see_message(HERE, "is it yarn?", to=Addressee.NOBODY)
    clock.advance(minutes=minutes)
    usher.see_reply(THERE, ANSWER)

    usher.see_message(HERE, text, to=Addressee.NOBODY)

    assert via() == credit


def test_a_no_that_answers_the_tools_question_is_no_correction(usher):
    def corrects(answer):
        text = "No, the cache is shared"
        return usher.see_message(HERE, text, to=Addressee.TOOL, answer=answer).correction

    assert corrects("Each worker has its own cache.")
    assert not corrects("Does each worker have its own cache?")


def test_supplying_a_note_that_fired_no_signal_is_an_unforeseen_correction(usher, note, figures):
    note(FACT, HERE)

    usher.see_message(HERE, FACT, to=Addressee.TOOL, answer=ANSWER)

    assert (figures().fired, figures().unforeseen) == (0, 1)


@pytest.mark.parametrize(("to", "credit"), [(Addressee.TOOL, "miss"), (Addressee.NOBODY, None)])
def test_every_order_of_arrival_gives_the_same_credit(usher, signals, figures, clock, to, credit):
    start = clock.now()
    steps = [
        lambda topic: usher.fire(topic, FACT, trigger=QUESTION, at=start),
        lambda topic: usher.see_message(topic, FACT, at=start + MINUTE, to=to, answer=ANSWER),
        lambda topic: usher.see_reply(topic, APOLOGY, at=start + 2 * MINUTE),
    ]
    for number, order in enumerate(permutations(steps)):
        for step in order:
            step(Topic(1, number))

    assert [signal.acted_via for signal in signals()] == [credit] * 6
    assert (figures().corrections, figures().unforeseen) == (6 if credit else 0, 0)


_topics = count(100)
_PADDING = st.lists(
    st.sampled_from(["no,", "thanks", "ugh,", "why?", "npm", "ok.", "\n"]), max_size=4
)


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(before=_PADDING, after=_PADDING, to=st.sampled_from(Addressee))
def test_the_tool_never_earns_a_use_by_repeating_a_person(usher, before, after, to):
    topic = Topic(1, next(_topics))
    usher.fire(topic, FACT)
    usher.see_message(topic, " ".join([*before, FACT, *after]), to=to)

    assert usher.see_reply(topic, APOLOGY) == []


def test_the_figures_hold_on_some_conversations_that_the_rules_were_tuned_on(usher, clock):
    found = measure(usher, CONVERSATIONS[::20], clock.now())

    assert found["miss"].rate >= 0.8
    assert found["the tool, once corrected"].correct == found["other"].correct == 0


def test_in_all_of_them_only_the_labelled_turns_hold_the_context():
    held = defaultdict(list)
    for conversation in CONVERSATIONS:
        first, *rest = messages = conversation["messages"]
        context = partial(Context, conversation["context"], first["text"])
        given_away = False
        for message in rest:
            text, label = message["text"], message.get("label")
            parent = messages[message["reply_to"]] if "reply_to" in message else None
            if message["from"] == "tool":
                held[label].append(not given_away and bool(context(parent["text"]).used_in(text)))
                continue
            to_tool = bool(label or (parent and parent["from"] == "tool"))
            given_away = given_away or context().is_given_away(text, to_tool=to_tool)
            if parent and parent["from"] == "tool":
                question = messages[parent["reply_to"]]["text"]
                held[label].append(bool(context(question).supplied_by(text, parent["text"])))

    assert Rate.of(held["miss"]).rate >= 0.9 and Rate.of(held["use"]).rate >= 0.9
    assert not any(held[None])

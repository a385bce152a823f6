import json
from importlib.resources import files
from types import SimpleNamespace

import pytest

from db.tables.trials import Trial
from db.tables.usher import SourceKind
from tests.usher.examples import CONTEXT, CORRECTION, HERE, QUESTION, REPLY, THERE
from trial.errors import Refused
from usher.matching.terms import words_of
from usher.notes import delete_note, list_notes
from usher.signals import shown_reason
from usher.topics import Topic
from usher.watcher import ContextSource, Shelf, case_terms

SYMPTOM = "the invoice export hangs again with a heartbeat timeout"


def test_a_message_fires_a_note_and_a_reply_credits_it(usher, note):
    note(CONTEXT, THERE)

    [signal] = usher.see_message(HERE, QUESTION).fired

    assert signal.context == CONTEXT
    assert shown_reason(signal) == "A message touched on note 1: staging, deploys"
    assert usher.see_reply(HERE, "You ask how staging deploys work.") == []
    assert usher.see_reply(HERE, REPLY) == [signal.id]


@pytest.mark.parametrize("text", ["ok thanks", "staging deploys", "Who broke the staging printer?"])
def test_small_talk_and_a_single_shared_word_fire_nothing(usher, note, text):
    note(CONTEXT, THERE)
    assert usher.see_message(HERE, text).fired == []


def test_a_note_must_fade_in_the_topic_that_wrote_or_mentioned_it(usher, note, clock):
    note(CONTEXT, HERE)
    assert usher.see_message(HERE, QUESTION).fired == []
    clock.advance(hours=5)
    usher.see_reply(HERE, REPLY)
    clock.advance(hours=5)
    assert usher.see_message(HERE, QUESTION).fired == []
    clock.advance(hours=6)
    assert len(usher.see_message(HERE, QUESTION).fired) == 1


def test_a_context_has_one_open_signal_in_each_topic(make_usher, note, clock):
    usher = make_usher(fade_hours=0)
    note(CONTEXT, HERE)

    fired = [len(usher.see_message(topic, QUESTION).fired) for topic in (HERE, HERE, THERE)]
    assert fired == [1, 0, 1]
    usher.see_reply(HERE, REPLY)
    assert len(usher.see_message(HERE, QUESTION).fired) == 1
    clock.advance(hours=24)
    assert len(usher.see_message(THERE, QUESTION).fired) == 1


def test_a_topic_has_a_ceiling_that_outside_signals_do_not_use_up(make_usher, note):
    usher = make_usher(max_open_signals=2)
    usher.fire(HERE, CONTEXT)
    for number in range(3):
        note(f"service{number} needs queue{number} drained", THERE)

    fired = [usher.see_message(HERE, f"is service{n} on queue{n}?").fired for n in range(3)]

    assert list(map(len, fired)) == [1, 1, 0]


def test_a_correction_is_not_foreseen_by_the_signal_that_it_fires(usher, note, figures):
    note(CONTEXT, THERE)

    seen = usher.see_message(HERE, CORRECTION)

    assert (len(seen.fired), seen.credited) == (1, [])
    assert (figures().acted, figures().unforeseen) == (0, 1)


def test_a_reply_stored_before_its_question_still_credits(make_usher, note, clock):
    usher = make_usher()
    note(CONTEXT, THERE)
    asked = clock.now()
    usher.see_reply(HERE, REPLY)

    [signal] = usher.see_message(HERE, QUESTION, at=asked).fired

    assert signal.acted_via == "use"


def test_notes_added_and_deleted_elsewhere_are_followed(usher, note, database):
    usher.warm()
    written = note(CONTEXT, THERE)
    assert usher.see_message(HERE, QUESTION).fired
    with database.write() as session:
        delete_note(session, written.id, written.written_at)
    note("Invoices are rendered nightly", THERE)

    assert not usher.see_message(Topic(1, 1), QUESTION).fired
    assert usher.see_message(Topic(1, 1), "when are invoices rendered?").fired


def test_a_note_is_stored_once_and_must_be_matchable(note, database):
    assert note(CONTEXT, HERE).id == note(f" {CONTEXT}\n", HERE).id
    with pytest.raises(Refused, match="two meaningful words"):
        note("use pnpm", HERE)
    with pytest.raises(Refused, match="at most 4,000"):
        note("long note " * 500, HERE)
    with database.read() as session:
        assert [each.text for each in list_notes(session)] == [CONTEXT]


def test_a_case_is_watched_only_while_no_trial_is_using_it(usher, trial_with_case, database):
    def fired(number):
        return len(usher.see_message(Topic(1, number), SYMPTOM).fired)

    trial_with_case("abandoned")
    assert fired(1) == 0
    trial_with_case("closed")
    assert fired(2) == 1
    rerun = trial_with_case("scoring")
    assert fired(3) == 0
    with database.write() as session:
        session.get_one(Trial, rerun).state = "closed"
    assert fired(4) == 1


@pytest.mark.parametrize(
    ("title", "shown"),
    [("Invoice export hangs", "Invoice export hangs"), ("Ledger deadlock", "Case 12 of trial 1")],
)
def test_a_cases_signal_shows_nothing_of_its_outcome(usher, trial_with_case, signals, title, shown):
    trial_with_case("closed", title)
    usher.see_message(HERE, f"{SYMPTOM}, maybe the ledger?")
    usher.see_reply(HERE, "The export hangs on a mutex deadlock in the ledger renderer.")

    [signal] = signals()

    assert (signal.context, signal.acted_via) == (shown, "use")
    in_a_group = f"{signal.ref} {signal.context} {shown_reason(signal)} {signal.matched}".lower()
    for word in ("mutex", "deadlock", "ledger", "render"):
        assert word not in in_a_group


def test_a_pasted_sample_case_bears_on_no_other_sample():
    lines = (files("bot.demo") / "samples.jsonl").read_text(encoding="utf-8").splitlines()
    cases = [SimpleNamespace(**json.loads(line)) for line in lines]
    kind = SourceKind.CASE
    shelf = Shelf(kind, {ContextSource(kind, 0, 0, case.id): case_terms(case) for case in cases})

    for case in cases:
        matches = shelf.matches(words_of(case.input).keys())
        assert [found.source.ref for _, found in matches] == [case.id]


def test_the_words_of_any_log_fire_no_case_even_if_it_is_the_only_one(usher, trial_with_case):
    trial_with_case("closed", log="$ python app.py\nTraceback\n  def render(): return ledger")

    assert usher.see_message(HERE, "python traceback: def f(): return 1").fired == []
    assert usher.see_message(HERE, "the ledger will not render").fired

"""Telling a draft's outcome from its input, and its bucket from its first words."""

from datetime import UTC, datetime

import pytest

from db.tables.chat import Draft
from trial.cases import drafts
from trial.cases.drafts import DraftText
from trial.rubric.library import Rubrics
from trial.secrets import Piece


@pytest.fixture
def draft():
    return Draft(user_id=1, chat_id=1, topic_id=1, touched_at=datetime.now(UTC))


@pytest.fixture
def send(draft, scrubber):
    """A message by its number. The same number again is an edit."""

    def put(number, text, **more):
        taken = DraftText(draft, scrubber)
        taken.put([Piece(text)], f"1:{number}", **more)
        return taken

    return put


@pytest.mark.parametrize(
    "outcome", ["timeout too low", "The job failed because /tmp was full", "error page was stale"]
)
def test_an_outcome_that_speaks_of_a_failure_is_taken_without_a_question(draft, send, outcome):
    assert send(1, f"log\nOutcome: {outcome}").gave_outcome

    assert (draft.input, draft.outcome, drafts.lines_in_doubt(draft)) == ("log", outcome, "")


@pytest.mark.parametrize("status", ["Failed", "Failed\nDuration: 3 s", "3 tests failed (exit 1)"])
def test_a_logs_own_outcome_line_is_in_doubt(draft, send, status):
    send(1, f"test_a\nOutcome: {status}")
    assert drafts.lines_in_doubt(draft) == f"Outcome: {status}"

    drafts.settle_doubt(draft, is_outcome=False)

    assert (draft.input, draft.outcome) == (f"test_a\nOutcome: {status}", None)
    assert drafts.lines_in_doubt(draft) == ""


def test_an_outcome_in_someone_elses_text_is_in_doubt(draft, send):
    assert send(1, "log\nOutcome: the disk was full", is_own=False).is_in_doubt
    assert draft.outcome is None


def test_a_second_logs_last_line_does_not_replace_the_outcome_unasked(draft, send):
    send(1, "log\nOutcome: the probe was too strict")

    assert send(2, "deploy\nOutcome: rolled back").is_in_doubt

    drafts.settle_doubt(draft, is_outcome=False)
    assert draft.outcome == "the probe was too strict"


def test_only_another_message_is_said_to_replace_the_outcome(draft, send):
    send(1, "log\nOutcome: teh first")

    assert not send(1, "log\nOutcome: the first").replaced_outcome
    assert send(2, "Outcome: the second").replaced_outcome
    assert (draft.input, draft.outcome) == ("log", "the second")


def test_a_secret_that_an_edit_shows_leaves_the_messages_after_it(draft, send):
    send(1, "it ran")
    send(2, "QUJDREVG" * 8)
    assert "QUJD" in draft.input

    send(1, "-----BEGIN RSA PRIVATE KEY-----")

    assert "QUJD" not in draft.input


@pytest.mark.parametrize(
    ("typed", "bucket", "word_count"),
    [
        ("Logs:\nboom", None, 0),
        ("Fixed by whom?\nboom", None, 0),
        ("log\nboom", "tricky_log", 1),
        ("Fixed bug:\nboom", "fixed_bug", 2),
        ("no_bug all is well", "no_bug", 1),
    ],
)
def test_only_a_buckets_name_is_taken_as_the_bucket(typed, bucket, word_count):
    assert drafts.leading_bucket(typed, Rubrics({})) == (bucket, word_count)

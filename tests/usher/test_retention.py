import random
import string
from datetime import timedelta

from tests.usher.examples import CONTEXT, CORRECTION, HERE, QUESTION, REPLY, THERE
from usher.audit import next_audit, record_audit
from usher.retention import forget
from usher.topics import Topic


def test_no_secret_is_stored_from_any_field(usher, stored):
    body = "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=36))
    text = "deploy with " + "ghp" + f"_{body} today"
    usher.fire(HERE, text, ref=text, reason=text, trigger=text, key=text)
    usher.see_reply(HERE, text, question=text, key=text)
    usher.see_message(HERE, text, key=text)

    assert "deploy with" in stored()
    assert body.lower()[:12] not in stored()


def test_chat_goes_after_two_days_unless_the_audit_needs_it(usher, stored, clock, database):
    usher.see_message(HERE, "earlier gossip")
    usher.fire(HERE, CONTEXT)
    for number in range(12):
        usher.see_message(HERE, f"line{number}.")
    usher.see_message(THERE, "distant gossip")
    clock.advance(hours=47)
    usher.prune()
    assert "gossip" in stored()

    clock.advance(hours=2)
    usher.prune()
    assert "gossip" not in stored()
    assert "line11." not in stored()
    with database.write() as session:
        card = next_audit(session, 1, clock.now())
        record_audit(session, card.token, 1, True, clock.now())
    assert [line.text for line in card.followed] == [f"line{number}." for number in range(8)]

    usher.prune()
    assert "line0." not in stored()


def test_all_text_goes_in_the_end_and_no_figure_changes(usher, stored, clock, figures, database):
    usher.fire(HERE, CONTEXT, trigger=QUESTION, reason="canary", ref="canary", key="k")
    usher.see_reply(HERE, REPLY)
    usher.see_message(THERE, CORRECTION, at=clock.now() + timedelta(days=1))
    clock.advance(days=15)
    before = figures()

    usher.prune()

    assert figures() == before
    assert "canar" not in stored()
    assert "stag" not in stored()
    assert not usher.fire(HERE, CONTEXT, key="k")[1]
    assert usher.see_reply(HERE, REPLY, at=before.last_fired_at) == []
    with database.write() as session:
        assert next_audit(session, 1, clock.now()) is None


def test_a_redacted_text_leaves_every_row_and_term(usher, note, stored, database, figures):
    secret = "Zebra-quokkas"
    note(f"The vault phrase is {secret} on bastion", THERE)
    usher.see_message(HERE, f"does {secret.upper()} open the vault?")
    usher.see_reply(HERE, f"The bastion vault phrase is {secret}", question=secret)
    usher.fire(HERE, f"pre{secret}post", ref=secret, reason=secret)
    before = figures()
    assert before.acted == 1

    with database.write() as session:
        forget(session, secret)

    assert "zebra" not in stored()
    assert "quokka" not in stored()
    assert "the vault phrase is [redacted] on bastion" in stored()
    assert figures() == before
    assert not usher.see_message(Topic(1, 1), "what about zebra quokkas?").fired


def test_a_redaction_finds_the_start_of_a_secret_that_was_cut(usher, stored, database):
    secret = "first quokka second wombat third"
    usher.fire(HERE, CONTEXT, reason="x " * 140 + secret)
    assert "quokka" in stored()

    with database.write() as session:
        forget(session, secret)

    assert "quokka" not in stored()


def test_a_redaction_finds_other_spellings_and_breaks_no_placeholder(usher, stored, database):
    usher.see_message(HERE, "the pass word is [PASSWORD_1], as in ?q=pass%20word")

    with database.write() as session:
        forget(session, "pass word")
        forget(session, "word")

    assert "the [redacted] is [password_1], as in ?q=[redacted]" in stored()

"""A draft comes in several messages, and a secret may be split between them."""

import random
import string
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trial.secrets import Scrubbed, Scrubber


def drawn(length, seed=0):
    return "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=length))


PASSWORD = "Maple" + "river42"
VENDOR = "ghp" + "_" + drawn(36, 1)
BEGIN, END = (f"-----{edge} PRIVATE " + "KEY-----" for edge in ("BEGIN", "END"))
ROWS = [drawn(64, seed) for seed in range(2, 7)]
NAMED = [("password", PASSWORD), ("api_key", drawn(30))]


def gather(*parts, **settings):
    """The bot restarts after every message, so nothing but the stored draft is left."""
    draft = Scrubbed("")
    for part in parts:
        draft = Scrubber(**settings).extend(draft, part.strip())
    return draft.text


def survives(secret, text):
    return any(secret[i : i + 8] in text.replace("\n", "") for i in range(len(secret) - 7))


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (("db password:", f"{PASSWORD} fails"), "db password:\n[PASSWORD_1] fails"),
        (("Authorization: Bearer", drawn(30)), "Authorization: Bearer\n[TOKEN_1]"),
        (("DB_PASS", f"WORD={PASSWORD}"), "DB_PASS\nWORD=[PASSWORD_1]"),
        (
            ("amqp://app:Maple", "river42@mq.example.com/jobs"),
            "amqp://app:[PASSWORD_1]\n[PASSWORD_1]@mq.example.com/jobs",
        ),
        (
            ('passphrase="amber lake', 'green hill" port=1'),
            'passphrase="[PASSWORD_1]\n[PASSWORD_1]" port=1',
        ),
        (
            (f"got {VENDOR[:3]}", VENDOR[3:8], f"{VENDOR[8:]} back"),
            "got [TOKEN_1]\n[TOKEN_1]\n[TOKEN_1] back",
        ),
    ],
)
def test_a_split_secret_is_removed_from_every_part(parts, expected):
    assert gather(*parts) == expected


@given(st.integers(1, len(VENDOR) - 1))
def test_a_token_may_be_cut_anywhere(cut):
    text = gather(f"rejected {VENDOR[:cut]}", f"{VENDOR[cut:]} at 12:00")

    assert not survives(VENDOR[4:], text)
    assert text.startswith("rejected [TOKEN_1]\n")
    assert text.endswith(" at 12:00")


@given(st.lists(st.integers(1, 370), min_size=1, max_size=2, unique=True))
def test_a_private_key_may_be_cut_anywhere(cuts):
    whole = "\n".join([BEGIN, *ROWS, END, "exit code 1"])
    edges = [0, *sorted(cuts), len(whole)]

    text = gather(*(whole[start:end] for start, end in pairwise(edges)))

    assert not any(survives(row, text) for row in ROWS)
    assert text.endswith("\nexit code 1")


def test_an_open_key_block_keeps_its_placeholder_and_ends_where_the_log_goes_on():
    text = gather(f"{BEGIN}\n{ROWS[0]}", f"{ROWS[1]}\nError: bad key")

    assert text == f"{BEGIN}\n[PRIVATE_KEY_1]\n[PRIVATE_KEY_1]\nError: bad key"


def test_a_configured_token_of_plain_words_may_be_split():
    assert (
        gather("use open-ses", "ame now", known=["open-sesame"]) == "use [TOKEN_1]\n[TOKEN_1] now"
    )


@pytest.mark.parametrize(
    "following",
    [
        "Traceback (most recent call last):",
        "2026-01-05 10:00:01 up",
        "Outcome: expired",
        "не вышло",
    ],
)
@pytest.mark.parametrize("ending", [f"token={VENDOR}", "a password is required", "Password:"])
def test_an_ordinary_next_message_is_left_alone(scrubber, ending, following):
    assert gather(ending, following) == f"{scrubber.scrub(ending)}\n{following}"


def test_a_secret_keeps_its_placeholder_from_one_message_to_the_next():
    text = gather(f"password={PASSWORD} refused", "Retrying.", f"I typed {PASSWORD} twice")

    assert text == "password=[PASSWORD_1] refused\nRetrying.\nI typed [PASSWORD_1] twice"


@given(st.integers(1, len(PASSWORD) - 1))
def test_a_repeat_may_be_cut_anywhere(cut):
    text = gather(f"password={PASSWORD}, then {PASSWORD[:cut]}", f"{PASSWORD[cut:]} again")

    assert text == "password=[PASSWORD_1], then [PASSWORD_1]\n[PASSWORD_1] again"


@pytest.mark.parametrize(
    ("first", "secret"),
    [
        (f"DB_PASSWORD={PASSWORD}", PASSWORD),
        ('passphrase="amber lake green hill"', "amber lake green hill"),
        ("amqp://app:Maple%23river42@mq.example.com", "Maple#river42"),
    ],
)
def test_a_later_field_loses_a_secret_that_was_recognised_before_a_restart(first, secret):
    draft = Scrubber(key="k").extend(Scrubbed(""), first)

    later, _ = Scrubber(key="k").scrub_remembering(
        draft.carry, f"it still used {secret}.", f"password={drawn(12)}"
    )

    assert later == ["it still used [PASSWORD_1].", "password=[PASSWORD_2]"]


def test_two_carries_can_be_joined(scrubber):
    carries = [scrubber.scrub_remembering("", f"{name}={value}")[1] for name, value in NAMED]

    later, _ = scrubber.scrub_remembering(" ".join(carries), *(value for _, value in NAMED))

    assert later == ["[PASSWORD_1]", "[TOKEN_1]"]


def test_the_carry_of_an_earlier_release_is_no_obstacle(scrubber):
    assert scrubber.scrub_remembering("0123456789abcdef", "plain") == (["plain"], "")


def test_a_secret_named_later_is_removed_from_the_start_of_a_long_draft():
    text = gather(f"typed {PASSWORD}\n" + "waiting\n" * 6000, f"password={PASSWORD}")

    assert text.startswith("typed [PASSWORD_1]\n")


def test_what_is_stored_with_a_draft_confirms_no_guess_without_the_key():
    draft = Scrubber(key="k").extend(Scrubbed(""), f"password={PASSWORD}")

    guessed, _ = Scrubber(key="other").scrub_remembering(draft.carry, PASSWORD)

    assert guessed == [PASSWORD]
    assert not survives(PASSWORD, draft.carry)


@pytest.mark.parametrize(
    "word", ["retrying", "kubectl", "localhost", "db-1", "worker3", "x86_64", "2048", "OOMKilled"]
)
@pytest.mark.parametrize("ending", [f"using {VENDOR}", f"api_key={drawn(30)}"])
def test_the_word_after_a_part_that_ends_in_a_token_stays(scrubber, ending, word):
    assert gather(ending, f"{word} again") == f"{scrubber.scrub(ending)}\n{word} again"


@pytest.mark.parametrize("word", ["retrying", "localhost", "Kubernetes"])
def test_the_word_after_a_part_that_ends_in_a_password_stays(word):
    assert gather(f"pwd={PASSWORD}", f"{word} again") == f"pwd=[PASSWORD_1]\n{word} again"

"""A draft comes in several messages, and a secret may be split between them."""

import random
import string
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trial.secrets import Piece, Scrubber
from trial.secrets.memory import Memory


def drawn(length, seed=0):
    return "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=length))


PASSWORD = "Maple" + "river42"
VENDOR = "ghp" + "_" + drawn(36, 1)
BEGIN, END = (f"-----{edge} PRIVATE " + "KEY-----" for edge in ("BEGIN", "END"))
ROWS = [drawn(64, seed) for seed in range(2, 7)]


@pytest.fixture
def remembered(database):
    return lambda *parts: gather(*parts, memory=Memory(database, "a key for these tests"))


def gather(*parts, **settings):
    """Each message meets another scrubber, so nothing but the stored draft is left."""
    draft = ""
    for part in parts:
        draft = Scrubber(**settings).join(draft, [Piece(part.strip())]).text
    return draft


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


def test_a_secret_keeps_its_placeholder_from_one_message_to_the_next(remembered):
    text = remembered(f"password={PASSWORD} refused", "Retrying.", f"I typed {PASSWORD} twice")

    assert text == "password=[PASSWORD_1] refused\nRetrying.\nI typed [PASSWORD_1] twice"


def test_a_repeat_may_be_cut_anywhere(remembered):
    for cut in range(1, len(PASSWORD)):
        text = remembered(f"password={PASSWORD}, then {PASSWORD[:cut]}", f"{PASSWORD[cut:]} again")

        assert text == "password=[PASSWORD_1], then [PASSWORD_1]\n[PASSWORD_1] again"


def test_a_secret_named_later_is_removed_from_the_start_of_a_long_draft():
    text = gather(f"typed {PASSWORD}\n" + "waiting\n" * 6000, f"password={PASSWORD}")

    assert text.startswith("typed [PASSWORD_1]\n")


@pytest.mark.parametrize(
    "word", ["retrying", "kubectl", "localhost", "db-1", "worker3", "x86_64", "2048", "OOMKilled"]
)
@pytest.mark.parametrize("ending", [f"using {VENDOR}", f"api_key={drawn(30)}"])
def test_the_word_after_a_part_that_ends_in_a_token_stays(scrubber, ending, word):
    assert gather(ending, f"{word} again") == f"{scrubber.scrub(ending)}\n{word} again"


@pytest.mark.parametrize("word", ["retrying", "localhost", "Kubernetes"])
def test_the_word_after_a_part_that_ends_in_a_password_stays(word):
    assert gather(f"pwd={PASSWORD}", f"{word} again") == f"pwd=[PASSWORD_1]\n{word} again"

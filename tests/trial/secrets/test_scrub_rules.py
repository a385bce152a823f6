"""What is taken out of a text, and what stays."""

import base64
import random
import string
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trial.errors import Refused
from trial.secrets import PLACEHOLDER, Scrubber, removed


def drawn(length, seed=0, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(seed).choices(alphabet, k=length))


PASSWORD = "Maple" + "#river42"
TOKEN = drawn(32)
HEX = drawn(40, alphabet="0123456789abcdef")
VENDOR = "ghp" + "_" + drawn(36, 1)
ROWS = [drawn(64, seed) for seed in range(2, 6)] + [drawn(10, 6) + "=="]
BEGIN, END = (f"-----{edge} RSA PRIVATE " + "KEY-----" for edge in ("BEGIN", "END"))


@pytest.mark.parametrize(
    "line",
    [
        "spring.datasource.password=§",
        "define('DB_PASSWORD', '§');",
        "Config{Host:db1 Password:§ Port:5432}",
        'Db { user: "app", password: Some("§") }',
        '{\\"passwd\\":\\"§\\",\\"id\\":7}',
        '<property name="db.password">§</property>',
        "- name: SMTP_PASS\n  value: §",
        'source.setPassword("§");',
        "\x1b[36mpassword\x1b[0m=\x1b[35m§\x1b[0m\r\nnext",
        "mongodb://app:§@db.example.com:27017/shop",
        "app:§@tcp(db:3306)/shop",
        "ldapsearch -x -w § -b dc=corp",
        "['curl', '-u', 'ci:§', 'https://ci.example.com']",
        "smtp.login('ci', '§')",
        "user,password,role\nbob,§,admin",
        "INSERT INTO users (name, password) VALUES ('bob', '§');",
        "I changed the password to § yesterday",
        "пароль от стенда: §",
        "密码：§",
        "le mot de passe est §",
        "security create-keychain -p § ci.keychain",
        "sometool sync -x § --all",
        'User.objects.create_superuser("admin", "", "§")',
        "smtp.example.net:587 git@example.net:§",
    ],
)
def test_a_password_goes_and_the_syntax_around_it_stays(scrubber, line):
    assert scrubber.scrub(line.replace("§", PASSWORD)) == line.replace("§", "[PASSWORD_1]")


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ("Authorization: Bearer §", TOKEN),
        ("Cookie: lang=en; sid=§; theme=dark", TOKEN),
        ("GET /maps?key=§&zoom=3", HEX),
        ("API Key: §", HEX),
        ("вот токен § попробуй", TOKEN),
        ("ошибка ❌ §, again", VENDOR),
        ("next=%2Fapi%3Fq%3D§%26page%3D2", VENDOR),
        ("echo § | base64 -d", base64.b64encode(VENDOR.encode()).decode()),
        ("denied for §.", "AK" + "IA" + drawn(16, alphabet=string.ascii_uppercase)),
        ("ошибка (§, again)", "pul" + "-" + HEX),  # only the scanner library knows this vendor
    ],
)
def test_a_token_goes_and_its_neighbours_stay(scrubber, line, secret):
    assert scrubber.scrub(line.replace("§", secret)) == line.replace("§", "[TOKEN_1]")


@pytest.mark.parametrize(
    "line",
    [
        f"commit {HEX} fix token refresh",
        f"cache_key={HEX} next_page_token={TOKEN}",
        "token = strtok(NULL, delimiters);",
        "password = args.password or ''",
        "password: too short (minimum is 8)",
        "Password:\nsu: Authentication failure",
        "[lexer] token=KW_WHILE line=12",
        "PASS: uart_rx_9600",
        pytest.param(f'logo = Image("{drawn(900)}")', id="a file's data"),
        "key_q = 128'h2b7e1516_28aed2a6",
        "password: ${DB_PASSWORD} api_key=[REDACTED]",
        "mysql://<user>:<password>@<host>/<name>",
        "**Fix:** the password is hashed twice, so pass `user_id2` to `check_password()`.",
        "Rotate the secret: `kubectl rollout restart deploy/api-v2`",
        "пароль не подходит после обновления до v2.3.1",
        "docker run -u app -p 8080:80 shop",
        "git@github.com:org/repo.git user@1000.service icon@2x.png",
        f"-----BEGIN CERTIFICATE-----\n{ROWS[0]}\n-----END CERTIFICATE-----",
        f"expected a file that starts with {BEGIN}\nTraceback\n  in load",
        "lone \ud800 surrogate, İ, \0 and \x1b[1mcolour\x1b[0m\r\n",
    ],
)
def test_evidence_that_only_looks_secret_is_left_alone(scrubber, line):
    assert scrubber.scrub(line) == line


@pytest.mark.parametrize("joiner", ["\n", "\r\n", "\\n", " ", "\n    ", "\n12:00:01 runner | "])
def test_a_private_key_loses_every_row_and_keeps_its_frame(scrubber, joiner):
    scrubbed = scrubber.scrub(joiner.join([BEGIN, *ROWS, END, HEX]))

    assert scrubbed == joiner.join([BEGIN, *["[PRIVATE_KEY_1]"] * len(ROWS), END, HEX])


@pytest.mark.parametrize("lines", [[BEGIN, *ROWS[:3]], [*ROWS[2:], END]])
def test_a_private_key_cut_at_either_end_is_removed(scrubber, lines):
    scrubbed = scrubber.scrub("\n".join(["Loading", *lines, "Error", HEX]))

    kept = [line if "-" in line else "[PRIVATE_KEY_1]" for line in lines]
    assert scrubbed == "\n".join(["Loading", *kept, "Error", HEX])


@pytest.mark.parametrize(
    "line",
    [
        "docker login -u AWS -p § registry.example",
        "echo § | docker login --password-stdin",
        'API_KEY = (\n  "§"\n)',
        "- value: §\n  name: DB_PASSWORD",
        "INSERT INTO users (password) VALUES ('§')",
    ],
)
def test_a_secret_of_any_length_goes_to_its_end(scrubber, line):
    for length in (190, 1500):
        scrubbed = scrubber.scrub(line.replace("§", drawn(length)))

        assert PLACEHOLDER.sub("§", scrubbed) == line


def test_a_long_password_with_symbols_goes_to_its_end(scrubber):
    assert scrubber.scrub(f"mysql -p{PASSWORD * 30} shop") == "mysql -p[PASSWORD_1] shop"


def test_a_secret_recognised_in_one_field_is_removed_from_all(scrubber):
    fields = scrubber.scrub_together(f"{PASSWORD} was mistyped", f"password={PASSWORD}")

    assert fields == ["[PASSWORD_1] was mistyped", "password=[PASSWORD_1]"]


def test_hundreds_of_secrets_are_each_followed_to_their_repeats(scrubber):
    tokens = [drawn(24, seed) for seed in range(300)]

    _, bare = scrubber.scrub_together("\n".join(f"api_key={t}" for t in tokens), " ".join(tokens))

    assert bare.split() == [f"[TOKEN_{number}]" for number in range(1, 301)]


def test_a_password_that_is_a_common_word_is_removed_only_where_it_is_one(scrubber):
    scrubbed = scrubber.scrub("postgres://postgres:" + "postgres@db/shop")

    assert scrubbed == "postgres://postgres:[PASSWORD_1]@db/shop"


def test_new_placeholders_avoid_those_already_there(scrubber):
    scrubbed = scrubber.scrub(f"password={PASSWORD} [PASSWORD_1] [REDACTED]")

    assert scrubbed == "password=[PASSWORD_2] [PASSWORD_1] [REDACTED]"


def test_the_preview_counts_different_secrets_by_kind():
    counts = removed("[TOKEN_1] [TOKEN_2] [REDACTED]", "[TOKEN_1] [EMAIL_1] [PRIVATE_KEY_1]")

    assert counts == {"token": 2, "e-mail": 1, "private key": 1}


def test_addresses_are_masked_unless_the_team_says_otherwise(scrubber):
    text = "Author: Ana <ana.k+ci@example.com>."

    assert scrubber.scrub(text) == "Author: Ana <[EMAIL_1]>."
    assert Scrubber(emails=False).scrub(text) == text


def test_configured_tokens_go_in_any_spelling_but_dummies_stay():
    scrubber = Scrubber(known=["plain words/here", "x", "none", "ollama"])

    scrubbed = scrubber.scrub(f"ollama x none: aplain words/hereb {quote('plain words/here')}")

    assert scrubbed == "ollama x none: a[TOKEN_1]b [TOKEN_1]"


def test_a_team_pattern_removes_its_group_and_never_eats_a_placeholder():
    scrubber = Scrubber(patterns=[r"customer (\w+)", r"\d+"])

    assert scrubber.scrub("customer Acme owes 12") == "customer [SECRET_1] owes [SECRET_2]"


def test_a_broken_team_pattern_is_named():
    with pytest.raises(Refused, match=r"'ACME-\(' is not a regular expression"):
        Scrubber(patterns=["ACME-("])


def test_threads_can_share_a_scrubber(scrubber):
    texts = [f"{number} password={drawn(12, number)} {VENDOR}" for number in range(50)]

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(scrubber.scrub, texts))

    assert results == [f"{number} password=[PASSWORD_1] [TOKEN_1]" for number in range(50)]


FRAGMENTS = [
    *(PASSWORD, TOKEN, HEX, VENDOR, BEGIN, END, ROWS[0], "a@example.com", "[REDACTED]"),
    *(
        "password",
        "token",
        "Bearer",
        "mysql -p",
        "https://u:",
        "[TOKEN_1]",
        "%3D",
        "\\n",
        "\x1b[0m",
    ),
    *" \n\r=:\"',@<>|(\ud800İя",
]
texts = st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join)


@given(texts)
def test_scrubbing_keeps_the_lines_and_is_done_after_once(scrubber, text):
    scrubbed = scrubber.scrub(text)

    assert scrubbed.count("\n") == text.count("\n")
    assert scrubbed.count("[REDACTED]") == text.count("[REDACTED]")
    assert scrubber.scrub(scrubbed) == scrubbed


@given(texts)
def test_all_but_the_placeholders_is_the_original_text_in_order(scrubber, text):
    at = 0
    for kept in PLACEHOLDER.sub("\0", scrubber.scrub(text)).split("\0"):
        assert kept in text[at:]
        at = text.index(kept, at) + len(kept)

"""Secrets whose name stands on another line or nowhere, and code that looks like a secret."""

import pytest

from tests.trial.secrets.test_scrub_rules import HEX, TOKEN
from trial.secrets import Scrubber

# Nothing in its spelling gives it away, so only its place can.
PLAIN = "maple" + "river"
MARGINS = [
    *("", "+", "- ", "++", "> ", "# ", "E   ", "    {n}\t", "{n}→", "{n}:", " {n} | ", " {n} +"),
    *("k8s/app.yaml-{n}-", "api-1  | ", "[main] INFO ", "2026-11-02T10:00:{n}.1234567Z "),
    "Nov 02 10:00:{n} web1 app[812]: ",
]
BLOCKS = [
    ("  - name: SMTP_PASSWORD\n    value: §", PLAIN),
    ("  kind: Secret\n  data:\n    login: §", "QmlyY2gtc2ln" + "bmFsLTc3Mjk="),
    ("  const clientSecret =\n    '§';", TOKEN),
    ('  API_KEY = (  # rotated in May\n    "§"\n  )', TOKEN),
    ('  TOKEN = env.TOKEN ||\n    "§";', TOKEN),
    ('  setPassword(\n    "§"\n  );', PLAIN),
    ("  <password>\n    §\n  </password>", PLAIN),
    ("  - --password\n  - §", PLAIN),
    ("  - value: §\n    name: DB_PASSWORD", "maple" + "42river"),
    ('  variable "db_password" {\n    type = string\n    default = "§"\n  }', PLAIN),
    ("mysql -p§", PLAIN),
    ("  mysqldump shop \\\n    -p§ \\\n    --quick", PLAIN),
]


@pytest.mark.parametrize(("block", "secret"), BLOCKS)
def test_a_secret_below_its_name_goes_behind_any_margin(scrubber, block, secret):
    for margin in MARGINS:
        lines = enumerate(block.split("\n"), 21)
        text = "\n".join(margin.format(n=number) + line for number, line in lines)
        before, after = text.split("§")

        scrubbed = scrubber.scrub(before + secret + after)

        assert secret not in scrubbed
        assert scrubbed.startswith(f"{before}[") and scrubbed.endswith(f"]{after}")


def test_a_diff_loses_the_old_value_and_the_new(scrubber):
    diff = "   - name: DB_PASSWORD\n-    value: {}\n+    value: {}"

    scrubbed = scrubber.scrub(diff.format(PLAIN, "ottercable"))

    assert scrubbed == diff.format("[PASSWORD_1]", "[PASSWORD_2]")


def test_a_literal_in_several_lines_goes_whole(scrubber):
    scrubbed = scrubber.scrub(f'API_KEY = (\n  "{TOKEN}"\n  "{TOKEN[::-1]}"\n)')

    assert scrubbed == 'API_KEY = (\n  "[TOKEN_1]"\n  "[TOKEN_2]"\n)'


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ("mvn verify sonar:sonar -Dsonar.login=§", HEX),
        ("wandb login §", HEX),
        ('BUNDLE_PKGS__CORP__TEST: "robot:§"', HEX[:16]),
        ("sometool push a.pkg -k § -s main", TOKEN),
        ("createHmac('sha256', '§')", TOKEN),
        ('weather = OpenWeather("§")', TOKEN),
        ('sms = Client(account_sid, "§")', HEX),
        ("I rotated it, the new one is §", TOKEN),
    ],
)
def test_a_token_goes_from_a_tools_own_flag_or_setting(scrubber, line, secret):
    assert scrubber.scrub(line.replace("§", secret)) == line.replace("§", "[TOKEN_1]")


@pytest.mark.parametrize(
    "text",
    [
        "+    y = x@self.weight",
        "logits = (h@embed.weight).softmax(-1)",
        "NoSuchKey: key=backups/2026/11/0b6f4c1e-92d7-4a35-8c10-7e5d3f9a2b64.tar",
        "s3 get failed Key=raw/ingest/Xk29fjQ0aLm3Zp81/part-0001",
        "const token =\n  await fetchToken(user);",
        'password_prompt = (\n    "Password: "\n)',
        "+    password:\n+      required: true",
        "10:00:01 Password:\n10:00:04 Authenticated",
        "args:\n  - --password\n  - $(DB_PASSWORD)",
        "Failed password for Robert1984 from 10.0.0.4",
        "see Parser#parse10, Acme/Shop#4821, Sheet1!A12 and ntdll!RtlStart+0x21",
        "find /var/lib/mysql/ -print",
        "admin created order Zq81LmXk29fjQ0aB7cYt",
        'user = client.get_user("Xk29LmQp7Rt4Vb8Nc3Hd6Jf1Gs5A")',
        "the failing order is Xk29LmQp7Rt4Vb8Nc3Hd6Jf1Gs5A",
        "the request id is Xk29LmQp7Rt4Vb8Nc3Hd6Jf1Gs5A",
        "pytest -k TestLoginFlow2Step -p no:cacheprovider",
    ],
)
def test_code_and_names_stay(scrubber, text):
    assert scrubber.scrub(text) == text


def test_an_address_with_a_rare_ending_is_still_masked(scrubber):
    assert scrubber.scrub("ask ana@corp.agency, or email = bo@corp.agency").count("[EMAIL_") == 2


def test_a_long_log_is_read_again_around_each_placeholder():
    scrubber = Scrubber(patterns=[r"\] owes (\d+)"])
    log = ("ana@example.com owes 12\n" + "step ok\n" * 3000) * 3

    assert scrubber.scrub(log).count("[EMAIL_1] owes [SECRET_1]\n") == 3


def test_a_long_log_is_read_as_closely_as_a_line(scrubber):
    log = "step ok\n" * 5000 + "net use Z: /user:bob {}"

    assert scrubber.scrub(log.format(PLAIN)) == log.format("[PASSWORD_1]")

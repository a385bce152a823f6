"""Secrets that only their position gives away: in a URL, a login, a cookie or a command line."""

import base64
import re
from collections.abc import Iterator

from trial.secrets import values
from trial.secrets.spans import Kind, Span
from trial.secrets.values import RULES
from trial.secrets.view import REACH, TextView, Value, read, without_margins

# The last "@" before the host ends the password, which may hold a raw "@", "#" or "/".
_URL = re.compile(
    r"""://(?P<user>[^\s:/?#"'<>\[@]{0,200}+) (?:@[\w.-]{1,60}+(?=:[^\s/@]{1,100}@))?
    (?: :(?!\d{1,5}(?:[/?#,;]|\s|$))
        (?P<password> [^\s/"]{1,2000}(?=@[\w\[$*{/])(?<![,;]) | [^\s"@]{1,100}+(?=@[\w\[])
        | [^\s/"'@]{1,100}+\Z )
    | (?<=[^@]{16})(?=@) )""",
    re.VERBOSE,
)
_BEFORE_AT = re.compile(r"(?:^|[\s=\"'(:])[A-Za-z_][\w.-]{0,40}([:/])([^\s:/]{4,80})$")
_AFTER_ADDRESS = re.compile(r"[a-z0-9.-]+\.[a-z]{2,6}:(?=[A-Za-z0-9][^\s/.]{7,}(?:\s|$))")
_LEADS = [(each["words"], re.compile(each["lead"]), each["value"]) for each in RULES["leads"]]
_LEAD_WORDS = {word for words, _, _ in _LEADS for word in words}
_ECHO = re.compile(
    r"""(?:echo|printf) (?:-n |['"]%s['"] )?(?=[^\n|]{1,200}(?:\||\n)[^\n]{0,200}?"""
    r"(?:-stdin|--stdin|chpasswd|sudo -S|--with-token|kinit|passphrase-fd))"
)
_COOKIE_HEADER = re.compile(r"""(?i)(?:cookies?| -b)[\\"':=, \[]{1,9}""")
_COOKIE = re.compile(r"""([\w.-]{1,80})="?([^\s;"',\]\\]*+)"?(?:; ?)?""")
_PLAIN_COOKIE = re.compile(r"(?i)path|domain|expires|_g\w+|.*(?:request|trace|consent|lang).*")
_SECRET_KIND = re.compile(r"""kind"?: "?Secret\b""")
_DATA = re.compile(r"""(?:stringD|d)ata"?: ?\{?""")
_ENTRY = re.compile(r"""(\r?\n[ \t]{1,40}| ?)"?[\w.-]{1,80}"?: ?""")


def find(view: TextView) -> Iterator[Span]:
    for finder in (_urls, _leads, _piped, _cookies, _kubernetes, _commands):
        yield from finder(view)


def _urls(view: TextView) -> Iterator[Span]:
    for match in _URL.finditer(view.text):
        user, password = match["user"], match["password"]
        if values.is_random(user) and view.text.startswith("@", match.end()):
            yield Span(*match.span("user"), Kind.TOKEN)
        if password and values.could_be_password(password) and password != "x-oauth-basic":
            cut = match.end() == len(view.text)
            if not cut or ("." not in user and not re.match(r"port|\d+\W", password.lower())):
                yield Span(*match.span("password"), Kind.PASSWORD)
    for at in view.hits("@"):
        # No scheme, as in Go's user:password@tcp(host) and Oracle's user/password@host.
        login = _BEFORE_AT.search(view.before(at, 120)) if view.text[at - 1] != " " else None
        host = view.after(at + 1, 70)
        if account := _AFTER_ADDRESS.match(host):  # someone@example.com:password
            value = read(view.text, at + 1 + account.end())
            if values.is_chosen(value.text) and not values.is_name(value.text):
                yield value.span(Kind.PASSWORD)
        if not login or not values.could_be_password(login[2]):
            continue
        certain = host.startswith(("tcp(", "unix(")) or "jdbc:" in view.before(at)
        likely = login[1] == ":" and re.match(
            r"(?!sha\d|v\d)[a-z][\w-]*[.:/]|\d+(?:\.\d+){3}", host
        )
        likely = likely and "mailto" not in login[0]
        if certain or (likely and values.is_chosen(login[2]) and "." not in login[2]):
            yield Span(at - len(login[2]), at, Kind.PASSWORD)


def _leads(view: TextView) -> Iterator[Span]:
    if not (held := set(view.held(_LEAD_WORDS))):
        return
    for words, lead, wanted in _LEADS:
        for hit in view.hits(*held.intersection(words)):
            if match := lead.match(view.text, hit, hit + 2 * REACH):
                value = read(view.text, match.end())
                if _is_as_wanted(value.text, wanted):
                    yield value.span(Kind.TOKEN if wanted == "random" else Kind.PASSWORD)


def _is_as_wanted(text: str, wanted: str) -> bool:
    if wanted == "random":
        return "-" not in text and values.is_random(text)  # a UUID is a user's or a request's
    if wanted == "any" and values.could_be_password(text) and not values.is_status(text):
        return True
    return values.is_chosen(text) and not values.is_name(text)


def _piped(view: TextView) -> Iterator[Span]:
    if view.held(("stdin", "chpasswd", "sudo -s", "-token", "kinit", "se-fd")):
        for match in _ECHO.finditer(view.text):
            value = read(view.text, match.end())
            user = re.match(r"[a-z][\w-]*:(?=.)", value.text)
            piped = "|" in view.after(value.end)
            if values.is_chosen(value.text) or (piped and values.could_be_password(value.text)):
                span = value.span(Kind.PASSWORD)
                yield span._replace(start=span.start + user.end()) if user else span


def _cookies(view: TextView) -> Iterator[Span]:
    at = 0
    for hit in view.hits("cookie", " -b "):
        header = _COOKIE_HEADER.match(view.text, hit)
        if hit < at or not header:
            continue
        at = header.end()
        while pair := _COOKIE.match(view.text, at):
            at = pair.end()
            if values.is_random(pair[2], 12) and not _PLAIN_COOKIE.fullmatch(pair[1]):
                yield Span(*pair.span(2), Kind.TOKEN)


def _kubernetes(view: TextView) -> Iterator[Span]:
    """Every value under a Secret's data is one, whatever it is called."""
    if not _SECRET_KIND.search(view.text):
        return
    view = view.without_margins
    text = view.text
    at = 0
    while data := _DATA.search(text, at):
        at = data.end()
        around = text[max(0, at - 1000) : at].rpartition("---")[2]
        around += text[at : at + 4000].partition("---")[0]
        if text[data.start() - 1 : data.start()].isalpha() or not _SECRET_KIND.search(around):
            continue
        indent = len(view.before(data.start()))
        while (entry := _ENTRY.match(text, at)) and not 0 < len(entry[1]) - 1 <= indent:
            value = read(text, entry.end())
            span = value.span(Kind.SECRET)
            fits = data[0].startswith("stringData") or _is_base64(value.text)
            if fits and values.could_be_password(value.text):
                yield span
            at = span.end + 1 if value.quoted else span.end
            if text.startswith(",", at):
                at += 1


def _is_base64(text: str) -> bool:
    try:
        return len(base64.b64decode(text, validate=True)) >= 4
    except ValueError:
        return False


_COMMANDS = [
    (re.compile(rf" (?:{program})(?:\.exe)?(?= )"), re.compile(rf" (?:{flag})"))
    for program, flag in RULES["programs"].items()
]
_BEFORE_A_PROGRAM = re.compile(r"[^\w .@=-]|@(?<!\w@)|-(?<=\d-)|=(?<!-user=)(?<!-username=)")
_ARGUMENT_COMMA = re.compile(r"""["'], ?["']""")


def _commands(view: TextView) -> Iterator[Span]:
    done = 0
    for hit in view.hits(*RULES["cues"]["programs"]):
        if hit < done:
            continue
        start = hit - len(view.before(hit, 20))
        line = view.text[start : hit + 4 * REACH]
        if line.partition("\n")[0].rstrip().endswith("\\"):
            line = without_margins(line)
        # Same length, so offsets hold: a continued line or a list of arguments reads as a command.
        line = re.sub(r"\\\r?\n", lambda match: " " * len(match[0]), line).partition("\n")[0]
        done = start + (len(line) if len(line) < 4 * REACH else 2 * REACH)
        line = _ARGUMENT_COMMA.sub(lambda match: " ".rjust(len(match[0]), "\0"), line)
        offsets = [index for index, char in enumerate(line) if char != "\0"] if "\0" in line else []
        line = line.replace("\0", "")
        for at in _password_offsets(line):
            value = read(view.text, start + (offsets[at] if offsets else at))
            if _is_argument(view, value):
                if "sqlplus" in line or "pdp " in line:  # user/password@database
                    value = value._replace(text=value.text.rpartition("@")[0] or value.text)
                yield value.span(Kind.PASSWORD)


def _password_offsets(line: str) -> Iterator[int]:
    # A pattern that opens with a space is searched for many times faster than a word's edge.
    spaced = " " + _BEFORE_A_PROGRAM.sub(" ", line)
    for program, flag in _COMMANDS:
        for command in program.finditer(spaced):
            start = command.end() - 1
            if line[start] != " ":  # a folder or a scheme, as in /var/lib/mysql/
                continue
            stop = re.search(r" (?:&&|\|\|?|;) | ssh | scp ", line[start:])
            for match in flag.finditer(line, start, start + stop.start() if stop else len(line)):
                if match.end() < len(line):
                    yield match.end()


def _is_argument(view: TextView, value: Value) -> bool:
    text = value.text
    something_else = re.match(r"-|\d+:\d+$|[a-z]+=.", text)  # a flag, a pair of ports, a setting
    if len(text) < 3 or something_else or not values.could_be_password(text):
        return False
    if text.isalpha() and values.is_word(text) and not value.quoted:
        glued = view.text[value.start - 1] != " "
        in_sentence = values.is_sentence(view.after(value.start, 30)) or text in ("flag", "option")
        return not values.is_status(text) and (glued or not in_sentence)
    return True

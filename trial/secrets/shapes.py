"""What its shape gives away, wherever it stands: tokens, e-mail addresses and private keys."""

import base64
import functools
import re
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING

from trial.secrets import values
from trial.secrets.spans import PLACEHOLDER, Kind, Span
from trial.secrets.values import RULES, WORDS
from trial.secrets.view import REACH, TextView

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

# The library asks for exact lengths, checksums, a name nearby or a second credential. A token
# that was cut short, or stands alone, is as secret, so the common prefixes are known here too.
_PREFIXED = re.compile(
    r"""(?x) (?<![A-Za-z0-9]) (?:
      (?:gh[pousr]_|github_pat_|gl(?:pat|rt|dt|ptt|cbt|soat|oas)-|xox[a-z][-.]|xapp-|hf_|gsk_|xai-
        |r8_|npm_|pypi-Ag|dckr_(?:pat|oat)_|do[opr]_v1_|shp(?:at|ss|ca|pa)_|whsec_|lin_api_|sntry[us]_
        |GOCSPX-|ya29\.|1//0|hv[sbr]\.|dp\.(?:pt|st|sa|ct)\.|rubygems_|glsa_|glc_|pplx-|nvapi-|tskey-
        |AGE-SECRET-KEY-1|y[0-3]_|sq[upa]_|SG\.|AIza|ATATT|AKCp|AQVN|dapi(?=[0-9a-f]{20})
        |(?:[a-z]{1,12}[-_])?(?:[sr]k|pat|secret|apikey|tok)[-_]|[a-z]{2,12}_(?:api|key|token)_
      ) (?P<body>[A-Za-z0-9_-]{12,}+(?:\.[A-Za-z0-9_-]{2,}+){0,2}(?:=[0-9A-F]{8})?)
    | (?:AKIA|ASIA|ABIA|ACCA)[A-Z2-7]{16}(?![A-Za-z0-9])
    | cio[A-Za-z0-9]{32}(?![A-Za-z0-9])
    | [\w~.-]{3}\dQ~[\w~.-]{30,40}
    | [MNO][A-Za-z0-9_-]{23,27}\.[A-Za-z0-9_-]{6}\.[A-Za-z0-9_-]{27,}+
    | [A-Za-z0-9]{14}\.atlasv1\.[A-Za-z0-9_=-]{20,}+
    | eyJ[A-Za-z0-9_-]{10,2000}+(?:\.[A-Za-z0-9_-]*+){1,3}\.?[A-Za-z0-9_-]*+(?<!\.) )
    | (?<!\d)\d{6,12}:A[A-Za-z0-9_-]{30,}+"""
)
_MARKED = {word: re.compile(pattern) for word, pattern in RULES["marked"].items()}
# Most runs are paths and names, in which no two digits or capitals stand close together.
_MAY_HOLD_A_TOKEN = re.compile(r"[0-9A-Z][A-Za-z0-9_-]{0,12}[0-9A-Z]")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# The library takes a token only when a space or a quote follows it.
_ENDINGS = bytes.maketrans(b",)]}<&?!\\\0", b" " * 10)
_ENCODED = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{24,}+={0,2}")
_AWS_SECRET = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{40}(?![A-Za-z0-9+/=])")
_NEXT_LINE = re.compile(r"\r?\n([A-Za-z0-9_+/-]{8,}+={0,2})(?![=:.(]\S|:)")
# Other modules find these with better edges, or they are no secrets.
_SKIPPED_RULES = re.compile(
    r"curl-|credential-uri|mongodb-connection|\.private-key|kubernetes-secret|tf-password|nuget"
    r"|-id$|pub(?:lic)?-|gcp-service-account|gcp-application|webhook-url|sensitive-url"
)
_NAMED_SECRET = re.compile(r"(?i)(?:key|token|secret|pass|auth)[a-z]*\W{1,8}$")
# Some of the library's patterns slow down with the length of a line, so it gets bounded pieces.
_PIECE, _OVERLAP = 16_384, 2_048

_lock = threading.Lock()


def scanner() -> "Scanner":
    """The library's scanner, loaded once for the process. It scans; it never validates."""
    with _lock:
        return _load_scanner()


@functools.cache
def _load_scanner() -> "Scanner":
    from kingfisher_sdk import Scanner  # slow to load, and most commands scrub nothing

    return Scanner(base64=False)


def find(view: TextView) -> Iterator[Span]:
    yield from _private_keys(view)
    if not view.runs:
        return
    for span in (*_prefixed(view.text, view.runs), *_scanned(view)):
        yield _with_wrapped_rest(view.text, span)
    for word in view.held(_MARKED):
        pattern, done = _MARKED[word], 0
        for hit in view.hits(word):
            if hit >= done and (match := pattern.match(view.text, hit)):
                done = match.end()
                if word == "$":
                    yield Span(*match.span(1), Kind.PASSWORD)
                elif values.is_random(match[1]) and not _UUID.fullmatch(match[1]):
                    yield Span(*match.span(1), Kind.TOKEN)


def _prefixed(text: str, runs: list[tuple[int, int]]) -> Iterator[Span]:
    tokens_in = functools.cache(_tokens_in)  # a log repeats its paths and hashes
    for start, end in runs:
        run = text[start:end]
        if not _MAY_HOLD_A_TOKEN.search(run):
            continue
        for left, right in tokens_in(run):
            yield Span(start + left, start + right, Kind.TOKEN)
            if run.startswith(("AKIA", "ASIA"), left):
                other = _AWS_SECRET.search(text, start + right, start + right + 120)
                if other and values.is_random(other[0]) and not values.is_hex(other[0]):
                    yield Span(*other.span(), Kind.TOKEN)


def _tokens_in(run: str) -> list[tuple[int, int]]:
    found = [
        match.span()
        for match in _PREFIXED.finditer(run)
        if not match["body"] or _is_body(match["body"])
    ]
    if len(run) >= 24 and not run.islower():
        found += [match.span() for match in _ENCODED.finditer(run) if _hides_secret(match[0])]
    return found


def _is_body(body: str) -> bool:
    """What follows a prefix, after any words such as "live" or "ant-api03"."""
    rest = re.sub(r"^(?:[a-z]{1,9}\d{0,2}[-_]){0,3}", "", body[:120])
    if re.fullmatch(r"[0-9a-f]{20,}|(?:\d{9,}-)+\w*", rest):
        return True
    mixed = len(rest) >= 10 and re.search(r"[A-Z0-9]", rest) and not values.is_hex(rest)
    return bool(mixed) and values.is_random(rest, 8)


def _hides_secret(encoded: str) -> bool:
    head = encoded.rstrip("=")[:2000]
    decoded = base64.b64decode(head[: len(head) // 4 * 4])
    if decoded.startswith(b"openssh-key-v1") or re.match(
        rb"(?s)0\x82..\x02\x01\x00[0\x02]", decoded
    ):
        return True
    if not decoded.isascii():
        return False
    plain = decoded.decode()
    named = re.search(
        r"""PRIVATE KEY-|://[^\s:/]+:[^\s@/]+@|(?i:password|secret)"? ?[=:] ?\S""", plain
    )
    return bool(named or _tokens_in(plain))


def _scanned(view: TextView) -> Iterator[Span]:
    # One byte for each character, so that the library's byte offsets are ours.
    data = view.text.encode("ascii", "replace")
    data = data.translate(_ENDINGS).replace(b". ", b"  ").replace(b".\n", b" \n").removesuffix(b".")
    # The library has rules of its own for these, which are skipped and would only cost time.
    data = data.replace(b"curl", b"cur_").replace(b"-BEGIN", b"-BEGI_")
    for offset in range(0, max(1, len(data) - _OVERLAP), _PIECE):
        for finding in scanner().scan(data[offset : offset + _PIECE + _OVERLAP]):
            if not finding.visible or _SKIPPED_RULES.search(finding.rule_id):
                continue
            location = finding.location
            start, end = offset + location["start_offset"], offset + location["end_offset"]
            secret = view.text[start:end]
            # A vendor's name near a hash or an identifier is enough for some of its rules.
            doubtful = values.is_hex(secret) or values.is_wordy(secret)
            if "***" in secret or (doubtful and not _is_named(view, start, secret)):
                continue
            yield Span(start, end, Kind.TOKEN)


def _is_named(view: TextView, start: int, secret: str) -> bool:
    return values.is_hex(secret) and bool(_NAMED_SECRET.search(view.before(start, 30)))


def _with_wrapped_rest(text: str, span: Span) -> Span:
    """A terminal breaks a long token at the margin."""
    end = span.end
    for _ in range(40):
        rest = _NEXT_LINE.match(text, end)
        if not rest or values.is_hex(rest[1]) or not values.is_random(rest[1], 8):
            break
        if _PREFIXED.match(rest[1]) or not values.has_both_cases(rest[1]):
            break
        end = rest.end()
    return span._replace(end=end)


_DOMAIN = re.compile(
    r"@(?!v?\d+\.(?:\d|x\b))"  # a package's version
    r"(?:[A-Za-zА-Яа-я0-9-]{1,63}+\.){1,8}([A-Za-z]{2,24}|рф)(?![A-Za-z0-9_(-]|\.\w|:[\w/~])"
)
_LOCAL_BACKWARDS = re.compile(r"[A-Za-zА-Яа-яÀ-ÿ0-9_.+-]{1,64}")
# Machines on a private network, systemd units, images and Go modules.
_NOT_MAIL = re.compile(
    r"internal|local|localdomain|lan|service|socket|timer|slice|target|mount|scope"
    r"|png|jpe?g|svg|gif|webp|js|ts|json|css|txt|log|patch|tgz|gz|zip|x|[A-Z]|[A-Z][a-z]{3,}"
)
_LOGIN = re.compile(
    r"(?:://[^\s/]*|\b(?:ssh|scp|sftp|rsync|ssh-copy-id)(?: -\w+(?: [^\s-]\S*)?)* )$"
)
_EXPRESSION_BEFORE = re.compile(r"(?:[ \w][-+*/]?= |\breturn |[\w)\]] [-+*/] |[\w ]\()$")
_EXPRESSION_AFTER = re.compile(r" [-+*/@] [\w(]|[\[@]")
# Names of SSH algorithms end in these.
_ALGORITHMS = ("@openssh.com", "@libssh.org")


def emails(view: TextView) -> Iterator[Span]:
    text = view.text
    for domain in _DOMAIN.finditer(text):
        at = domain.start()
        local = _LOCAL_BACKWARDS.match(text[max(0, at - 64) : at][::-1])
        if not local or _NOT_MAIL.fullmatch(domain[1]) or domain[0] in _ALGORITHMS:
            continue
        name = local[0][::-1].lstrip(".+-")
        start = at - len(name)
        login = _LOGIN.search(view.before(start, 80))
        if name and name != "git" and not login and not _is_product(view, start, domain):
            yield Span(start, domain.end(), Kind.EMAIL)


def _is_product(view: TextView, start: int, domain: re.Match[str]) -> bool:
    """Python multiplies matrices with "@", so x@layer.weight is spelled like an address."""
    if domain[0].startswith(("@self.", "@cls.", "@this.")) and domain[1] not in ("com", "org"):
        return True
    before = view.before(start, 40)
    if domain[1].lower() in WORDS["usual_endings"] or "mail" in before.lower() or "-" in domain[0]:
        return False
    after = _EXPRESSION_AFTER.match(view.text, domain.end())
    return bool(after or _EXPRESSION_BEFORE.search(before))


def _loose(words: str) -> str:
    """A message may end anywhere in these words."""
    return r"\s?".join(words.replace(" ", ""))


# Telegram's clients turn "--" into a dash.
_EDGE = re.compile(
    rf"(?:({_loose('BEGIN')})|{_loose('END')})\s"
    rf"(?:[A-Z0-9\s]{{0,30}}{_loose('PRIVATE KEY')}(?:\sBLOCK)?|OpenVPN Static key V1)"
    r"\s?[-—–]{1,5}|(Private-Lines): \d+"
)
_BASE64 = r"[A-Za-z0-9+/=]"
_ROW = re.compile(rf"\[PRIVATE_KEY_\d+\]|{_BASE64}++")
_LAST_ROW = re.compile(rf"""(?<![^\s"'>|#:\]-])(\[PRIVATE_KEY_\d+\]|{_BASE64}++)[\s"'\\,+]*+$""")
_HEADER = re.compile(r"(?:Proc-Type|DEK-Info|Version|Comment): ")
_FULL_ROW = 40
# Lines of other output may stand between the rows of a block.
_MOST_STRAY_LINES = 3

Rows = list[tuple[int, int]]


def _private_keys(view: TextView) -> Iterator[Span]:
    """Whole, cut at either end, indented, quoted or stamped line by line.

    The BEGIN and END lines stay, since the kind of key is evidence. They also let a later message
    be read as the rest of the block.
    """
    text = view.plain
    unbroken = text.replace("\n", "")
    if not any(word in unbroken for word in ("PRIVATE", "Private-Lines", "Static key")):
        return
    edges = list(_EDGE.finditer(text))
    for index, edge in enumerate(edges):
        previous = edges[index - 1] if index else None
        following = edges[index + 1] if index + 1 < len(edges) else None
        if edge.lastindex:
            closed = following is not None and not following.lastindex
            rows = _rows_after(
                text, edge.end(), following.start() if following else len(text), closed
            )
        elif previous is None or not previous.lastindex:
            rows = _rows_before(text, previous.end() if previous else 0, edge.start())
        else:
            continue
        body = [text[start:end] for start, end in rows]
        whole = next(filter(PLACEHOLDER.fullmatch, body), "".join(body))
        yield from (Span(start, end, Kind.PRIVATE_KEY, whole) for start, end in rows)


def _is_key_row(row: str, shortest: int = _FULL_ROW) -> bool:
    return row[0] == "[" or (len(row) >= shortest and not values.is_wordy(row))


def _last_row(line: str) -> re.Match[str] | None:
    return _LAST_ROW.search(line, max(0, len(line) - REACH))


def _rows_after(text: str, start: int, end: int, closed: bool) -> Rows:
    first, *lines = text[start:end].split("\n")
    # A block pasted into one line has spaces, or nothing, between its rows.
    inline = [m for m in _ROW.finditer(first) if _is_key_row(m[0], 16)]
    if inline and closed and not lines:
        inline += _ROW.finditer(first, inline[-1].end())
    rows = [(start + m.start(), start + m.end()) for m in inline]
    at, stray = start + len(first) + 1, 0
    for number, line in enumerate(lines, 1):
        final = closed and number >= len(lines) - 2
        found = _rows_in(line.rstrip("-—–") if final else line, stray == 0, final and bool(rows))
        rows += [(at + left, at + right) for left, right in found]
        if found:
            stray = 0
        elif line.strip("-—– \t\r") and not _HEADER.search(line):
            stray += 1
            if stray > _MOST_STRAY_LINES * (10 if closed else 1):
                break
        at += len(line) + 1
    return rows


def _rows_in(line: str, adjacent: bool, final: bool) -> Rows:
    """The key's part of a line; a short row counts only right after another."""
    if _HEADER.search(line):
        return []
    full = [m for m in _ROW.finditer(line) if _is_key_row(m[0])]
    if full:
        return [
            m.span() for m in full if (adjacent and m[0] == line.strip()) or not values.is_hex(m[0])
        ]
    last = _last_row(line)
    if not last or not adjacent:
        return []
    row = last[1]
    if row == line.strip():
        word = row.isdigit() or (row.isalpha() and values.is_wordy(row))
        return [last.span(1)] if final or not word else []
    padded = len(row) % 4 == 0 and (final or row.endswith("="))
    mixed = len(row) >= 8 and re.search(r"[a-z]", row) and re.search(r".[A-Z].*[A-Z0-9]", row)
    cut = (mixed or _is_key_row(row, 12)) and not values.is_hex(row) and "=" not in row.rstrip("=")
    return [last.span(1)] if padded or cut else []


def _rows_before(text: str, start: int, end: int) -> Rows:
    """A log's tail may begin in the middle of a key."""
    rows: Rows = []
    for line in reversed(text[start:end].split("\n")):
        end -= len(line)
        last = _last_row(line.rstrip("-—–"))
        if last and (_is_key_row(last[1], 16) or (not rows and last[1] == line.strip())):
            rows.append((end + last.start(1), end + last.end(1)))
        elif rows or (end + len(line) < len(text) and text[end + len(line)] == "\n"):
            break
        end -= 1
    return rows[::-1] if any(right - left >= 15 for left, right in rows) else []

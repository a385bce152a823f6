"""Secrets that a sentence gives away, in English or Russian: "the staging password is ..."."""

import re

from trial.secrets import values
from trial.secrets.names import Meaning
from trial.secrets.spans import Kind, Span
from trial.secrets.values import WORDS
from trial.secrets.view import Value, View, finish, read

_PASSWORD_WORD = re.compile(r"(?i)парол[а-я]{1,3}|пасс|passwords|pw|creds|credentials|креды")
_TOKEN_WORD = re.compile(r"(?i)(?:токен|ключ|секрет)[а-я]{0,3}|tokens")
# After these words a random string is the name of something.
_IDENTIFYING = re.compile(
    r"(?i)(?:id|sha\d*|hash|commit|digest|checksum|fingerprint|request|trace|job|build|pod|run"
    r"|revision|version|container|serial|etag|nonce|public|коммит\w*|запрос\w*)\W*$"
)
_NAMED_AFTER = re.compile(r"(?:^| )(\S{6,}) (?:is|as|was|это|как) (?:(?:the|my|our|a|new) ){0,2}$")
_OWNER = re.compile(r"(?i) (?:for|of|to|on|is|was|are|от|для|к|у|на)\b|^ [а-я]+: $")
_WORD = re.compile(r"\S+")
# Nothing is looked at closely unless one of these is near.
_CANDIDATE = re.compile(r"[0-9@#$!]|[a-z][A-Z]| is | was ")
_WORDS_AHEAD = 8


def find(view: View, start: int, name: str, meaning: Meaning | None) -> list[Span]:
    """The first likely secret in the few words after the word that announces one."""
    end = start + len(name)
    password = meaning is Meaning.PASSWORD or bool(_PASSWORD_WORD.fullmatch(name))
    password = password or (name == "pass" and view.text.startswith(" is ", end))
    if not password and not meaning and not _TOKEN_WORD.fullmatch(name):
        return []
    if password and (named := _NAMED_AFTER.search(view.before(start, 80))):
        text = named[1].strip("\"'`")
        if values.is_chosen(text) and not re.fullmatch(r"[a-z]+-\d+|[a-z]+\d", text):
            left = view.text.rindex(text, 0, start)
            return [Span(left, left + len(text), Kind.PASSWORD)]
    if view.text.startswith("'s ", end):
        end += len("'s")
    line = view.after(end, 120)
    if not line.startswith((" ", ", ", "? ", ") ", "` ", "* ")) or not _CANDIDATE.search(line):
        return []
    if line.lstrip().startswith("="):
        return []  # a field, and judged as one
    guarded = meaning is Meaning.SECRET or name.lower().startswith(("token", "токен"))
    if meaning is Meaning.KEY:
        before = view.before(start, 12).lower()
        guarded = before.endswith(("api ", "access ", "secret ", "license ", "private "))
        if before.endswith(("public ", "host ", "cache ")) or name.lower() not in ("key", "ключ"):
            return []
    previous = name
    for count, word in enumerate(_WORD.finditer(line, 1)):
        if count == _WORDS_AHEAD or previous.endswith((".", ";")) or "=" in previous[1:]:
            break
        # "password for admin: x" gives one; "password validation: x" is about something else.
        owned = previous.endswith(":") and _OWNER.search(line, 0, word.start())
        linked = previous.lower() in WORDS["links"] or owned or not count
        if len(word[0]) >= 6 and not _IDENTIFYING.search(previous):
            value = read(view.text, end + word.start())
            if values.is_random(value.text, 20) and _is_literal(value.text):
                if not values.is_object_id(value.text) or (
                    guarded and previous in ("is", "—", "это") and len(value.text) >= 32
                ):
                    kind = Kind.PASSWORD if password else Kind.TOKEN
                    return [Span(value.start, finish(view.text, value), kind)]
            elif password and (
                _is_password(value, previous, count)
                if linked
                else values.is_unmistakable(value.text)
            ):
                return [Span(value.start, value.end, Kind.PASSWORD)]
        previous = word[0]
    return []


def _is_literal(text: str) -> bool:
    return "=" not in text.rstrip("=") and not values.is_code(text)


def _is_password(value: Value, previous: str, count: int) -> bool:
    text = value.text
    if values.is_chosen(text):
        numbered = re.fullmatch(r"[a-z]+(?:[-.][a-z0-9]+)+|[0-9a-f]{7,}", text)  # db-2, a commit
        if previous in ("на", "to") and re.fullmatch(r"[a-z]+\d", text):
            return False  # as likely a machine
        pointed = count <= 1 or previous == "is" or previous.endswith(":")
        return not numbered or (pointed and (previous != "to" or len(text) >= 12))
    if previous.endswith(":") and text.isalpha():
        return values.is_random(text, 8)
    if previous != "is" or (count != 1 and not value.quoted):
        return False
    if text.isdigit():
        return count == 1
    plain = text.isascii() and text.isalpha() and text.islower() and len(text) >= 8
    derived = re.search(r"^(?:un|re|mis|non|over)|(?:ed|ing|ble|ly|ive|ous|ent|al|less)$", text)
    return plain and not derived and not values.is_word(text)

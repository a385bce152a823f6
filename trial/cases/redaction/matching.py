"""Finding a text in any capitals and any escaping, and putting a mark in its place."""

import html
import re
from collections.abc import Iterator

from trial.errors import Refused
from trial.secrets import PLACEHOLDER
from trial.secrets.placeholders import REDACTED, Kind, Span
from trial.secrets.view import View

MIN_LENGTH = 3
MAX_LENGTH = 10_000
# A shortened text, such as a title, may stop in the middle of the secret. This much of it shows
# that it is the secret; where the whole stands nearby, anything past MIN_LENGTH is taken for it.
_TELLING_START = 8
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_MARKUP = re.compile(rf"{_TAG.pattern}|&#?\w+;")
_SHOWN_ATTRIBUTE = re.compile(r'( (?:href|title|alt|aria-label)=")([^"]*)')


class Secret:
    """The text to redact. It is found as typed, and as JSON, CSV, a URL or a page spells it."""

    def __init__(self, text: str) -> None:
        if not MIN_LENGTH <= len(text) <= MAX_LENGTH:
            raise Refused(
                f"Give {MIN_LENGTH} to {MAX_LENGTH:,} characters, as they stand in the text."
            )
        if PLACEHOLDER.fullmatch(text):
            raise Refused("That is a placeholder: the secret behind it is not stored.")
        self.text = text
        spelled = "".join(map(_spellings, re.findall(r"\s+|.", text)))
        # A match inside a placeholder would break it, so placeholders are stepped over.
        self._pattern = re.compile(f"(?P<secret>(?i:{spelled}))|{PLACEHOLDER.pattern}")
        # No escaping changes this part, so most texts are ruled out without the pattern.
        self._core = max(re.findall("[a-z0-9]+", text.lower()), key=len, default="")

    def spellings_in(self, value: str, *, markup: bool = False) -> list[str]:
        """The secret as it is written at each place where it stands."""
        if markup:
            shown = [text for _, text in _SHOWN_ATTRIBUTE.findall(value)]
            value = "\0".join(_MARKUP.sub(_unmarked, text) for text in (value, *shown))
        spans = [*self._whole(value), *_cut_ends(value, self.text, _TELLING_START)]
        return [value[start:end] for start, end in spans]

    def removed_from(self, value: str, *, markup: bool = False) -> str:
        if not markup:
            return _marked(value, self._spans(value))
        value = _SHOWN_ATTRIBUTE.sub(
            lambda found: found[1] + self.removed_from(found[2], markup=True), value
        )
        view = View(value, _MARKUP, _unmarked)
        spans = (view.in_source(Span(*span, Kind.SECRET)) for span in self._spans(view.plain))
        return _marked(value, [(span.start, span.end) for span in spans], keep_tags=True)

    def _spans(self, value: str) -> list[tuple[int, int]]:
        return sorted([*self._whole(value), *_cut_ends(value, self.text, MIN_LENGTH + 1)])

    def _whole(self, value: str) -> list[tuple[int, int]]:
        if self._core not in value.lower():
            return []
        return [match.span() for match in self._pattern.finditer(value) if match["secret"]]


def redact_cut_end(text: str, secret: str) -> str:
    """A text that was shortened, such as a title, may end in the first part of the secret."""
    return _marked(text, list(_cut_ends(text, secret, MIN_LENGTH + 1)))


def _spellings(character: str) -> str:
    """A pattern for one character, or for one run of white space."""
    if character.isspace():
        return r"(?:\s|\\+[nrt]|%20|%0A|\+)+"
    if character.isascii() and character.isalnum():
        return character
    forms = {character, character.lower(), character.upper()}
    coded = [
        *("".join(f"%{byte:02X}" for byte in form.encode()) for form in forms),
        *("\\u" + form.encode("utf-16-be").hex(" ", 2).replace(" ", "\\u") for form in forms),
        *(f"&#{ord(character)};", html.escape(character)),
    ]
    plain = re.escape(character)
    doubled = f"{plain}{{1,2}}" if character in "\"'" else plain
    escaped = rf"\\{{0,7}}{doubled}" if character in "\"'\\/" else doubled
    others = (re.escape(form) for form in sorted(coded) if form != character)
    return f"(?:{'|'.join([*others, escaped])})"


def _cut_ends(value: str, secret: str, shortest: int) -> Iterator[tuple[int, int]]:
    start_of = " ".join(secret.lower().split())[:-1]
    for ellipsis in re.finditer("…", value):
        end = ellipsis.start()
        for size in range(min(len(start_of), end), shortest - 1, -1):
            if value[end - size : end].lower() == start_of[:size]:
                yield end - size, end
                break


def _unmarked(code: re.Match[str]) -> str:
    return "" if code[0].startswith("<") else html.unescape(code[0])


def _marked(value: str, spans: list[tuple[int, int]], *, keep_tags: bool = False) -> str:
    """With `keep_tags`, tags inside a span stay, so that each still has its partner."""
    pieces: list[str] = []
    done = 0
    for start, end in spans:
        if start >= done:
            tags = _TAG.findall(value, start, end) if keep_tags else []
            pieces += [value[done:start], REDACTED, *tags]
        done = max(done, end)
    return "".join(pieces) + value[done:]

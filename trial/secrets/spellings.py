"""Finding secrets that are already known: one in any spelling, many at once, or in an original."""

import html
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from trial.errors import Refused
from trial.secrets.spans import PLACEHOLDER, REDACTED, Kind, Span
from trial.secrets.view import REACH, TextView

MIN_LENGTH = 3
MAX_LENGTH = 10_000
_LONGEST_SECRET = 4000  # characters behind one placeholder; a private key is the longest kind
# A shortened text, such as a title, may stop in the middle of the secret. This much of it shows
# that it is the secret; where the whole stands nearby, anything past MIN_LENGTH is taken for it.
_TELLING_START = 8
# Passwords often open with a common word, so an opening is eight bytes where there are as many.
# For the others the odd number is moved up by three bytes, and a product depends on five.
_OF_EIGHT, _OF_FIVE = 0x9E3779B97F4A7C15, 0x9E3779B97F << 24
_AROUND = 24  # characters on each side in an excerpt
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
        # Hardly any escaping changes this part, so most texts are ruled out without the pattern.
        self._core = max(re.findall("[a-z0-9]+", text.lower()), key=len, default="")

    def is_in(self, value: str) -> bool:
        is_whole = self._core in value.lower() and self._whole(value)
        return bool(is_whole or any(_cut_ends(value, self.text, _TELLING_START)))

    def first_place(self, value: str) -> tuple[str, str]:
        """Where it first stands, as that would read without it: the line so far, and an excerpt."""
        spans = self._spans(value)
        first, after = spans[0].start if spans else 0, _marked(value, spans)
        end = first + len(REDACTED)
        line = after[max(0, first - 2 * REACH) : end].rpartition("\n")[2]
        return line, " ".join(after[max(0, first - _AROUND) : end + _AROUND].split())

    def removed_from(self, value: str, *, markup: bool = False) -> str:
        if not markup:
            return _marked(value, self._spans(value))
        value = _SHOWN_ATTRIBUTE.sub(
            lambda found: found[1] + self.removed_from(found[2], markup=True), value
        )
        view = TextView(value, _MARKUP, _unmarked)
        return _marked(value, map(view.in_source, self._spans(view.plain)), keep_tags=True)

    def _spans(self, value: str) -> list[Span]:
        spans = [*self._whole(value), *_cut_ends(value, self.text, MIN_LENGTH + 1)]
        return sorted(spans, key=lambda span: span.start)

    def _whole(self, value: str) -> list[Span]:
        """Also under the escapes that the scrubber undoes, so that all it finds can be removed."""
        return self._matches(value) + TextView(value).search(lambda view: self._matches(view.plain))

    def _matches(self, text: str) -> list[Span]:
        matches = self._pattern.finditer(text) if self._core in text.lower() else ()
        return [Span(*match.span(), Kind.SECRET) for match in matches if match["secret"]]


def without(secrets: Iterable[Secret], text: str, markup: bool = False) -> str:
    for secret in dict.fromkeys(secrets):
        text = secret.removed_from(text, markup=markup)
    return text


def without_markup(page: str) -> str:
    """What a reader is shown of it, with the addresses and titles of its links."""
    shown = [text for _, text in _SHOWN_ATTRIBUTE.findall(page)]
    return "\0".join(_MARKUP.sub(_unmarked, text) for text in (page, *shown))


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


def _cut_ends(value: str, secret: str, shortest: int) -> Iterator[Span]:
    start_of = " ".join(secret.lower().split())[:-1]
    for ellipsis in re.finditer("…", value):
        end = ellipsis.start()
        for size in range(min(len(start_of), end), shortest - 1, -1):
            if value[end - size : end].lower() == start_of[:size]:
                yield Span(end - size, end, Kind.SECRET)
                break


def _unmarked(code: re.Match[str]) -> str:
    return "" if code[0].startswith("<") else html.unescape(code[0])


def _marked(value: str, spans: Iterable[Span], *, keep_tags: bool = False) -> str:
    """With `keep_tags`, tags inside a span stay, so that each still has its partner."""
    pieces: list[str] = []
    done = 0
    for start, end, *_ in spans:
        if start >= done:
            tags = _TAG.findall(value, start, end) if keep_tags else []
            pieces += [value[done:start], REDACTED, *tags]
        done = max(done, end)
    return "".join(pieces) + value[done:]


def hidden_in(stored: str, original: str) -> dict[str, str] | None:
    """Each text that `stored` hides, with its placeholder; None if `original` is another text.

    White space does not count, since clients and spreadsheets change it.
    """
    stored, original = " ".join(stored.split()), " ".join(original.split())
    marks = [mark[0] for mark in PLACEHOLDER.finditer(stored)]
    first, *following = PLACEHOLDER.sub("\n", stored).split("\n")
    if not original.startswith(first):
        return None
    hidden, at = {}, len(first)
    for number, (mark, kept) in enumerate(zip(marks, following, strict=True), 1):
        end = original.rfind(kept) if number == len(marks) else original.find(kept, at + 1)
        if not at < end <= at + _LONGEST_SECRET:
            return None
        hidden[original[at:end]] = mark
        at = end + len(kept)
    return hidden if at == len(original) else None


class Openings:
    """Finds where any of many texts may begin, at a cost that does not grow with their number."""

    def __init__(self, bits: int) -> None:
        import numpy  # slow to load, and most commands scrub nothing

        self._shift = 64 - bits
        self._is_used = numpy.zeros(2**bits, dtype=bool)
        self._lengths: defaultdict[int, frozenset[int]] = defaultdict(frozenset)
        self._multipliers: frozenset[int] = frozenset()

    @staticmethod
    def hash_of(secret: str) -> int:
        opening = bytes(ord(letter) % 256 for letter in secret[:8])
        return int.from_bytes(opening, "little") * _multiplier(len(secret)) % 2**64 >> 32

    def add(self, opening: int, length: int) -> None:
        self._lengths[opening] |= {length}  # a new set, since another thread may be reading it
        self._is_used[opening >> (self._shift - 32)] = True
        self._multipliers |= {_multiplier(length)}

    def candidates(self, text: str) -> Iterator[tuple[int, int]]:
        """The start and end of each stretch that opens as one of them does, and is as long."""
        import numpy

        data = _low_bytes(text) + bytes(8)
        for multiplier in self._multipliers:
            hashes = numpy.ndarray(len(text), "<u8", data, strides=(1,)) * numpy.uint64(multiplier)
            starts = self._is_used[(hashes >> self._shift).view("i8")].nonzero()[0]
            for start, full in zip(starts.tolist(), hashes[starts].tolist(), strict=True):
                for length in self._lengths.get(full >> 32, ()):
                    if start + length <= len(text):
                        yield start, start + length


def _multiplier(length: int) -> int:
    return _OF_EIGHT if length >= 8 else _OF_FIVE


def _low_bytes(text: str) -> bytes:
    return text.encode() if text.isascii() else text.encode("utf-32-le", "surrogatepass")[::4]


class Repeats:
    """Secrets that are at hand in the clear, to be found wherever else they stand."""

    def __init__(self, secrets: Mapping[str, Kind]) -> None:
        self._secrets = secrets
        self._openings = Openings(bits=16)
        for secret in secrets:
            self._openings.add(Openings.hash_of(secret), len(secret))

    def find(self, text: str) -> Iterator[Span]:
        for start, end in apart(text, self._openings.candidates(text)):
            if kind := self._secrets.get(text[start:end]):
                yield Span(start, end, kind)

    def held_by(self, texts: Iterable[str]) -> dict[str, Kind]:
        readings = (each for text in texts for each in TextView(text).readings())
        return {each[s.start : s.end]: s.kind for each in readings for s in self.find(each)}


def apart(text: str, stretches: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Without the short ones and the numbers that stand inside a longer word, which is chance."""
    for start, end in stretches:
        is_glued = text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()
        if not is_glued or (end - start >= 8 and not text[start:end].isdigit()):
            yield start, end

"""Numbers, measures, times and dates, in digits or in words, in a form that can be compared."""

import re
from dataclasses import dataclass
from typing import TypeVar

from usher.matching.languages import UNITS, Lexicon, lexicon, spelling
from usher.matching.terms import UNSPACED, trunks_of

T = TypeVar("T")

_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[., ]\d{3})+")
_LONGEST_PHRASE = 6  # words
_COMPOUND = 9  # letters, from which a word may be several numbers: "zweihundertzehn"


@dataclass(frozen=True)
class Amount:
    kind: str  # "number", "clock", "month", "weekday", or what its unit measures
    faces: tuple[str, ...]  # the bare numbers by which a person may name it
    values: frozenset[tuple[str, float]] = frozenset()  # by each way of reckoning
    unit: str = ""
    is_faint: bool = False  # "one", "first" and "a day" are often meant as no number

    def equals(self, other: "Amount") -> bool:
        """Both "35" and "five weeks" are "35 days", but "35 hours" is not."""
        if self.values and other.values:
            return not self.values.isdisjoint(other.values)
        return not set(self.faces).isdisjoint(other.faces)

    def is_like(self, other: "Amount") -> bool:
        """Whether it could answer the same question."""
        if self.values and other.values:
            return self.kind == other.kind
        if not (self.faces and other.faces) or other.values:
            return False
        mine, theirs = self.faces[0], other.faces[0]
        return ("." in mine) == ("." in theirs) and abs(len(mine) - len(theirs)) <= 1


Found = tuple[list[Amount], int]  # with the place where they end


class Words:
    """A text's words, in which phrases of its language can be looked up."""

    def __init__(self, words: list[str], language: str) -> None:
        self.words, self.language = words, language
        self.known: Lexicon = lexicon(language)
        self._keys = [spelling(word) or word for word in words]

    def phrase(self, start: int, table: dict[str, T]) -> tuple[T | None, int]:
        """What the longest phrase of the table that starts there means, and where it ends."""
        key = ""
        longest: tuple[T | None, int] = (None, start)
        for end, word in enumerate(self._keys[start : start + _LONGEST_PHRASE], start + 1):
            key += word
            if key not in self.known.beginnings:
                break
            if key in table:
                longest = table[key], end
        return longest

    def marker(self, start: int, *kinds: str) -> int:
        """Where a marker of those kinds that starts there ends, or 0."""
        kind, end = self.phrase(start, self.known.markers)
        return end if kind in kinds else 0

    def amounts(self, start: int) -> Found | None:
        return self._date(start) or self._calendar(start) or self._measure(start)

    def _date(self, start: int) -> Found | None:
        word = self.words[start]
        if not re.fullmatch(r"\d{4}[-/]\d+[-/]\d+|\d\d?[./]\d\d?[./]\d{4}|\d\d?/\d\d?", word):
            return None
        parts = [int(part) for part in re.split("[-./]", word)]
        if parts[0] > 999:
            parts.reverse()
        elif parts[1] > 12 or (self.language == "en" and "/" in word and parts[0] <= 12):
            parts[:2] = parts[1], parts[0]
        day, month, *year = parts
        numbers = [Amount("number", (str(number),)) for number in (day, *year)]
        return [_named("month", month), *numbers], start + 1

    def _calendar(self, start: int) -> Found | None:
        name, end = self.phrase(start, self.known.calendar)
        word = self.words[start]
        if name is None:
            name, end = self._inflected(start, self.known.calendar), start + 1
            if name is None or (name[0] == "month" and (word.istitle() or self.language == "en")):
                return None
        # "may", "mar" and "set" are months only beside a day.
        beside = self.words[max(0, start - 2) : end + 1]
        is_short = name[0] == "month" and len(word) <= 3 and word.isascii() and word.isalpha()
        if is_short and not any(each[0].isdigit() for each in beside) and word != "May":
            return None
        return [_named(*name)], end

    def _inflected(self, start: int, table: dict[str, T]) -> T | None:
        """For a word in a case that the CLDR does not list, as in "on Fridays"."""
        key = self._keys[start] if start < len(self._keys) else ""
        if len(key) < 4:
            return None
        trunks = trunks_of(key, 1 if self.language == "en" else 3)
        forms = (trunk + ending for trunk in trunks for ending in ("", "а", "a"))
        return next((table[form] for form in forms if form in table), None)

    def _measure(self, start: int) -> Found | None:
        """A number with its unit. "1 h 30 min" is one measure."""
        is_pm = self.marker(start, "pm")  # in Chinese it comes first
        minutes, hour_at = self.phrase(start, self.known.minutes)
        faces, end = self._number(is_pm or hour_at)
        if minutes and faces and faces[0].isdigit():
            faces = ("{}:{:02}".format(*divmod(int(faces[0]) * 60 + minutes, 60)),)
        if not faces:
            unit, end = self.phrase(start, self.known.units)
            if not unit or (len(self.words[start]) < 3 and not UNSPACED.match(self.words[start])):
                return None
            half = self.marker(end, "half")
            return [_measured(("1.5" if half else "1",), unit, not half)], half or end
        if after := self.marker(end, "am", "pm"):
            is_hours = self.phrase(end, self.known.units)[1] > after
            if not is_hours:
                return [_clock(faces[0], bool(is_pm or self.marker(end, "pm")))], after
        if ":" in faces[0]:
            # Without "am" or a leading zero, 6:30 may be in the evening.
            is_open = not is_pm and not faces[0].startswith("0")
            return [_clock(faces[0], bool(is_pm), either_half=is_open)], end
        unit, after = self.phrase(end, self.known.units)
        if unit is None and (unit := self._inflected(end, self.known.units)):
            after = end + 1
        if unit is None or faces[0].count(".") > 1:
            if (word := self.words[start]) == "이":  # "two", but far more often a particle
                return None
            is_faint = not word[0].isdigit() and (faces[0] in ("1", "0.5") or self.language == "ko")
            return [Amount("number", faces, is_faint=is_faint)], end
        number = float(faces[0])
        if half := self.marker(after, "half"):
            number, after = number + 0.5, half
        elif (rest := self._smaller_part(after, unit)) is not None:
            number, after = number + rest[0], rest[1]
        return [_measured((_face(number), *faces[1:]), unit)], after

    def _smaller_part(self, start: int, unit: str) -> tuple[float, int] | None:
        faces, end = self._number(self.marker(start, "and") or start)
        smaller, end = self.phrase(end, self.known.units)
        if unit == "hour" and faces and self.words[start - 1] == "h":
            smaller = smaller or "minute"
        if not (faces and faces[0].isdigit() and smaller):
            return None
        (kind, size, _), (small_kind, small_size, _) = UNITS[unit], UNITS[smaller]
        part = int(faces[0]) * small_size / size
        return (part, end) if kind == small_kind == "duration" and part < 1 else None

    def _number(self, start: int) -> tuple[tuple[str, ...], int]:
        """Its readings, the likeliest first, and where it ends."""
        if half := self.marker(start, "half"):
            return ("0.5",), half
        faces, end = self._whole(start)
        if not faces or not faces[0].isdigit():
            return faces, end
        if half := self.marker(end, "half"):
            return (f"{faces[0]}.5",), half
        while point := self.marker(end, "point"):
            decimals, after = self._whole(point)
            if not decimals:
                break
            faces, end = (f"{faces[0]}.{decimals[0]}",), after
        return faces, end

    def _whole(self, start: int) -> tuple[tuple[str, ...], int]:
        word = self.words[start] if start < len(self.words) else ""
        parts, end = list[float](), start
        if word[:1].isdecimal():
            faces = _in_digits(word)
            scale, end = self.phrase(start + 1, self.known.numbers)
            if scale in (100, 1000, 10**4, 10**6) and re.fullmatch(r"\d+(\.\d+)?", faces[0]):
                # "512k" may also be kilobytes.
                as_written = faces if self.words[start + 1] == "k" and scale == 1000 else ()
                return (_face(float(faces[0]) * scale), *as_written), end
            return faces, start + 1
        while end < len(self.words) and len(parts) < 12:
            joined = self.marker(end, "and") if parts and parts[-1] >= 100 else 0
            more, after = self._spelt(joined or end)
            is_unit = parts and self.phrase(end, self.known.units)[1] >= after
            if not more or is_unit:
                break
            parts, end = parts + more, after
        return ((_face(_summed(parts)),) if parts else ()), end

    def _spelt(self, start: int) -> tuple[list[float], int]:
        number, end = self.phrase(start, self.known.numbers)
        if number is not None:
            is_marker = self.phrase(start, self.known.markers)[1] >= end
            return ([] if is_marker else [number]), end
        rest, parts = "".join(self._keys[start : start + 1]), list[float]()
        while len(rest) >= (1 if parts else _COMPOUND):
            heads = (rest[:end] for end in range(len(rest), 2, -1))
            if not (head := next((each for each in heads if each in self.known.numbers), "")):
                return [], start
            rest, parts = rest[len(head) :], [*parts, self.known.numbers[head]]
        return parts, start + 1


def _summed(parts: list[float]) -> float:
    """As in "two hundred five". Parts that cannot add up are read out: "eighty eighty"."""
    total = group = 0.0
    for part in parts:
        if part in (1000, 10**4, 10**6) and group < part:
            total, group = total + (group or 1) * part, 0
        elif part == 100 and 0 < group < 100:
            group *= 100
        elif group % 10 ** len(str(int(part))) == 0 and (part or not group):
            group += part
        else:
            group = float(f"{int(group)}{int(part)}")
    return total + group


def _in_digits(word: str) -> tuple[str, ...]:
    word = re.sub(r"\d", lambda digit: str(int(digit[0])), word[:40])
    if _THOUSANDS.fullmatch(word):
        return re.sub(r"\D", "", word), word
    word = word.replace(",", ".")
    if word.isdigit():
        return (str(int(word)),)
    return (word, word.removesuffix(".0"))  # "3.10" is not "3.1"


def _face(number: float) -> str:
    return f"{number:.6f}".rstrip("0").removesuffix(".")


def _named(kind: str, number: int) -> Amount:
    return Amount(kind, (), frozenset({(kind, number)}))


def _measured(faces: tuple[str, ...], unit: str, is_faint: bool = False) -> Amount:
    kind, *sizes = UNITS[unit]
    number = float(faces[0])
    values = {(f"{kind} {way}", round(number * size, 6)) for way, size in enumerate(sizes)}
    if unit == "hour" and not is_faint:
        values.add(("clock", round(number * 60)))  # "14h" is also a time of day
    return Amount(kind, () if is_faint else faces, frozenset(values), unit, is_faint)


def _clock(face: str, is_pm: bool, *, either_half: bool = False) -> Amount:
    hour, minute = (int(part) for part in [*re.findall(r"\d+", face), "0"][:2])
    hour += 12 if is_pm and hour < 12 else 0
    faces = (f"{hour}:{minute:02}",) if minute else (str(hour), str(hour % 12))
    hours = (hour % 24, hour + 12) if either_half and hour < 12 else (hour % 24,)
    return Amount("clock", faces, frozenset(("clock", each * 60 + minute) for each in hours))

"""What the usher knows of each language: how common its words are, and what some of them mean."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

UNKNOWN_ZIPF = 2.5  # the word lists end at 3, which is once in a million words

_MINUTE, _HOUR, _DAY = 60, 3600, 86400
# What each unit measures, and its size by two reckonings: a year is 12 months, or 365 days.
UNITS: dict[str, tuple[str, float, float]] = {
    "minute": ("duration", _MINUTE, _MINUTE),
    "second": ("duration", 1, 1),
    "millisecond": ("duration", 0.001, 0.001),
    "hour": ("duration", _HOUR, _HOUR),
    "day": ("duration", _DAY, _DAY),
    "week": ("duration", 7 * _DAY, 7 * _DAY),
    "month": ("duration", 30 * _DAY, 30 * _DAY),
    "year": ("duration", 360 * _DAY, 365 * _DAY),
    "percent": ("concentr", 1, 1),
    **{
        f"{prefix}byte": ("digital", 1000**power, 1024**power)
        for power, prefix in enumerate(("", "kilo", "mega", "giga", "tera"))
    },
    **{
        f"{prefix}hertz": ("frequency", 1000**power, 1000**power)
        for power, prefix in enumerate(("", "kilo", "mega", "giga"))
    },
    "millimeter": ("length", 0.001, 0.001),
    "centimeter": ("length", 0.01, 0.01),
    "meter": ("length", 1, 1),
    "kilometer": ("length", 1000, 1000),
    "gram": ("mass", 1, 1),
    "kilogram": ("mass", 1000, 1000),
}
_SPELT = (*range(101), *range(200, 1001, 100), 10**6)
_SCRIPTS = {"ko": "[가-힣]", "ja": "[ぁ-ヿ]", "th": "[ก-๛]", "zh": "[㐀-鿿]"}
_TELLING_ZIPF = 4.7  # words this common tell a text's language
_CLEAR_LEAD = 2.5  # of another language over the expected one: more than any one word gives


@cache
def tables() -> dict[str, dict[str, Any]]:
    """The tables of each file in this folder, by its name."""
    files = sorted(Path(__file__).parent.glob("*.toml"))
    return {file.stem: tomllib.loads(file.read_text(encoding="utf-8")) for file in files}


def _word_list(language: str, least: float = 0) -> Iterator[tuple[str, float]]:
    import wordfreq

    if path := wordfreq.available_languages("small").get(language):
        for centibels, words in enumerate(wordfreq.read_cBpack(path)):
            if (zipf := 9 - centibels / 100) >= least:
                yield from ((word, zipf) for word in words)


@cache
def zipfs(language: str) -> dict[str, float]:
    """How common each word is, on the Zipf scale: "the" is 7.7, "room" 5.4 and "cache" 3.6."""
    return dict(_word_list(language))


@cache
def _telling_words() -> dict[str, dict[str, float]]:
    found: dict[str, dict[str, float]] = defaultdict(dict)
    for language in tables()["markers"].keys() - _SCRIPTS.keys():
        for word, zipf in _word_list(language, _TELLING_ZIPF):
            found[word][language] = min(2, zipf - _TELLING_ZIPF + 1)
    return found


def language_of(text: str, expected: str = "") -> str:
    """A reply of a word or two shows no language, so it has the `expected` one."""
    text = text[:2000].casefold()
    for language, script in _SCRIPTS.items():
        if re.search(script, text):
            return expected if (language, expected) == ("zh", "ja") else language
    words = set(re.findall(r"[^\s\d.,;:!?¿'’\"()/_-]+", text))
    is_cyrillic = re.search("[а-я]", text)
    scores = defaultdict(float, {"ru" if is_cyrillic else "en": 1.0})
    scores["uk"] += _CLEAR_LEAD * bool(re.search("[іїєґ]", text))
    for word in words:
        if word.isascii() and is_cyrillic:
            continue
        for language, weight in _telling_words().get(word, {}).items():
            scores[language] += weight
    if expected:
        scores[expected] += _CLEAR_LEAD
    return max(sorted(scores), key=scores.__getitem__)


def spelling(phrase: str) -> str:
    """The form in which a phrase is looked up: without case, spaces, hyphens or vowel points."""
    return re.sub(r"[\s\u200b\u064b-\u0652\u0307'’.-]", "", phrase.casefold().replace("ё", "е"))


@dataclass
class Lexicon:
    """The phrases of one language that mean something to the usher, by their `spelling`."""

    numbers: dict[str, float] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    calendar: dict[str, tuple[str, int]] = field(default_factory=dict)  # months and weekdays
    markers: dict[str, str] = field(default_factory=dict)  # see markers.toml
    minutes: dict[str, int] = field(default_factory=dict)  # after the hour: "half past"
    same: dict[str, str] = field(default_factory=dict)
    beginnings: set[str] = field(default_factory=set)  # of all of these

    def __contains__(self, key: str) -> bool:
        return any(key in table for table in self.tables)

    @property
    def tables(self) -> tuple[dict[str, Any], ...]:
        return self.numbers, self.units, self.calendar, self.markers, self.minutes, self.same


@cache
def lexicon(language: str) -> Lexicon:
    found = Lexicon()
    _add_units(found, language)
    _add_numbers(found, language)
    _add_calendar(found, language)
    for kind, phrases in tables()["markers"][language].items():
        for phrase in phrases.split(", "):
            phrase, _, meaning = phrase.partition("=")
            if kind == "scales":
                found.numbers[spelling(phrase)] = int(meaning)
            elif kind == "minutes":
                found.minutes[spelling(phrase)] = int(meaning)
            else:
                (found.same if meaning else found.markers)[spelling(phrase)] = meaning or kind
    if language != "en":
        # People write "ms" and "GB" in any language.
        found.units = lexicon("en").units | found.units
    keys = [key for table in found.tables for key in table]
    found.beginnings = {key[:end] for key in keys for end in range(1, len(key) + 1)}
    return found


def _add_numbers(found: Lexicon, language: str) -> None:
    from unicode_rbnf import FormatPurpose, RbnfEngine

    engine = RbnfEngine.for_language(language)
    has_ordinals = any(name.startswith("spellout-ordinal") for name in engine.rulesets)
    spelt = [(number, FormatPurpose.CARDINAL) for number in _SPELT]
    spelt += [(day, FormatPurpose.ORDINAL) for day in range(1, 32) if has_ordinals]
    for number, purpose in spelt:
        for phrase in engine.format_number(number, purpose).text_by_ruleset.values():
            if purpose is FormatPurpose.ORDINAL and spelling(phrase) in found.units:
                continue  # "second"
            found.numbers.setdefault(spelling(phrase), number)
            first, *rest = phrase.split()
            if number >= 100 and found.numbers.get(spelling(first)) == 1 and rest:
                found.numbers.setdefault(spelling("".join(rest)), number)  # a bare "hundred"


def _add_units(found: Lexicon, language: str) -> None:
    from babel.units import format_unit

    for length, unit, count in product(("long", "short", "narrow"), UNITS, (1, 3, 5, 11, 1.5)):
        said = format_unit(count, f"{UNITS[unit][0]}-{unit}", length, locale=language)  # type: ignore[arg-type]
        if name := spelling(re.sub(r"[\d,٫\u200e\u200f]", "", said)):
            found.units.setdefault(name, unit)


def _add_calendar(found: Lexicon, language: str) -> None:
    from babel.dates import get_day_names, get_month_names

    for context in ("format", "stand-alone"):
        for width in ("wide", "abbreviated"):
            for month, name in get_month_names(width, context, language).items():
                found.calendar[spelling(name)] = ("month", month)
        days = [*get_day_names("wide", context, language).items()]
        if language == "zh":  # elsewhere a day's short name is also a word: "sat", "sun"
            days += get_day_names("abbreviated", context, language).items()
        for day, name in days:
            for form in (name, re.sub("-feira|(?<=曜)日", "", name)):
                found.calendar[spelling(form)] = ("weekday", day)

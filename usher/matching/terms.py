"""From text to terms: stemmed words that carry meaning, each with a weight for its rarity."""

import math
import re
import threading
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache
from typing import Any

from trial.secrets import PLACEHOLDER
from usher.matching.languages import languages

LONGEST_WORD = 40
# On the Zipf scale of word frequency, "the" is 7.7, "room" 5.4 and "cache" 3.6.
COMMON_ZIPF = 7.5  # would weigh nothing
RARE_ZIPF = 4.0  # and rarer weigh 1: any steeper, and one rare word would carry a whole context
NAME_WEIGHT = 0.5
LONG_NAME_WEIGHT = 0.2  # for each word of "Amazon Web Services"

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # kana and Han, read in pairs of characters
_MARKS = "\u0900-\u0963\u0966-\u0dff\u0e31-\u0e4e"  # vowel signs, which \w leaves out
_WORD = re.compile(rf"[vV]?\d+(?:\.\d+)+|(?:[^\W_]+|[{_MARKS}])++(?:'[^\W_]+)?")
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_INVISIBLE = re.compile("[\u00ad\u0300-\u036f\u200b-\u200f\u2060\ufeff]")
_CAPITALIZED = r"\b[A-ZÀ-ÞЀ-Я]\w++"
_NAME = re.compile(rf"(?<=[\w,] ){_CAPITALIZED}")
_LONG_NAME = re.compile(rf"{_CAPITALIZED}(?: (?:(?:and|of|by|the) )?{_CAPITALIZED})+")


class _Vocabulary:
    """One language's stop words, stemmer and word frequencies."""

    def __init__(self, code: str, table: dict[str, Any]) -> None:
        import Stemmer

        self.code = code
        self.letter = re.compile(f"[{table['letters']}]")
        self.stopwords = frozenset(table["stopwords"].split())
        self._forms = dict(pair.split("=") for pair in table.get("irregular", "").split())
        self._stemmer = Stemmer.Stemmer(code, 0)
        self._lock = threading.Lock()  # a stemmer keeps state while it works
        self.boilerplate = frozenset(map(self.stem, table.get("boilerplate", "").split()))

    def stem(self, word: str) -> str:
        with self._lock:
            return str(self._stemmer.stemWord(self._forms.get(word, word)))

    @cached_property
    def frequencies(self) -> dict[str, float]:
        """Per stem, summed over its forms: one rare form does not make a common word rare."""
        import wordfreq

        totals: dict[str, float] = defaultdict(float)
        for centibels, words in enumerate(wordfreq.get_frequency_list(self.code, "small")):
            for word in words:
                totals[self.stem(_fold(word))] += 10 ** (-centibels / 100)
        return dict(totals)


@cache
def _vocabularies() -> list[_Vocabulary]:
    return [
        _Vocabulary(code, file["terms"]) for code, file in languages().items() if "terms" in file
    ]


def _vocabulary(word: str) -> _Vocabulary | None:
    return next((each for each in _vocabularies() if each.letter.match(word[-1])), None)


def _fold(word: str) -> str:
    return word.casefold().replace("ё", "е").removesuffix("'s").replace("'", "")


@lru_cache(maxsize=20_000)
def _term(word: str) -> str:
    """Empty for a word that says nothing by itself."""
    word = _fold(word)
    if len(word) < 2:
        return ""
    if vocabulary := _vocabulary(word):
        return "" if word in vocabulary.stopwords else vocabulary.stem(word)
    return word.removeprefix("v") if "." in word else word


def _pairs(run: re.Match[str]) -> str:
    return "".join(f" {run[0][start : start + 2]} " for start in range(len(run[0]) - 1)) or " "


def _plain(text: str) -> str:
    text = PLACEHOLDER.sub(" ", text)
    if text.isascii():
        return text
    text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text)).replace("’", "'")
    return _UNSPACED_RUN.sub(_pairs, text)


def words_of(text: str) -> dict[str, str]:
    """Each term of the text, in order, with the word that first gave it."""
    found: dict[str, str] = {}
    for word in dict.fromkeys(_WORD.findall(_plain(text))):
        found.setdefault(_term(word[:LONGEST_WORD]), word[:LONGEST_WORD])
    found.pop("", None)
    return found


@lru_cache(maxsize=20_000)
def rarity(term: str) -> float:
    """From about 0.3 for an everyday word to 1 for a rare one."""
    vocabulary = _vocabulary(term)
    if vocabulary is None:
        return 0.5 if term.isdigit() and len(term) < 3 else 1.0
    frequency = vocabulary.frequencies.get(term)
    zipf = max(RARE_ZIPF, 9 + math.log10(frequency)) if frequency else RARE_ZIPF
    return max(0.1, (COMMON_ZIPF - zipf) / (COMMON_ZIPF - RARE_ZIPF))


def is_boilerplate(term: str) -> bool:
    """Whether most code and most logs hold it, whatever is wrong with them."""
    vocabulary = _vocabulary(term)
    return vocabulary is not None and term in vocabulary.boilerplate


def weigh(text: str) -> dict[str, float]:
    """The terms of a context. A name says what it is about, not what it says, so weighs less."""
    factors = {
        term: factor
        for pattern, factor in ((_NAME, NAME_WEIGHT), (_LONG_NAME, LONG_NAME_WEIGHT))
        for term in words_of(" ".join(pattern.findall(text)))
    }
    return {term: round(rarity(term) * factors.get(term, 1), 3) for term in words_of(text)}


def echoes(terms: Iterable[str], question: str) -> frozenset[str]:
    """Those of the terms that the question held too.

    A stemmer leaves some forms of one word a letter or two apart ("clean", "cleanli").
    They count as one here, or a reworded question would pass for new evidence.
    """
    asked = words_of(question)
    trunks = {trunk for term in asked for trunk in _trunks(term)}
    return frozenset(
        term for term in terms if term in trunks or any(trunk in asked for trunk in _trunks(term))
    )


def _trunks(term: str) -> list[str]:
    shorter = [term[:-cut] for cut in (1, 2) if len(term) - cut >= 4 and term.isalpha()]
    return [term, *shorter]


def load() -> None:
    """Read the word lists now, so that the first message does not wait for them."""
    for vocabulary in _vocabularies():
        _ = vocabulary.frequencies

"""From text to terms: stemmed words that carry meaning, each with a weight for its rarity."""

import math
import re
import threading
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from functools import cache, cached_property, lru_cache
from typing import Any

from trial.secrets import PLACEHOLDER
from usher.matching.languages import UNKNOWN_ZIPF, language_of, lexicon, tables, zipfs

LONGEST_WORD = 40
COMMON_ZIPF = 7.5  # would weigh nothing
STOP_ZIPF = 5.85  # in a language without a list of stop words
RARE_ZIPF = 4.0  # and rarer weigh 1: any steeper, and one rare word would carry a whole context

MARKS = "\u064b-\u0652\u0900-\u0963\u0970-\u0dff\u0e31-\u0e4e"  # vowel signs, which \w leaves out
UNSPACED = re.compile("[ァ-ヺー]+|[ぁ-ゖ々㐀-鿿가-힣]+|[ก-๎]+")
_WORD = re.compile(rf"[vV]?\d+(?:\.\d+)+|(?:[^\W_]+|[{MARKS}])++(?:'[^\W_]+)?")
_INVISIBLE = re.compile("[\u00ad\u0300-\u036f\u200b-\u200f\u2060\ufeff]")
_ENDING = re.compile("[ぁ-ゖ]+")  # Japanese writes its endings and particles in hiragana
_LONGEST_UNSPACED = 16


class _Vocabulary:
    """One language's stop words, stemmer and word frequencies. They serve its whole alphabet."""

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
    def zipfs(self) -> dict[str, float]:
        """Per stem, summed over its forms: one rare form does not make a common word rare."""
        totals: dict[str, float] = defaultdict(float)
        for word, zipf in zipfs(self.code).items():
            totals[self.stem(fold(word))] += 10**zipf
        return {stem: math.log10(total) for stem, total in totals.items()}


@cache
def _vocabularies() -> list[_Vocabulary]:
    return [_Vocabulary(code, file["terms"]) for code, file in tables().items() if "terms" in file]


def _vocabulary(word: str) -> _Vocabulary | None:
    return next((each for each in _vocabularies() if each.letter.match(word[-1])), None)


@lru_cache(maxsize=20_000)
def fold(word: str) -> str:
    """Without its case, and without the accents of Latin letters, which people leave out."""
    word = word[:LONGEST_WORD].casefold().replace("ё", "е").removesuffix("'s")
    word = re.sub(r"\A(?:[cdjlmnst]|qu|dell|all)'(?=..)|'", "", word)  # French and Italian articles
    bare = _INVISIBLE.sub("", unicodedata.normalize("NFD", word))
    return bare if bare.isascii() else word


@lru_cache(maxsize=20_000)
def term_of(word: str, language: str) -> str:
    """Empty for a word that says nothing by itself."""
    folded = fold(word)
    if len(folded) < 2 and not UNSPACED.match(folded):
        return ""
    is_common = language not in tables() and zipfs(language).get(word.casefold(), 0) >= STOP_ZIPF
    if (is_common and not folded[0].isdigit()) or _ENDING.fullmatch(word):
        return ""
    if vocabulary := _vocabulary(folded):
        return "" if folded in vocabulary.stopwords else vocabulary.stem(folded)
    return folded.removeprefix("v") if "." in folded else folded


def plain(text: str, language: str) -> str:
    """Without the scrubber's placeholders, and with a space between any two words."""
    text = PLACEHOLDER.sub(" ", text)
    if text.isascii():
        return text
    # NFKC would take the Thai vowel "am" apart.
    text = unicodedata.normalize("NFKC", text).replace("\u0e4d\u0e32", "\u0e33")
    text = _INVISIBLE.sub("", text).replace("’", "'")
    return UNSPACED.sub(lambda run: f" {' '.join(_split(run[0], language))} ", text)


def _split(run: str, language: str) -> Iterator[str]:
    """The longest known word at each place. Thai has no word list, so its rest goes in threes."""
    if re.match("[ァ-ヺー]", run):
        yield run
        return
    start = 0
    while start < len(run):
        ends = range(min(len(run), start + _LONGEST_UNSPACED), start + 1, -1)
        end = next((end for end in ends if _is_word(run[start:end], language)), None)
        yield run[start : end or start + (3 if language == "th" else 1)]
        start = end or start + 1


def _is_word(letters: str, language: str) -> bool:
    known = lexicon(language)
    if letters in known:
        return len(letters) > 2 or language != "th"
    # The word list has "three days" as one word, which would hide the number.
    number = known.numbers.get(letters[0]) if language != "ko" else None
    is_amount = number is not None and (number > 1 or letters[1:] in known.units)
    return not (is_amount or _ENDING.fullmatch(letters)) and letters in zipfs(language)


def words_of(text: str) -> dict[str, str]:
    """Each term of the text, in order, with the word that first gave it."""
    found: dict[str, str] = {}
    language = language_of(text)
    for word in dict.fromkeys(_WORD.findall(plain(text, language))):
        found.setdefault(term_of(word[:LONGEST_WORD], language), word[:LONGEST_WORD])
    found.pop("", None)
    return found


def zipf_of(term: str) -> float:
    vocabulary = _vocabulary(term)
    return vocabulary.zipfs.get(term, UNKNOWN_ZIPF) if vocabulary else UNKNOWN_ZIPF


def weight_of(zipf: float) -> float:
    """From about 0.3 for an everyday word to 1 for a rare one."""
    return max(0.1, (COMMON_ZIPF - max(RARE_ZIPF, zipf)) / (COMMON_ZIPF - RARE_ZIPF))


@lru_cache(maxsize=20_000)
def rarity(term: str) -> float:
    is_slight = len(term) < (3 if term.isdigit() else 2)
    return 0.5 if is_slight else weight_of(zipf_of(term))


def is_boilerplate(term: str) -> bool:
    """Whether most code and most logs hold it, whatever is wrong with them."""
    vocabulary = _vocabulary(term)
    return vocabulary is not None and term in vocabulary.boilerplate


def echoes(terms: Iterable[str], asked: Set[str]) -> set[str]:
    """Those of the terms that are among a question's.

    A stemmer leaves some forms of one word a letter or two apart ("clean", "cleanli").
    They count as one here, or a reworded question would pass for new evidence.
    """
    trunks = {trunk for term in asked for trunk in trunks_of(term, 2)}
    return {term for term in terms if term in trunks or not asked.isdisjoint(trunks_of(term, 2))}


def trunks_of(term: str, ending: int) -> list[str]:
    """The term, and what is left of it without an ending of up to so many letters."""
    cuts = range(1, ending + 1) if term.isalpha() else ()
    return [term, *(term[:-cut] for cut in cuts if len(term) - cut >= 4)]

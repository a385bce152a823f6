"""A text word by word: its terms, names and amounts, and whether it affirms or denies each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Flag, auto
from functools import lru_cache
from itertools import groupby, pairwise

from usher.matching.amounts import Amount, Words
from usher.matching.languages import UNKNOWN_ZIPF, language_of, zipfs
from usher.matching.terms import MARKS, fold, plain, term_of, trunks_of, zipf_of

_WORD = re.compile(
    r"\d{4}[-/]\d\d?[-/]\d\d?|\d\d?/\d\d?(?:/\d{4})?(?![\d/])|\d{1,3}(?:[, ]\d{3})+(?![\d.,]?\d)"
    r"|\d+(?:\.\d+)+|\d\d?:\d\d(?!\d)|\d+,\d\d?(?![\d,])|\d+|(?i:[ap]\.m\b)"
    rf"|(?:[^\W\d_]|[{MARKS}])+(?:'[^\W\d_]+)?"
    r"|[.!:](?!\w)|[?¿؟。।\n,،、;()—–%]|(?<!\S)-(?!\S)|(?<=[\dk])/"
)
_IDENTIFIER = re.compile(
    r"`[^`\n]{1,60}`|(?:[#@]|--)\w[\w-]*"
    r"|(?<![\w./-])(?!\d)(?=[\w.-]{0,60}?[A-Za-z](?:[_/@.][A-Za-z]|-?\d|-[a-z]{4,}-[a-z]))[\w./@-]+",
    re.ASCII,
)
_LIST_NUMBER = re.compile(r"^\s*\d\d?[.)] (?=\D)", re.MULTILINE)
_ORDINAL_ENDING = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b")
_SENTENCE_ENDS, _PAUSES = frozenset(".!?؟。।\n"), frozenset(",،、;:()—–-")
VERB_LAST = ("ja", "ko", "tr", "hi")
_NOT_LATIN = ("ru", "uk", "ar", "he", "hi", "zh", "ja", "ko", "th")
_DENIALS = ("not", "no", "instead", "after")
_FIRST_NAME_ZIPF = 4.8  # "Daniel" is rarer, and "Ask" more common
_LONGEST_CLAUSE = 30  # words
_REACH = 3  # words that a denial reaches back: "35 days is not right"


class Stance(Flag):
    NEITHER = 0  # asked, doubted or wished for
    AFFIRMED = auto()
    DENIED = auto()
    EITHER = AFFIRMED | DENIED


@dataclass(eq=False)
class Token:
    word: str
    term: str = ""  # empty if it says nothing by itself
    zipf: float = UNKNOWN_ZIPF
    amount: Amount | None = None
    is_name: bool = False
    is_code: bool = False  # a part of an identifier, which makes it a name too
    marker: str = ""  # see markers.toml
    stance: Stance = Stance.AFFIRMED
    clause: list["Token"] = field(default_factory=list, repr=False)
    whole_name: list["Token"] = field(default_factory=list, repr=False)  # as in "Priya Sharma"
    place: int = 0  # among the text's terms
    follows_directly: bool = False  # no small word stands between it and the term before


class Reading:
    def __init__(self, text: str, expected: str, by_person: bool) -> None:
        self.language, self.by_person = language_of(text, expected), by_person
        text = _ORDINAL_ENDING.sub("", text)
        tokens = list(_tokens(_LIST_NUMBER.sub("", plain(text, self.language)), self.language))
        for sentence in _split(tokens, _SENTENCE_ENDS):
            _take_stances(sentence, self.language, by_person)
        self.tokens = [token for token in tokens if token.term]  # those that say something
        for place, token in enumerate(self.tokens):
            token.place = place
        for earlier, token in pairwise(tokens):
            token.follows_directly = bool(earlier.term)
            # The first word of a sentence may begin a longer name.
            if token.is_name and token.word.istitle() and earlier.word.istitle():
                earlier.is_name |= bool(earlier.term) and earlier.zipf < _FIRST_NAME_ZIPF
        self.terms = {token.term for token in self.tokens}
        self.has_feeling = any(token.marker == "feeling" for token in tokens)
        self.has_denial = any(token.marker in (*_DENIALS, "but") for token in tokens)
        for is_name, run in groupby(tokens, lambda each: each.is_name and each.word[0].isupper()):
            name = list(run)
            for token in name:
                token.whole_name = name if is_name else [token]
        self._by_form: dict[object, list[Token]] = {}
        for token in self.tokens:
            for form in self._forms(token):
                self._by_form.setdefault(form, []).append(token)

    def mentions(self, wanted: Token) -> list[Token]:
        """The tokens that say the same as one of another text."""
        found = {each: None for f in self._forms(wanted) for each in self._by_form.get(f, ())}
        if amount := wanted.amount:
            return [each for each in found if each.amount and amount.equals(each.amount)]
        return [each for each in found if not wanted.is_name or _is_same_name(wanted, each)]

    def _forms(self, token: Token) -> set[object]:
        """Only English and Russian are stemmed, so elsewhere a word may have another ending."""
        forms: set[object] = {token.term} if token.marker == "unit" else set()
        if token.amount:
            return forms | token.amount.values | {("bare", face) for face in token.amount.faces}
        if forms:
            return forms
        is_stemmed = self.language in ("en", "ru") and not token.is_name
        return {token.term, *trunks_of(fold(token.word), 0 if is_stemmed else 3)}


@lru_cache(maxsize=256)
def read(text: str, expected: str = "", *, by_person: bool = False) -> Reading:
    """`expected` is the language of the conversation. The result is shared: change nothing."""
    return Reading(text, expected, by_person)


def _is_same_name(one: Token, other: Token) -> bool:
    """PostgreSQL is Postgres, but Mario is not Maria."""
    short, long = sorted((fold(one.word), fold(other.word)), key=len)
    return one.term == other.term or long.startswith(short)


def _tokens(text: str, language: str) -> Iterator[Token]:
    words, in_identifier = _words(text, language)
    start = 0
    while start < len(words.words):
        word, is_code = words.words[start], start in in_identifier
        marker, end = words.phrase(start, words.known.markers)
        if is_code and word.isdecimal():
            # The 1 of "eu-west-1" has no unit.
            yield Token(
                word, word, amount=Amount("number", (word.lstrip("0") or "0",)), is_name=True
            )
        elif (word[0].isdecimal() or not is_code or word in words.known) and (
            (found := words.amounts(start)) and found.end > end
        ):
            yield from _amount_tokens(" ".join(words.words[start : found.end]), found.amounts)
            start = found.end - 1
        elif marker in ("am", "pm", "half", "point") or is_code or not marker:
            is_first = start == 0 or words.words[start - 1] in _SENTENCE_ENDS | {":", "-"}
            yield _word_token(word, language, is_first=is_first, is_code=is_code)
        else:
            yield Token(word, marker=marker)
            start = end - 1
        start += 1


def _words(text: str, language: str) -> tuple[Words, set[int]]:
    """With the places of those that are part of an identifier, and each idiom spelt out."""
    code = {place for span in _IDENTIFIER.finditer(text) for place in range(*span.span())}
    matches = list(_WORD.finditer(text))
    written = Words([match[0] for match in matches], language)
    words, in_identifier, start = list[str](), set[int](), 0
    while start < len(matches):
        meaning, end = written.phrase(start, written.known.same)
        if matches[start].start() in code:
            in_identifier.add(len(words))
        words += meaning.split() if meaning else [matches[start][0]]
        start = max(end, start + 1)
    return Words(words, language), in_identifier


def _amount_tokens(said: str, amounts: list[Amount]) -> Iterator[Token]:
    for amount in amounts:
        if amount.faces or not amount.unit:
            term = amount.faces[0] if amount.faces else f"{amount.kind}{min(amount.values)[1]}"
            yield Token(said, term, 5.75 if len(term) < 3 else UNKNOWN_ZIPF, amount)
        if amount.unit:
            bare = None if amount.faces else amount
            yield Token(said, amount.unit, 5.75, bare, marker="unit")


def _word_token(word: str, language: str, *, is_first: bool, is_code: bool) -> Token:
    if not word[0].isalpha():
        return Token(word, marker="doubt" if word == "¿" else "")
    term = term_of(word, language)
    # German writes every noun with a capital.
    has_capital = word[1:] != word[1:].lower() or (
        word[0].isupper() and not is_first and language != "de" and word.split("'")[0] != "I"
    )
    if not term and (has_capital or is_code) and fold(word) != "v":
        term = fold(word)
    if not term:
        return Token(word)
    zipf = max(zipf_of(term), zipfs(language).get(word.casefold(), 0))
    is_foreign = word.isascii() and language in _NOT_LATIN
    is_name = has_capital or is_code or (is_foreign and zipf < 3)
    return Token(word, term, zipf, is_name=is_name, is_code=is_code)


def _split(tokens: list[Token], ends: frozenset[str]) -> Iterator[list[Token]]:
    start = 0
    for end, token in enumerate(tokens, 1):
        if token.word in ends or end == len(tokens):
            yield tokens[start:end]
            start = end


def _clauses(sentence: list[Token]) -> Iterator[list[Token]]:
    clause: list[Token] = []
    for token in sentence:
        # In "35 now" the word closes its clause, and in "now it is 35" it opens one.
        if token.marker in ("and", "but", "if", "instead") and any(each.term for each in clause):
            yield clause
            clause = []
        if token.word not in _PAUSES | _SENTENCE_ENDS:
            clause.append(token)
        is_pause = token.word in _PAUSES and any(each.marker != "but" for each in clause)
        if is_pause or token.marker == "after":
            yield clause
            clause = []
    yield clause


def _take_stances(sentence: list[Token], language: str, by_person: bool) -> None:
    clauses = [clause for clause in _clauses(sentence) if clause]
    in_doubt, earlier = False, list[Token]()
    for clause in clauses:
        markers = {token.marker for token in clause}
        is_asked = clause is clauses[-1] and sentence[-1].word in ("?", "؟")
        in_doubt = "doubt" in markers or is_asked or (in_doubt and "but" not in markers)
        is_unsaid = by_person and ("feeling" in markers or _opens_a_question(clause))
        _deny(clause, language, by_person)
        says_something = any(token.term for token in clause)
        # In "35, right?" and "35, I think" the doubt is about the clause before.
        for token in clause if says_something else [*clause, *earlier]:
            if in_doubt or (says_something and (is_unsaid or "if" in markers)):
                token.stance = Stance.NEITHER
        if says_something:
            earlier = clause
        for token in clause:
            token.clause = clause
        if not says_something and "but" in markers and clause is clauses[-1]:
            earlier += clause


def _opens_a_question(clause: list[Token]) -> bool:
    return next((each.marker for each in clause if each.marker != "and"), "") == "asks"


def _deny(clause: list[Token], language: str, by_person: bool) -> None:
    is_bound = any(token.marker == "limit" for token in clause)
    for place, denial in enumerate(clause):
        if denial.marker not in _DENIALS:
            continue
        before, after = clause[:place], clause[place + 1 : place + _LONGEST_CLAUSE]
        runs = [list(run) for said, run in groupby(after, lambda each: bool(each.term)) if said]
        names_next = runs and (runs[0][0].amount or runs[0][0].is_name)
        is_contrast = denial.word == "not" and before and before[-1].term
        is_article = denial.word == "no" and language == "en" and before
        if denial.marker == "after":
            denied = before
        elif language in VERB_LAST or not runs:
            denied = clause
        elif names_next or is_contrast or denial.marker == "instead" or is_article:
            denied = runs[0]
        else:
            denied = before[-_REACH:] + after
        is_unclear = is_bound or (by_person and denial.marker == "no" and not names_next)
        is_unclear = is_unclear or (by_person and denial.marker == "no" and not before)
        for token in denied:
            token.stance = Stance.EITHER if is_unclear else Stance.DENIED

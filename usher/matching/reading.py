"""A text word by word: its terms, names and amounts, and whether it affirms or denies each."""

import re
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, field
from enum import Flag, auto
from functools import cached_property, lru_cache
from itertools import groupby, pairwise

from usher.matching.amounts import Amount, Words
from usher.matching.languages import UNKNOWN_ZIPF, language_of, zipfs
from usher.matching.terms import MARKS, fold, plain, term_of, trunks_of, weight_of, zipf_of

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
_DECLINES_NAMES = ("ru", "uk", "pl", "cs")
_VOWELS = "aeiouyąęаеиоуыэюяйіїь"
# With the vowel that a case may drop from the last syllable: Marek, Marka, Markiem.
_CASE_ENDING = re.compile(rf"[{_VOWELS}]+[mм]?$|[eoеоі](?=[^{_VOWELS}](?:[{_VOWELS}]+[mм]?)?$)")
NAME_ZIPF = 4.5  # a rarer word with a capital may be a name, even at the start of a sentence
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
    is_like_a_name: bool = False  # as a rare word is that opens a sentence, or an unknown one
    marker: str = ""  # see markers.toml
    stance: Stance = Stance.AFFIRMED
    forms: Set[object] = frozenset()  # two tokens that say the same have one in common
    clause: list["Token"] = field(default_factory=list, repr=False)
    whole_name: list["Token"] = field(default_factory=list, repr=False)  # as in "Priya Sharma"
    place: int = 0  # among the text's terms
    before: "Token | None" = field(default=None, repr=False)  # the next terms in its clause
    after: "Token | None" = field(default=None, repr=False)
    follows_directly: bool = False  # no small word stands between it and the term before

    @property
    def is_word(self) -> bool:
        return bool(self.term) and not (self.amount or self.marker)

    @property
    def is_unit(self) -> bool:
        return self.marker == "unit"

    @property
    def is_exact(self) -> bool:
        return not self.amount.is_faint if self.amount else self.is_name


def total_weight(tokens: Iterable[Token]) -> float:
    return sum(weight_of(token.zipf) * _name_factor(token) for token in tokens)


def _name_factor(token: Token) -> float:
    """A name may say what a context is about, and not what it says."""
    if not token.is_name:
        return 1
    return 0.2 if len(token.whole_name) > 1 else 0.5  # for each word of "Amazon Web Services"


class Reading:
    def __init__(self, text: str, expected: str, by_person: bool) -> None:
        self.language, self.by_person = language_of(text, expected), by_person
        text = _LIST_NUMBER.sub("", plain(_ORDINAL_ENDING.sub("", text), self.language))
        tokens = list(_tokens(text, self.language))
        for sentence in _sentences(tokens):
            _take_stances(sentence, self.language, by_person)
        _join_names(tokens)
        self.has_feeling = any(token.marker == "feeling" for token in tokens)
        self.has_denial = any(token.marker in (*_DENIALS, "but") for token in tokens)
        self.tokens = [token for token in tokens if token.term]  # those that say something
        self.terms = {token.term for token in self.tokens}
        for earlier, token in pairwise(self.tokens):
            token.place = earlier.place + 1
            if token.clause is earlier.clause:
                token.before, earlier.after = earlier, token
        self._by_form: dict[object, list[Token]] = {}
        for token in self.tokens:
            token.forms = _forms(token, self.language)
            for form in token.forms:
                self._by_form.setdefault(form, []).append(token)

    @cached_property
    def distinct(self) -> list[Token]:
        """One token for each term: the first that is a name, or else the first."""
        firsts: dict[str, Token] = {}
        for token in sorted(self.tokens, key=lambda each: not each.is_name):
            firsts.setdefault(token.term, token)
        return [token for token in self.tokens if firsts[token.term] is token]

    def mentions(self, wanted: Token) -> list[Token]:
        """The tokens that say the same as one of another text."""
        if self._by_form.keys().isdisjoint(wanted.forms):
            return []
        found = {each for form in wanted.forms for each in self._by_form.get(form, ())}
        same = (each for each in found if _is_same(wanted, each))
        return sorted(same, key=lambda each: each.place)


@lru_cache(maxsize=256)
def read(text: str, expected: str = "", *, by_person: bool = False) -> Reading:
    """`expected` is the language of the conversation. The result is shared: change nothing."""
    return Reading(text, expected, by_person)


def _forms(token: Token, language: str) -> set[object]:
    forms: set[object] = set() if token.amount and not token.is_unit else {token.term}
    if token.amount:
        forms |= token.amount.values | {("bare", face) for face in token.amount.faces}
    elif token.is_word:
        # Only English and Russian are stemmed, so elsewhere a word may have another ending.
        is_stemmed = language in ("en", "ru") and not token.is_name
        forms.update(trunks_of(fold(token.word), 0 if is_stemmed else 3))
        if language in _DECLINES_NAMES and token.word.istitle():
            forms.add(_declined(token))
    return forms


def _declined(name: Token) -> tuple[str, str]:
    return "name", _CASE_ENDING.sub("", fold(name.word))


def _is_same(wanted: Token, other: Token) -> bool:
    """Of two tokens with a form in common. PostgreSQL is Postgres, but Mario is not Maria."""
    if wanted.amount:
        return bool(other.amount and wanted.amount.equals(other.amount))
    if not wanted.is_name or wanted.term == other.term or _declined(wanted) in other.forms:
        return True
    short, long = sorted((fold(wanted.word), fold(other.word)), key=len)
    return long.startswith(short)


def _join_names(tokens: list[Token]) -> None:
    for earlier, token in pairwise(tokens):
        token.follows_directly = bool(earlier.term)
        # The first word of a sentence may begin a longer name.
        if token.is_name and token.word.istitle() and earlier.word.istitle():
            earlier.is_name |= bool(earlier.term) and earlier.zipf < _FIRST_NAME_ZIPF
            earlier.is_like_a_name |= earlier.is_name
    for is_name, run in groupby(tokens, lambda each: each.is_name and each.word[0].isupper()):
        name = list(run)
        for token in name:
            token.whole_name = name if is_name else [token]


def _tokens(text: str, language: str) -> Iterator[Token]:
    words, in_identifier = _words(text, language)
    start = 0
    while start < len(words.words):
        word, is_code = words.words[start], start in in_identifier
        marker, end = words.phrase(start, words.known.markers)
        may_count = word[0].isdecimal() or not is_code or word in words.known
        amounts, after = (may_count and words.amounts(start)) or ([], 0)
        if is_code and word.isdecimal():
            number = Amount("number", (word.lstrip("0") or "0",))
            yield Token(word, word, amount=number, is_name=True)  # the 1 of "eu-west-1" has no unit
        elif after > end:
            yield from _amount_tokens(" ".join(words.words[start:after]), amounts)
            start = after - 1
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
    is_rare = word[0].isupper() and zipf <= (UNKNOWN_ZIPF if language == "de" else NAME_ZIPF)
    is_like = is_name or is_rare or (zipf == UNKNOWN_ZIPF and language == "en")
    return Token(word, term, zipf, is_name=is_name, is_code=is_code, is_like_a_name=is_like)


def _sentences(tokens: list[Token]) -> Iterator[list[Token]]:
    start = 0
    for end, token in enumerate(tokens, 1):
        if token.word in _SENTENCE_ENDS or end == len(tokens):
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

"""What a fact hangs on, and whether a text upholds that or puts something else in its place."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from usher.matching.languages import UNKNOWN_ZIPF, language_of
from usher.matching.reading import VERB_LAST, Reading, Stance, Token, read
from usher.matching.terms import echoes, weight_of

LONG_CONTEXT_TERMS = 60  # such as a fix's diff, which gives no one value as the answer
NAME_WEIGHT = 0.5  # a name may say what a context is about, and not what it says
LONG_NAME_WEIGHT = 0.2  # for each word of "Amazon Web Services"
MOST_MENTIONS = 20  # of a key, or of its rivals, that are weighed in one text
AS_RARE = 0.2  # on the Zipf scale
NAME_ZIPF = 4.5  # a rarer word with a capital may be a name, even at the start of a sentence


class Keys(NamedTuple):
    """What a fact hangs on, given a question."""

    news: list[Token]  # all that the question lacked
    exact: list[Token]  # the numbers and names among that
    rarest: list[Token]  # of the rest

    @property
    def all(self) -> list[Token]:
        return self.exact or self.rarest


class Fact:
    def __init__(self, text: str, trigger: str = "", echoed: Collection[str] = ()) -> None:
        """Where the trigger was cut, `echoed` has the fact's terms that the whole of it held."""
        self._language = language_of(trigger, language_of(text))
        self._own, self._trigger = read(text, self._language), read(trigger, self._language)
        firsts = {token.term: token for token in reversed(self._own.tokens)}
        self._tokens = sorted(firsts.values(), key=lambda token: token.place)
        self._echoed = echoes(self._own.terms, trigger).union(echoed)

    def _read(self, text: str, *, by_person: bool = False) -> Reading:
        # A note may itself be a preference, and then a preference states it.
        return read(text, self._language, by_person=by_person and not self._own.has_feeling)

    def _keys(self, asked: Reading, echoed: Collection[str] = ()) -> Keys:
        news = [
            token
            for token in self._tokens
            if not (token.term in self._echoed or token.term in echoed)
            and not (self._trigger.mentions(token) or asked.mentions(token))
        ]
        terms = {token.term for token in news}
        news = [token for token in news if all(each.term in terms for each in token.whole_name)]
        # In "pnpm, not npm" the fact hangs on what is affirmed.
        told = [token for token in news if token.marker != "unit"] or news
        telling = [token for token in told if token.stance != Stance.DENIED] or told
        exact = [token for token in telling if is_exact(token)]
        if any(token.amount and token.amount.kind == "month" for token in exact):
            exact = [token for token in exact if not _is_year(token)]
        # In "PRs need 2 approvals" and "our Go services log in JSON" a name is only the subject.
        while len(exact) > 1 and self._names_the_subject(exact[0]):
            exact.pop(0)
        faint = [token for token in telling if token.amount and token.amount.is_faint]
        words = [token for token in telling if not is_exact(token)]
        words = self._after_the_subject(words, news) or words
        least = min((token.zipf for token in words), default=0)
        rarest = [token for token in words if token.zipf <= least + AS_RARE]
        named = [token for token in rarest if token.word[0].isupper()]
        if faint and least > UNKNOWN_ZIPF:
            return Keys(news, exact or faint, rarest)
        if self._language != "en":  # whose word lists leave many inflected words equally rare
            rarest = named or (rarest if self._language in VERB_LAST else rarest[-1:])
        return Keys(news, exact, rarest)

    def _names_the_subject(self, name: Token) -> bool:
        noun = _beside(self._own, name, 1)
        is_before_noun = noun and noun.follows_directly and not (is_exact(noun) or noun.marker)
        is_plain = not (name.amount or name.is_code) and len(name.whole_name) == 1
        return bool(re.fullmatch("[A-Z]{2,}s?", name.word) or (is_before_noun and is_plain))

    def _after_the_subject(self, words: list[Token], news: list[Token]) -> list[Token]:
        """Most languages name the subject first: "the infra repo uses trunk" hangs on trunk."""
        echoed = [token.place for token in self._tokens if token not in news]
        if self._language in VERB_LAST or not echoed:
            return []
        later = [token for token in words if token.place > max(echoed)]
        if len(later) > 1 and later[0].follows_directly:
            later.pop(0)
        return later and [each for each in words if each in later or self._is_like_a_name(each)]

    def _shared(self, *texts: Reading) -> list[Token]:
        """The context's terms that the texts hold. "Five weeks" holds both of "35 days"."""
        shared: list[Token] = []
        for token in self._tokens:
            found = [each for text in texts for each in text.mentions(token)]
            if found or any(token.term in text.terms for text in texts if not token.amount):
                shared.append(token)
            if any(each.amount and each.amount.unit for each in found):
                shared += [each for each in self._tokens if each.word == token.word]
        return list(dict.fromkeys(shared))

    def _holds(self, said: Reading, key: Token, *known: Reading) -> bool:
        """A part of a longer name will do: "Priya" for "Priya Sharma", but not "Priya Patel"."""
        for part in key.whole_name:
            names = [each.whole_name for each in said.mentions(part)]
            is_alone = any(all(map(self._own.mentions, name)) for name in names)
            if (part is key or is_alone) and self._upholds(said, part, *known):
                return True
        return False

    def _upholds(self, said: Reading, key: Token, *known: Reading) -> bool:
        """Whether the text states the key, and gives no rival of it as the answer."""
        rivals = self._rivals(said, key, *known) if Stance.AFFIRMED in key.stance else []
        # In "we dropped Looker, it is Metabase" a person names the tool's answer to reject it.
        rejected = [t for t in rivals if said.by_person and any(k.mentions(t) for k in known)]
        return any(
            all(
                self._prevails(each, rival)
                or (rival in rejected and rival.clause is not each.clause)
                for rival in rivals[:MOST_MENTIONS]
            )
            for each in self._stated(said, key, *known)
        )

    def _stated(self, said: Reading, key: Token, *known: Reading) -> list[Token]:
        """Where the text says of the key what the context does."""
        stance = key.stance or Stance.EITHER
        return [
            each
            for each in said.mentions(key)[:MOST_MENTIONS]
            if (each.stance & stance or each.stance == key.stance)
            and not self._counts_something_else(said, each, key, *known)
        ]

    def _rivals(self, said: Reading, key: Token, *known: Reading) -> list[Token]:
        """The other amounts or names that the text puts forward, and that could take its place."""

        if len(self._tokens) > LONG_CONTEXT_TERMS:
            return []

        def is_like(other: Token) -> bool:
            if key.is_code and not other.is_code:
                return False
            if not (key.amount and other.amount):
                return not (key.amount or other.amount) and all(
                    map(self._is_like_a_name, (key, other))
                )
            is_comparable = (key.marker == "unit") == (other.marker == "unit")
            return (
                is_comparable
                and (key.marker == "unit" or not other.amount.is_faint)
                and (key.is_name or not other.is_name)
                and key.amount.is_like(other.amount)
                and not self._counts_something_else(said, other, key, *known, strictly=True)
            )

        return [
            token
            for token in said.tokens
            if token.stance == Stance.AFFIRMED and is_like(token) and not self._own.mentions(token)
        ]

    def _prevails(self, key: Token, rival: Token) -> bool:
        """Of two values, the answer is the one nearer to the subject, or else the first."""
        markers = {token.marker for token in rival.clause}
        if rival.clause is key.clause:
            return not key.amount and "or" not in markers
        ours, theirs = self._nearness(key), self._nearness(rival)
        if rival.place < key.place:
            return ours > theirs
        if markers & {"but", "or"}:
            return False
        if key.amount and not ours:
            ends = (
                token for token in key.clause if token.place > key.place or token is key.clause[0]
            )
            return not theirs and not any(map(self._is_foreign, ends))
        return theirs < ours or (theirs == ours and not (key.amount and self._is_bare(rival)))

    def _nearness(self, value: Token) -> float:
        """How much of the subject its clause names."""
        words = (each for each in value.clause if each.term and not (each.amount or each.marker))
        return total_weight(
            each for each in words if each is not value and not self._is_foreign(each)
        )

    def _is_bare(self, value: Token) -> bool:
        """Whether its clause names nothing else that it could be the value of."""
        return not any(map(self._is_foreign, value.clause))

    def _contradicts(self, said: Reading, asked: Reading) -> bool:
        """Whether it differs on a number, on a ban or on the subject, be that a key or not."""
        for token in self._tokens:
            if self._stated(said, token, asked):
                continue
            if token.amount and self._rivals(said, token, asked):
                return True
            is_lost = token.is_name and not said.mentions(token)
            if is_lost and self._is_displaced(said, token) and self._rivals(said, token, asked):
                return True
            is_flipped = any(each.stance for each in said.mentions(token))
            is_telling = token.amount or (token.stance == Stance.DENIED and is_exact(token))
            if is_flipped and is_telling and token.marker != "unit":
                return True
        words = [token for token in self._tokens if not (token.amount or token.marker)]
        subject = [
            token for token in words if self._trigger.mentions(token) or asked.mentions(token)
        ]
        if sum(bool(said.mentions(token)) for token in subject) > 1:
            subject = []
        unknown = [token for token in words if token.zipf == UNKNOWN_ZIPF and not token.is_name]
        rarest = min(unknown or subject, key=lambda token: token.zipf, default=None)
        return bool(rarest and not said.mentions(rarest) and self._is_displaced(said, rarest))

    def _swapped(self, said: Reading, keys: Keys) -> list[Token]:
        """The words in place of which a text that follows the context closely has others."""
        missing = [token for token in keys.news if not said.mentions(token)]
        is_close = len(self._shared(said)) >= len(self._tokens) - 1
        return [token for token in missing if is_close and self._is_displaced(said, token)]

    def _is_displaced(self, said: Reading, token: Token) -> bool:
        """Whether another word stands in its place: "logs are kept" for "backups are kept"."""
        verdicts = []
        for step in (-1, 1):
            if neighbour := _beside(self._own, token, step):
                there = [_beside(said, each, -step) for each in said.mentions(neighbour)]
                verdicts.append(any(each and self._is_other_word(each) for each in there))
        return bool(verdicts) and all(verdicts)

    def _is_other_word(self, token: Token) -> bool:
        return not (token.amount or token.marker or self._own.mentions(token))

    def _is_foreign(self, token: Token, *known: Reading) -> bool:
        is_word = token.term and not (token.amount or token.marker)
        texts = (self._own, self._trigger, *known)
        return bool(is_word) and not any(text.mentions(token) for text in texts)

    def _counts_something_else(
        self, said: Reading, number: Token, key: Token, *known: Reading, strictly: bool = False
    ) -> bool:
        """As the 35 of "35 people have asked" does. A rival is judged more `strictly`."""
        if not (number.amount and key.amount) or number.is_name:
            return False
        if number.amount.values:
            # "6 minutes" is not "6 attempts".
            is_a_count = not key.amount.values and _beside(self._own, key, 1) is not None
            return is_a_count and number.amount.unit not in ("", *self._own.terms)
        if not (strictly or key.amount.values or (said.by_person and len(key.term) == 1)):
            return False
        following, foreign = _beside(said, number, 1), self._is_foreign
        if not (following and following.follows_directly) or following.amount:
            return False
        if strictly:
            return foreign(following, *known)
        return any(foreign(token, *known) for token in number.clause if token is not following)

    def _is_like_a_name(self, token: Token) -> bool:
        if token.is_name or (token.zipf == UNKNOWN_ZIPF and self._language == "en"):
            return True
        most = UNKNOWN_ZIPF if self._language == "de" else NAME_ZIPF
        return token.word[0].isupper() and token.zipf <= most


def _beside(text: Reading, token: Token, step: int) -> Token | None:
    """The term before or after it in its clause."""
    place = token.place + step
    other = text.tokens[place] if 0 <= place < len(text.tokens) else None
    return other if other and other.clause is token.clause else None


def is_exact(token: Token) -> bool:
    return not token.amount.is_faint if token.amount else token.is_name


def _is_year(token: Token) -> bool:
    return token.term.isdigit() and 1900 < int(token.term) < 2200


def total_weight(tokens: Iterable[Token]) -> float:
    return sum(weight_of(token.zipf) * _name_factor(token) for token in tokens)


def _name_factor(token: Token) -> float:
    if not token.is_name:
        return 1
    return LONG_NAME_WEIGHT if len(token.whole_name) > 1 else NAME_WEIGHT

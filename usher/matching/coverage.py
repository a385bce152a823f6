"""The rules by which a text holds a context: it covers its words, and upholds its keys."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

from usher.matching.languages import UNKNOWN_ZIPF, language_of
from usher.matching.reading import Reading, Stance, Token, read
from usher.matching.terms import echoes, weight_of

MIN_SHARED_TERMS = 2
MIN_SHARE = 0.5
# A longer text on the same subject holds a few of any context's terms by chance.
SHORT_ANSWER_TERMS = 10
SHORT_CORRECTION_TERMS = 30  # a person who corrects the tool keeps to the point
FEW_TERMS = 4
MIN_SHARE_OF_FEW = 0.75
NEARLY_ALL = 2 / 3
LONG_CONTEXT_TERMS = 60  # such as a fix's diff, which gives no one value as the answer
NAME_WEIGHT = 0.5  # a name may say what a context is about, and not what it says
LONG_NAME_WEIGHT = 0.2  # for each word of "Amazon Web Services"
MOST_MENTIONS = 20  # of a key, or of its rivals, that are weighed in one text
HINT_WEIGHT = 0.75  # one uncommon word, or two everyday ones
AS_RARE = 0.2  # on the Zipf scale
NAME_ZIPF = 4.5  # a rarer word with a capital may be a name, even at the start of a sentence
_ROUNDING = 1e-9  # keeps an exact half from being lost


class Keys(NamedTuple):
    """What a fact hangs on, given a question."""

    news: list[Token]  # all that the question lacked
    exact: list[Token]  # the numbers and names among that
    rarest: list[Token]  # of the rest

    @property
    def all(self) -> list[Token]:
        return self.exact or self.rarest


class Context:
    def __init__(
        self, text: str, trigger: str = "", echoed: Collection[str] = (), cut_weight: float = 0
    ) -> None:
        """Where the texts were cut, `echoed` and `cut_weight` stand for what is missing."""
        self._language = language_of(trigger, language_of(text))
        self._own, self._trigger = read(text, self._language), read(trigger, self._language)
        firsts = {token.term: token for token in reversed(self._own.tokens)}
        self._tokens = sorted(firsts.values(), key=lambda token: token.place)
        self._echoed = echoes(self._own.terms, trigger).union(echoed)
        self._total = _weight(self._tokens) + cut_weight

    def is_touched_by(self, text: str) -> bool:
        """A quick test that every text passes which could earn credit."""
        said = self._read(text)
        return any(said.mentions(token) for token in self._tokens)

    def used_in(self, reply: str, question: str = "", echoed: Collection[str] = ()) -> list[str]:
        """The words by which a reply of the tool shows that it knew the fact, or none."""
        said, asked = self._read(reply), self._read(question)
        shared = self._shared(said)
        if not shared:
            return []
        keys = self._keys(asked, echoes(self._own.terms, question).union(echoed))
        # Replies echo the question, so its words alone would credit a fact that nobody had in mind.
        if set(shared).isdisjoint(keys.news) or self._contradicts(said, asked):
            return []
        lacking = [key for key in keys.all if not self._holds(said, key, asked)]
        if lacking:
            is_use = self._rewords(said, asked, keys, lacking) and self._covers(shared, said)
        else:
            is_use = self._covers(shared, said) or self._answers(keys, asked, said)
        return _words(shared) if is_use else []

    def supplied_by(self, reply: str, answer: str, question: str = "") -> list[str]:
        """The words by which a person's reply states a key that the tool's answer lacked."""
        said = self._read(reply, by_person=True)
        if not (shared := self._shared(said)):
            return []
        asked, answered = self._read(question), self._read(answer)
        keys = self._keys(asked)

        def lacking(some: list[Token]) -> list[Token]:
            return [key for key in some if not self._upholds(answered, key, asked)]

        def is_stated(key: Token) -> bool:
            # To repeat what the answer has said is to agree with it.
            rivals = self._rivals(answered, key, asked)
            nearest = max(map(self._nearness, rivals), default=0)
            repeated = self._stated(answered, key, asked)
            is_repeated = not said.has_denial and any(
                self._nearness(each) >= nearest for each in repeated
            )
            return not is_repeated and self._upholds(said, key, asked, answered)

        # "Days, not hours" corrects an answer that has the right number.
        has_number = any(key.term in answered.terms for key in keys.exact if key.amount)
        units = [token for token in keys.news if token.marker == "unit" and has_number]
        units = [unit for unit in lacking(units) if unit.amount or lacking(keys.exact)]
        rarest = lacking(keys.rarest)
        states_rarest = bool(rarest) and all(map(is_stated, rarest))
        if keys.exact:
            states_rarest = states_rarest and bool(lacking(keys.exact)) and self._is_half(shared)
            states_rarest = states_rarest and not any(key.amount for key in lacking(keys.exact))
        if not (states_rarest or any(map(is_stated, [*lacking(keys.exact), *units]))):
            return []
        return _words(shared) if self._cover_together(keys, asked, said, answered) else []

    def covered_by_correction(self, text: str, *, needs_a_key: bool = False) -> list[str]:
        """For a message that is known to correct the tool."""
        said = self._read(text, by_person=True)
        shared, nothing = self._shared(said), self._read("")
        keys = self._keys(nothing)
        if set(shared).isdisjoint(keys.news) or self._contradicts(said, nothing):
            return []
        if needs_a_key and not any(self._stated(said, key) for key in keys.exact or keys.news):
            return []
        is_short = len(said.terms) <= SHORT_CORRECTION_TERMS
        covers = self._is_half(shared) if is_short else self._covers(shared, said)
        return _words(shared) if covers else []

    def is_given_away(self, text: str, *, to_tool: bool) -> bool:
        """Whether, after a person's message, the tool could repeat the fact without knowing it."""
        said = self._read(text, by_person=True)
        keys = self._keys(self._read(""))
        named = [key for key in keys.all if said.mentions(key)]
        if to_tool:
            stated = [token for token in keys.news if self._stated(said, token)]
            return bool(named) or _weight(stated) >= HINT_WEIGHT
        return bool(named) and len(named) == len(keys.all) and self._is_half(self._shared(said))

    def bears_on(self, *texts: str) -> bool:
        """Whether one of the texts fired the signal, or together they are about its context."""
        readings = [self._read(text) for text in texts]
        return any(map(self._is_trigger, readings)) or self._is_half(self._shared(*readings))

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
        exact = [token for token in telling if _is_exact(token)]
        if any(token.amount and token.amount.kind == "month" for token in exact):
            exact = [token for token in exact if not _is_year(token)]
        # In "PRs need 2 approvals" the abbreviation only names the subject.
        while len(exact) > 1 and re.fullmatch("[A-Z]{2,}s?", exact[0].word):
            exact.pop(0)
        faint = [token for token in telling if token.amount and token.amount.is_faint]
        words = [token for token in telling if not _is_exact(token)]
        words = self._after_the_subject(words, news) or words
        least = min((token.zipf for token in words), default=0)
        rarest = [token for token in words if token.zipf <= least + AS_RARE]
        named = [token for token in rarest if token.word[0].isupper()]
        if faint and least > UNKNOWN_ZIPF:
            return Keys(news, exact or faint, rarest)
        return Keys(news, exact, rarest if self._language == "en" else named or rarest)

    def _after_the_subject(self, words: list[Token], news: list[Token]) -> list[Token]:
        """English names the subject first: "the infra repo uses trunk" is not about "repo"."""
        echoed = [token.place for token in self._tokens if token not in news]
        if self._language != "en" or not echoed:
            return []
        later = [token for token in words if token.place > max(echoed)]
        if len(later) > 1 and later[0].follows_directly and not later[1].follows_directly:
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

    def _covers(self, shared: list[Token], said: Reading) -> bool:
        by_chance = len(said.terms) > SHORT_ANSWER_TERMS and len(shared) <= FEW_TERMS
        share = MIN_SHARE_OF_FEW if by_chance else MIN_SHARE
        return (
            len(shared) >= MIN_SHARED_TERMS and _weight(shared) >= share * self._total - _ROUNDING
        )

    def _is_half(self, shared: list[Token]) -> bool:
        """By weight or by count, since people leave out the rare word that names the subject."""
        if len(shared) < MIN_SHARED_TERMS:
            return False
        by_count = _weight(self._tokens) * len(shared) / len(self._tokens)
        return max(_weight(shared), by_count) >= MIN_SHARE * self._total - _ROUNDING

    def _answers(self, keys: Keys, asked: Reading, said: Reading) -> bool:
        """Whether a reply gives the keys as its answer to a question about the rest.

        A name may be only what a fact is about, so a reply of any length needs more than that.
        """
        if len(said.terms) <= FEW_TERMS or any(key.amount and _is_exact(key) for key in keys.exact):
            return self._cover_together(keys, asked, said)
        if any(key.amount for key in keys.exact):  # a faint one, such as "one"
            return self._is_half(self._shared(asked, said))
        rest = [token for token in self._tokens if token not in keys.all and not token.is_name]
        held = [token for token in self._shared(asked, said) if token in rest]
        rarest = min(rest, key=lambda token: token.zipf, default=None)
        is_one_name = len(keys.all) == 1 and len(keys.all[0].whole_name) == 1
        is_about = is_one_name and self._is_trigger(asked) and keys.all[0].place > 1
        is_about = is_about or rarest in held or _weight(held) > MIN_SHARE * _weight(rest)
        return is_about and self._are_telling(keys) and any(map(asked.mentions, held))

    def _cover_together(self, keys: Keys, asked: Reading, *said: Reading) -> bool:
        """A short reply leaves the subject to the question."""
        shared = self._shared(asked, *said)
        subject = [token for token in shared if token not in keys.all and token.marker != "unit"]
        is_whole = sum(key in shared for key in keys.all) * 2 >= len(keys.all)
        if self._is_trigger(asked) and is_whole and self._are_telling(keys):
            return len(shared) >= MIN_SHARED_TERMS
        is_known = bool(asked.tokens) or len(said) > 1
        return is_known and bool(subject) and self._is_half(shared)

    def _are_telling(self, keys: Keys) -> bool:
        """Whether a text would hardly hold them by chance."""
        # Without capitals to go by, any rare word may be a name.
        most = UNKNOWN_ZIPF if self._language in ("en", "ru") else NAME_ZIPF
        return bool(keys.exact) or all(
            key.zipf <= most or self._is_like_a_name(key) for key in keys.rarest
        )

    def _is_trigger(self, text: Reading) -> bool:
        return bool(self._trigger.terms) and self._trigger.terms <= text.terms

    def _rewords(self, said: Reading, asked: Reading, keys: Keys, lacking: list[Token]) -> bool:
        """Whether a reply says nearly all of a fact that has no number or name in other words."""
        if keys.exact or any(said.mentions(k) or self._is_displaced(said, k) for k in lacking):
            return False
        # Of words that are equally rare, the last is the likeliest to be the news.
        is_bare = not any(self._is_foreign(token, asked) for token in said.tokens)
        has_last = keys.rarest[-1] not in lacking and self._is_like_a_name(keys.rarest[-1])
        if has_last or (is_bare and len(keys.rarest) - len(lacking) > 1):
            return True
        held = [token for token in keys.news if self._stated(said, token, asked)]
        is_most = len(held) > MIN_SHARED_TERMS and _weight(held) > NEARLY_ALL * _weight(keys.news)
        return is_most and not any(map(self._is_like_a_name, lacking))

    def _contradicts(self, said: Reading, asked: Reading) -> bool:
        """Whether it differs on a number, on a ban or on the subject, be that a key or not."""
        for token in self._tokens:
            if self._stated(said, token, asked):
                continue
            if token.amount and self._rivals(said, token, asked):
                return True
            is_flipped = any(each.stance for each in said.mentions(token))
            is_telling = token.amount or (token.stance == Stance.DENIED and _is_exact(token))
            if is_flipped and is_telling and token.marker != "unit":
                return True
        words = [token for token in self._tokens if not (token.amount or token.marker)]
        words = [token for token in words if token.zipf == UNKNOWN_ZIPF and not token.is_name] or [
            token for token in words if self._trigger.mentions(token) or asked.mentions(token)
        ]
        subject = min(words, key=lambda token: token.zipf, default=None)
        is_missing = subject and not said.mentions(subject)
        return bool(subject and is_missing and self._is_displaced(said, subject))

    def _is_displaced(self, said: Reading, token: Token) -> bool:
        """Whether another word stands in its place: "logs are kept" for "backups are kept"."""
        verdicts = []
        for step in (-1, 1):
            if neighbour := _beside(self._own, token, step):
                there = [_beside(said, each, -step) for each in said.mentions(neighbour)]
                verdicts.append(any(each and not self._own.mentions(each) for each in there))
        return bool(verdicts) and all(verdicts)

    def _stated(self, said: Reading, key: Token, *known: Reading) -> list[Token]:
        """Where the text says of the key what the context does."""
        stance = key.stance or Stance.EITHER
        return [
            each
            for each in said.mentions(key)[:MOST_MENTIONS]
            if (each.stance & stance or each.stance == key.stance)
            and not self._counts_something_else(said, each, key, *known)
        ]

    def _upholds(self, said: Reading, key: Token, *known: Reading) -> bool:
        """Whether the text states the key, and gives no rival of it as the answer."""
        rivals = self._rivals(said, key, *known) if Stance.AFFIRMED in key.stance else []
        return any(
            all(self._prevails(each, rival) for rival in rivals[:MOST_MENTIONS])
            for each in self._stated(said, key, *known)
        )

    def _holds(self, said: Reading, key: Token, asked: Reading) -> bool:
        """A part of a longer name will do: "Priya" for "Priya Sharma", but not "Priya Patel"."""
        for part in key.whole_name:
            names = [each.whole_name for each in said.mentions(part)]
            is_alone = any(all(map(self._own.mentions, name)) for name in names)
            if (part is key or is_alone) and self._upholds(said, part, asked):
                return True
        return False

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
            return not theirs and self._is_bare(key)
        return theirs < ours or (theirs == ours and not (key.amount and self._is_bare(rival)))

    def _nearness(self, value: Token) -> float:
        """How much of the subject its clause names."""
        words = (each for each in value.clause if each.term and not (each.amount or each.marker))
        return _weight(each for each in words if each is not value and not self._is_foreign(each))

    def _is_bare(self, value: Token) -> bool:
        """Whether its clause names nothing else that it could be the value of."""
        return not any(map(self._is_foreign, value.clause))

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
        if number.amount.values or not (strictly or said.by_person or key.amount.values):
            return False
        following, foreign = _beside(said, number, 1), self._is_foreign
        if not (following and following.follows_directly and foreign(following, *known)):
            return False
        return strictly or sum(foreign(token, *known) for token in number.clause) > 1

    def _is_like_a_name(self, token: Token) -> bool:
        if token.is_name or (token.zipf == UNKNOWN_ZIPF and self._language == "en"):
            return True
        most = UNKNOWN_ZIPF if self._language == "de" else NAME_ZIPF
        return token.word[0].isupper() and token.zipf <= most


@lru_cache(maxsize=512)
def context_of(text: str, trigger: str = "", echoed: str = "", cut_weight: float = 0) -> Context:
    return Context(text, trigger, echoed.split(), cut_weight)


def _beside(text: Reading, token: Token, step: int) -> Token | None:
    """The term before or after it in its clause."""
    place = token.place + step
    other = text.tokens[place] if 0 <= place < len(text.tokens) else None
    return other if other and other.clause is token.clause else None


def _is_exact(token: Token) -> bool:
    return not token.amount.is_faint if token.amount else token.is_name


def _is_year(token: Token) -> bool:
    return token.term.isdigit() and 1900 < int(token.term) < 2200


def _weight(tokens: Iterable[Token]) -> float:
    return sum(weight_of(token.zipf) * _name_factor(token) for token in tokens)


def _name_factor(token: Token) -> float:
    if not token.is_name:
        return 1
    return LONG_NAME_WEIGHT if len(token.whole_name) > 1 else NAME_WEIGHT


def _words(tokens: list[Token]) -> list[str]:
    return list(dict.fromkeys(token.word for token in tokens))

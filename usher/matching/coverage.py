"""The rules by which a text holds a context: it covers its words, and upholds its keys."""

from collections.abc import Collection
from functools import cached_property, lru_cache

from usher.matching.keys import NAME_ZIPF, Fact, Keys, is_exact, total_weight
from usher.matching.languages import UNKNOWN_ZIPF
from usher.matching.reading import Reading, Stance, Token
from usher.matching.terms import echoes

MIN_SHARED_TERMS = 2
MIN_SHARE = 0.5
# A longer text on the same subject holds a few of any context's terms by chance.
SHORT_ANSWER_TERMS = 10
SHORT_CORRECTION_TERMS = 30  # a person who corrects the tool keeps to the point
FEW_TERMS = 4
MIN_SHARE_OF_FEW = 0.75
NEARLY_ALL = 2 / 3
HINT_WEIGHT = 0.75  # one uncommon word, or two everyday ones
_ROUNDING = 1e-9  # keeps an exact half from being lost


class Context(Fact):
    """A fact with the rules by which it earns credit."""

    def __init__(
        self, text: str, trigger: str = "", echoed: Collection[str] = (), cut_weight: float = 0
    ) -> None:
        """`cut_weight` is that of the terms which a cut or a redaction took from the text."""
        super().__init__(text, trigger, echoed)
        self._total = total_weight(self._tokens) + cut_weight

    def is_touched_by(self, text: str) -> bool:
        """A quick test that spares most signals the rest: it has a key, or half of the terms."""
        said = self._read(text)
        return any(map(said.mentions, self._first_keys.all)) or self._is_half(self._shared(said))

    @cached_property
    def _first_keys(self) -> Keys:
        """As the trigger alone leaves them."""
        return self._keys(self._read(""))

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
        if (
            not keys.exact
            and not all(map(self._is_like_a_name, keys.rarest))
            and self._swapped(said, keys)
        ):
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
            return [key for key in some if not self._holds(answered, key, asked)]

        def is_stated(key: Token) -> bool:
            # To repeat what the answer has led with is to agree with it.
            rivals = [(self._nearness(t), -t.place) for t in self._rivals(answered, key, asked)]
            is_repeated = not said.has_denial and any(
                (self._nearness(each), -each.place) > max(rivals, default=(-1, 0))
                for each in self._stated(answered, key, asked)
            )
            return not is_repeated and self._holds(said, key, asked, answered)

        wanted = lacking(keys.exact)
        if any(key.term in answered.terms for key in keys.exact if key.amount):
            # "Days, not hours" corrects an answer that has the right number.
            units = lacking([token for token in keys.news if token.marker == "unit"])
            wanted += [unit for unit in units if unit.amount or wanted]
        rarest = lacking(keys.rarest)
        if not keys.exact:
            wanted = self._swapped(answered, keys)
        elif any(key.amount for key in wanted) or not (wanted and self._is_half(shared)):
            rarest = []
        if not (any(map(is_stated, wanted)) or (rarest and all(map(is_stated, rarest)))):
            return []
        return _words(shared) if self._cover_together(keys, asked, said, answered) else []

    def covered_by_correction(self, text: str, *, needs_a_key: bool = False) -> list[str]:
        """For a message that is known to correct the tool."""
        said = self._read(text, by_person=True)
        shared, nothing = self._shared(said), self._read("")
        keys = self._first_keys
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
        keys = self._first_keys
        named = [key for key in keys.all if said.mentions(key)]
        if to_tool:
            stated = [token for token in keys.news if self._stated(said, token)]
            return bool(named) or total_weight(stated) >= HINT_WEIGHT
        return bool(named) and len(named) == len(keys.all) and self._is_half(self._shared(said))

    def bears_on(self, *texts: str) -> bool:
        """Whether one of the texts fired the signal, or together they are about its context."""
        readings = [self._read(text) for text in texts]
        return any(map(self._is_trigger, readings)) or self._is_half(self._shared(*readings))

    def _covers(self, shared: list[Token], said: Reading) -> bool:
        by_chance = len(said.terms) > SHORT_ANSWER_TERMS and len(shared) <= FEW_TERMS
        share = MIN_SHARE_OF_FEW if by_chance else MIN_SHARE
        return (
            len(shared) >= MIN_SHARED_TERMS
            and total_weight(shared) >= share * self._total - _ROUNDING
        )

    def _is_half(self, shared: list[Token]) -> bool:
        """By weight or by count, since people leave out the rare word that names the subject."""
        if len(shared) < MIN_SHARED_TERMS:
            return False
        by_count = total_weight(self._tokens) * len(shared) / len(self._tokens)
        return max(total_weight(shared), by_count) >= MIN_SHARE * self._total - _ROUNDING

    def _answers(self, keys: Keys, asked: Reading, said: Reading) -> bool:
        """Whether a reply gives the keys as its answer to a question about the rest.

        A name may be only what a fact is about, so a reply of any length needs more than that.
        """
        if len(said.terms) <= FEW_TERMS or any(key.amount and is_exact(key) for key in keys.exact):
            return self._cover_together(keys, asked, said)
        if any(key.amount for key in keys.exact):  # a faint one, such as "one"
            return self._is_half(self._shared(asked, said))
        rest = [token for token in self._tokens if token not in keys.all and not token.is_name]
        held = [token for token in self._shared(asked, said) if token in rest]
        rarest = min(rest, key=lambda token: token.zipf, default=None)
        is_one_name = len(keys.all) == 1 and len(keys.all[0].whole_name) == 1
        is_on_topic = len(said.terms) <= SHORT_ANSWER_TERMS / 2 or any(map(asked.mentions, held))
        if is_one_name and keys.all[0].place > 1 and is_on_topic and self._are_telling(keys):
            return self._cover_together(keys, asked, said)
        is_about = rarest in held or total_weight(held) > MIN_SHARE * total_weight(rest)
        return is_about and self._are_telling(keys) and any(map(asked.mentions, held))

    def _cover_together(self, keys: Keys, asked: Reading, *said: Reading) -> bool:
        """A short reply leaves the subject to the question."""
        shared = self._shared(asked, *said)
        subject = [token for token in shared if token not in keys.all and token.marker != "unit"]
        is_whole = sum(key in shared for key in keys.all) * 2 >= len(keys.all)
        if self._is_trigger(asked) and is_whole and self._are_telling(keys):
            # A question that fired the signal is about its subject, in whatever words.
            is_question = any(token.stance == Stance.NEITHER for token in asked.tokens)
            return is_question or len(shared) >= MIN_SHARED_TERMS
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
        if has_last or len(keys.rarest) - len(lacking) > (1 if is_bare else FEW_TERMS):
            return True
        held = [token for token in keys.news if self._stated(said, token, asked)]
        is_most = len(held) > MIN_SHARED_TERMS and total_weight(held) > NEARLY_ALL * total_weight(
            keys.news
        )
        return is_most and not any(map(self._is_like_a_name, lacking))


@lru_cache(maxsize=512)
def context_of(text: str, trigger: str = "", echoed: str = "", cut_weight: float = 0) -> Context:
    return Context(text, trigger, echoed.split(), cut_weight)


def _words(tokens: list[Token]) -> list[str]:
    return list(dict.fromkeys(token.word for token in tokens))

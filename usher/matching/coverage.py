"""The rules by which a text holds a context: it covers its words, and upholds its keys."""

from collections.abc import Collection

from usher.matching.keys import Fact
from usher.matching.languages import UNKNOWN_ZIPF
from usher.matching.reading import NAME_ZIPF, Reading, Stance, Token, read, total_weight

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
    """A fact with the rules by which it earns credit. Each gives the words that earn it."""

    def __init__(
        self,
        text: str,
        trigger: str = "",
        question: str = "",
        echoed: Collection[str] = (),
        cut_weight: float = 0,
    ) -> None:
        """`cut_weight` is that of the terms which a cut or a redaction took from the text."""
        super().__init__(text, trigger, question, echoed)
        self._total = total_weight(self.tokens) + cut_weight

    def is_touched_by(self, text: str) -> bool:
        """A quick test that spares most signals the rest: it has a key, or half of the terms."""
        said = read(text, self.language)
        return any(map(said.mentions, self.keys)) or self._is_half(said)

    def used_in(self, reply: str) -> list[str]:
        """For a reply by which the tool shows that it knew the fact."""
        said = read(reply, self.language)
        named = [key for key in self.keys if any(map(said.mentions, key.whole_name))]
        if lacking := [key for key in self.keys if key not in named]:
            is_about = self._rewords(said, lacking)
        else:
            is_about = bool(named) and (self._covers(said) or self._answers(said))
        if not (is_about and all(self.holds(said, key) for key in named)):
            return []
        return [] if self.is_contradicted_by(said) or self.swapped(said) else self._words(said)

    def supplied_by(self, reply: str, answer: str) -> list[str]:
        """For a person's reply that states a key which the tool's answer lacked."""
        said, answered = self._read_person(reply), read(answer, self.language)

        def lacking(keys: list[Token]) -> list[Token]:
            return [key for key in keys if not self.holds(answered, key)]

        def is_stated(key: Token) -> bool:
            agrees = not said.has_denial and self._leads_with(answered, key)
            return not agrees and self.holds(said, key, rejected=answered)

        wanted = lacking(self.exact) or self.swapped(answered)
        if any(key.term in answered.terms for key in self.exact if key.amount):
            # "Days, not hours" corrects an answer that has the right number.
            wanted += lacking([t for t in self.news if t.is_unit and (t.amount or wanted)])
        # Beside a name, the rarest words will do in a reply that has half of the fact.
        by_words = not self.exact or (
            wanted and not any(key.amount for key in wanted) and self._is_half(said)
        )
        rarest = lacking(self.rarest) if by_words else []
        supplies = any(map(is_stated, wanted)) or (rarest and all(map(is_stated, rarest)))
        return self._words(said) if supplies and self._cover_together(said, answered) else []

    def covered_by_correction(self, text: str, *, needs_a_key: bool = False) -> list[str]:
        """For a message that is known to correct the tool."""
        said = self._read_person(text)
        if not any(map(said.mentions, self.news)) or self.is_contradicted_by(said):
            return []
        if needs_a_key and not any(self.stated(said, key) for key in self.exact or self.news):
            return []
        is_short = len(said.terms) <= SHORT_CORRECTION_TERMS
        return self._words(said) if (self._is_half if is_short else self._covers)(said) else []

    def is_given_away(self, text: str, *, to_tool: bool) -> bool:
        """Whether, after a person's message, the tool could repeat the fact without knowing it."""
        said = self._read_person(text)
        named = [key for key in self.keys if said.mentions(key)]
        if to_tool:
            stated = [token for token in self.news if self.stated(said, token)]
            return bool(named) or total_weight(stated) >= HINT_WEIGHT
        return bool(named) and named == self.keys and self._is_half(said)

    def bears_on(self, text: str) -> bool:
        """Whether it or the question fired the signal, or together they are about its context."""
        texts = self.asked, read(text, self.language)
        return any(map(self._is_trigger, texts)) or self._is_half(*texts)

    def _read_person(self, text: str) -> Reading:
        # A note may itself be a preference, and then a preference states it.
        return read(text, self.language, by_person=not self.own.has_feeling)

    def _words(self, said: Reading) -> list[str]:
        return list(dict.fromkeys(token.word for token in self.shared(said)))

    def _covers(self, said: Reading) -> bool:
        shared = self.shared(said)
        by_chance = len(said.terms) > SHORT_ANSWER_TERMS and len(shared) <= FEW_TERMS
        least = (MIN_SHARE_OF_FEW if by_chance else MIN_SHARE) * self._total
        return len(shared) >= MIN_SHARED_TERMS and total_weight(shared) >= least - _ROUNDING

    def _is_half(self, *texts: Reading) -> bool:
        """By weight or by count, since people leave out the rare word that names the subject."""
        shared = self.shared(*texts)
        if len(shared) < MIN_SHARED_TERMS:
            return False
        by_count = total_weight(self.tokens) * len(shared) / len(self.tokens)
        return max(total_weight(shared), by_count) >= MIN_SHARE * self._total - _ROUNDING

    def _answers(self, said: Reading) -> bool:
        """Whether a reply gives the keys as its answer to a question about the rest."""
        if len(said.terms) <= FEW_TERMS or any(key.amount and key.is_exact for key in self.keys):
            return self._cover_together(said)
        # A name may be only what a fact is about, so a longer reply needs more than that.
        rest = [token for token in self.tokens if token not in self.keys]
        if not (self._are_telling() and any(map(self.asked.mentions, rest))):
            return False
        first, *others = self.keys
        opens_with_it = said.tokens[0] in said.mentions(first)
        if not others and (first.place > 1 or opens_with_it):
            return self._cover_together(said)
        held = [token for token in self.shared(self.asked, said) if token in rest]
        return total_weight(held) > MIN_SHARE * total_weight(rest)

    def _cover_together(self, *said: Reading) -> bool:
        """A short reply leaves the subject to the question."""
        shared = self.shared(self.asked, *said)
        is_whole = sum(key in shared for key in self.keys) * 2 >= len(self.keys)
        if self._is_trigger(self.asked) and is_whole and self._are_telling():
            # A question that fired the signal is about its subject, in whatever words.
            is_question = any(token.stance == Stance.NEITHER for token in self.asked.tokens)
            return is_question or len(shared) >= MIN_SHARED_TERMS
        is_known = bool(self.asked.tokens) or len(said) > 1
        has_subject = any(token not in self.keys and not token.is_unit for token in shared)
        return is_known and has_subject and self._is_half(self.asked, *said)

    def _are_telling(self) -> bool:
        """Whether a text would hardly hold the keys by chance."""
        # Without capitals to go by, any rare word may be a name.
        most = UNKNOWN_ZIPF if self.language in ("en", "ru") else NAME_ZIPF
        return bool(self.exact) or all(key.zipf <= most or key.is_like_a_name for key in self.keys)

    def _is_trigger(self, text: Reading) -> bool:
        return bool(self.trigger.terms) and self.trigger.terms <= text.terms

    def _leads_with(self, answer: Reading, key: Token) -> bool:
        """Then a person who repeats the key agrees with the answer."""
        values = [*self.rivals(answer, key), *(stated := self.stated(answer, key))]
        return max(values, key=lambda t: (self.nearness(t), -t.place), default=None) in stated

    def _rewords(self, said: Reading, lacking: list[Token]) -> bool:
        """Whether a reply covers a fact that has no number or name, without all of its keys."""
        if self.exact or not self._covers(said):
            return False
        if any(self.is_displaced(said, key) for key in lacking):
            return False
        # Of words that are equally rare, the last is the likeliest to be the news.
        has_last = self.keys[-1] not in lacking and self.keys[-1].is_like_a_name
        is_bare = not any(map(self.is_foreign, said.tokens))
        if has_last or len(self.keys) - len(lacking) > (1 if is_bare else FEW_TERMS):
            return True
        held = [token for token in self.news if self.stated(said, token)]
        is_most = total_weight(held) > NEARLY_ALL * total_weight(self.news)
        lacks_a_name = any(key.is_like_a_name for key in lacking)
        return is_most and len(held) > MIN_SHARED_TERMS and not lacks_a_name

"""What a fact hangs on, and whether a text upholds that or puts something else in its place."""

import re
from collections.abc import Collection

from usher.matching.languages import UNKNOWN_ZIPF, language_of
from usher.matching.reading import VERB_LAST, Reading, Stance, Token, read, total_weight
from usher.matching.terms import echoes

LONG_CONTEXT_TERMS = 60  # such as a fix's diff, which gives no one value as the answer
MOST_MENTIONS = 20  # of a key, or of its rivals, that are weighed in one text
AS_RARE = 0.2  # on the Zipf scale


class Fact:
    """Its keys are the numbers and names that the question lacked, or else the rarest words."""

    def __init__(self, text: str, trigger: str, question: str, echoed: Collection[str]) -> None:
        """`echoed` has the terms that a trigger or a question held before it was cut."""
        self.language = language_of(trigger, language_of(text))
        self.own, self.trigger, self.asked = (
            read(each, self.language) for each in (text, trigger, question)
        )
        self.tokens = self.own.distinct
        echoed = {*echoed, *echoes(self.own.terms, self.trigger.terms | self.asked.terms)}
        known = {t.term for t in self.tokens if t.term in echoed or self._was_asked(t)}
        # Replies echo the question, so its words alone would credit a fact that nobody had in mind.
        self.news = [t for t in self.tokens if known.isdisjoint(p.term for p in t.whole_name)]
        # In "pnpm, not npm" the fact hangs on what is affirmed.
        telling = [token for token in self.news if not token.is_unit] or self.news
        telling = [token for token in telling if token.stance != Stance.DENIED] or telling
        self.rarest = self._rarest([token for token in telling if not token.is_exact])
        self.exact = self._exact(telling)
        self.keys = self.exact or self.rarest

    def _exact(self, telling: list[Token]) -> list[Token]:
        exact = [token for token in telling if token.is_exact]
        if any(token.amount and token.amount.kind == "month" for token in exact):
            exact = [token for token in exact if not re.fullmatch(r"(19|2[01])\d\d", token.term)]
        while len(exact) > 1 and _is_a_label(exact[0]):
            exact.pop(0)
        if exact or any(token.zipf <= UNKNOWN_ZIPF for token in self.rarest):
            return exact
        return [token for token in telling if token.amount]  # a faint one, such as "one"

    def _rarest(self, words: list[Token]) -> list[Token]:
        # Most languages name the subject first: "the infra repo uses trunk" hangs on trunk.
        subject = [token.place for token in self.tokens if token not in self.news]
        if subject and self.language not in VERB_LAST:
            later = [token for token in words if token.place > subject[-1]]
            if len(later) > 1 and later[0].follows_directly:
                later.pop(0)
            if later:
                words = [token for token in words if token in later or token.is_like_a_name]
        least = min((token.zipf for token in words), default=0)
        rarest = [token for token in words if token.zipf <= least + AS_RARE]
        if self.language == "en":
            return rarest
        # Other word lists leave many inflected words equally rare.
        named = [token for token in rarest if token.word[0].isupper()]
        return named or (rarest if self.language in VERB_LAST else rarest[-1:])

    def shared(self, *texts: Reading) -> list[Token]:
        """The fact's terms that the texts hold."""
        return [token for token in self.tokens if any(text.mentions(token) for text in texts)]

    def holds(self, said: Reading, key: Token, rejected: Reading | None = None) -> bool:
        """Whether the text states the key, and gives no rival of it as the answer.

        A part of a longer name will do: "Priya" for "Priya Sharma", but not "Priya Patel". In "we
        dropped Looker, it is Metabase" a person names what is in the `rejected` answer.
        """
        found = self.stated(said, key)
        for part in () if found else key.whole_name:
            for each in self.stated(said, part):
                in_its_place = each.after if part.place < key.place else each.before
                if in_its_place not in each.whole_name:
                    found.append(each)
        rivals = self.rivals(said, key) if found and Stance.AFFIRMED in key.stance else []
        return any(
            all(
                self._prevails(each, rival)
                or (rejected and rejected.mentions(rival) and rival.clause is not each.clause)
                for rival in rivals[:MOST_MENTIONS]
            )
            for each in found
        )

    def stated(self, said: Reading, key: Token) -> list[Token]:
        """Where the text says of the key what the fact does."""
        stance = key.stance or Stance.EITHER
        return [
            each
            for each in said.mentions(key)[:MOST_MENTIONS]
            if (each.stance & stance or each.stance == key.stance)
            and not self._counts_something_else(each, key, by_person=said.by_person)
        ]

    def rivals(self, said: Reading, key: Token) -> list[Token]:
        """The other amounts or names that the text puts forward, and that could take its place."""
        if len(self.tokens) > LONG_CONTEXT_TERMS:
            return []
        return [
            token
            for token in said.tokens
            if token.stance == Stance.AFFIRMED
            and self._could_replace(token, key)
            and not self.own.mentions(token)
        ]

    def _could_replace(self, other: Token, key: Token) -> bool:
        if key.is_code and not other.is_code:
            return False
        if not (key.amount and other.amount):
            return key.is_like_a_name and other.is_like_a_name
        noun = other.after
        return (
            key.amount.is_like(other.amount)
            and key.is_unit == other.is_unit
            and (key.is_unit or not other.amount.is_faint)
            and (key.is_name or not other.is_name)
            and not self._counts_something_else(other, key)
            and not (noun and noun.follows_directly and self.is_foreign(noun))
        )

    def _counts_something_else(self, number: Token, key: Token, by_person: bool = False) -> bool:
        if not (number.amount and key.amount) or number.is_name:
            return False
        if number.amount.values:
            # "6 minutes" is not "6 attempts".
            is_a_count = not key.amount.values and key.after is not None
            return is_a_count and number.amount.unit not in ("", *self.own.terms)
        # "35 people have asked" is not "35 days".
        noun = number.after
        return (
            bool(key.amount.values or (by_person and len(key.term) == 1))
            and bool(noun and noun.follows_directly and not noun.amount)
            and any(self.is_foreign(token) for token in number.clause if token is not noun)
        )

    def _prevails(self, key: Token, rival: Token) -> bool:
        """Of two values, the answer is the one nearer to the subject, or else the first."""
        markers = {token.marker for token in rival.clause}
        if rival.clause is key.clause:
            return not key.amount and "or" not in markers
        ours, theirs = self.nearness(key), self.nearness(rival)
        if rival.place < key.place:
            return ours > theirs
        if markers & {"but", "or"}:
            return False
        if not key.amount:
            return ours >= theirs or (not ours and self._is_bare(key))
        # An amount beside another word may be that word's: "35 days for logs".
        if ours == theirs:
            return not self._is_bare(rival) if ours else self._is_bare(key)
        return ours > theirs

    def _is_bare(self, value: Token) -> bool:
        return not any(map(self.is_foreign, value.clause))

    def nearness(self, value: Token) -> float:
        """How much of the subject its clause names."""
        words = (each for each in value.clause if each.is_word and each is not value)
        return total_weight(each for each in words if not self.is_foreign(each))

    def is_contradicted_by(self, said: Reading) -> bool:
        """Whether it differs on a number, on a name, on a ban or on the subject, key or not."""
        for token in self.tokens:
            if not (token.amount or token.is_name) or self.stated(said, token):
                continue
            found = said.mentions(token)
            places = [] if found else self._places_of(token, said)
            in_its_place = [t for side in places for t in side if t and t.is_code == token.is_code]
            if any(token.amount or rival in in_its_place for rival in self.rivals(said, token)):
                return True
            is_firm = (token.amount or token.stance == Stance.DENIED) and not token.is_unit
            if is_firm and any(each.stance for each in found):
                return True
        return self._has_another_subject(said)

    def _has_another_subject(self, said: Reading) -> bool:
        words = [token for token in self.tokens if token.is_word]
        subject = list(filter(self._was_asked, words))
        if sum(bool(said.mentions(token)) for token in subject) > 1:
            subject = []
        unknown = [token for token in words if token.zipf == UNKNOWN_ZIPF and not token.is_name]
        rarest = min(unknown or subject, key=lambda token: token.zipf, default=None)
        return bool(rarest and not said.mentions(rarest) and self.is_displaced(said, rarest))

    def swapped(self, said: Reading) -> list[Token]:
        """The word in place of which a text that has all the others has one of its own."""
        missing = [token for token in self.tokens if not said.mentions(token)]
        if len(missing) != 1 or (lost := missing[0]) not in self.news:
            return []
        # Beside a number or a name it may be a synonym, unless that name only labels the subject.
        values = [k for k in self.keys if k.is_exact or k.is_like_a_name or k.word.istitle()]
        may_be_reworded = lost not in values and any(
            key.place > lost.place or not (key.is_name and _is_a_label(key)) for key in values
        )
        return [lost] if not may_be_reworded and self.is_displaced(said, lost) else []

    def is_displaced(self, said: Reading, token: Token) -> bool:
        """Whether another word stands in its place: "logs are kept" for "backups are kept"."""
        sides = self._places_of(token, said)
        return bool(sides) and all(
            any(each and each.is_word and not self.own.mentions(each) for each in side)
            for side in sides
        )

    def _places_of(self, token: Token, said: Reading) -> list[list[Token | None]]:
        """For each neighbour of the token, what the text has beside that in the token's place."""
        sides = []
        if token.before:
            sides.append([each.after for each in said.mentions(token.before)])
        if after := token.after:
            # Any answer has some word before the key, so there it must be joined to it alike.
            found = said.mentions(after)
            alike = [each for each in found if each.follows_directly == after.follows_directly]
            sides.append([each.before for each in (alike if after in self.keys else found)])
        return sides

    def is_foreign(self, token: Token) -> bool:
        return token.is_word and not (self.own.mentions(token) or self._was_asked(token))

    def _was_asked(self, token: Token) -> bool:
        return bool(self.trigger.mentions(token) or self.asked.mentions(token))


def _is_a_label(name: Token) -> bool:
    """As in "PRs need 2 approvals" and "our Go services log in JSON"."""
    noun = name.after
    is_before_noun = noun and noun.follows_directly and noun.is_word and not noun.is_name
    is_plain = not (name.amount or name.is_code) and len(name.whole_name) == 1
    return bool(re.fullmatch("[A-Z]{2,}s?", name.word) or (is_before_noun and is_plain))

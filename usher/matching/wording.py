"""What a person's words show by themselves: an objection, or only thanks."""

import re
import unicodedata
from enum import Enum, auto
from functools import cache
from typing import Any

from usher.matching.languages import tables
from usher.matching.terms import words_of

READ_CHARS = 1000  # from each end: a correction stands before or after a pasted log
APOSTROPHE = re.compile(r"(?<=[^\W\d])['’`´](?=[^\W\d])")

_SENTENCE_END = re.compile(r"(?<=[.!?…])\s+|\n")
_TOKEN = re.compile(r"(?P<pause>[,;—–(]|:(?!\S)|(?<!\S)-+(?!\S))|\w+(?:[-./:]\w+)*|\?")
_MACRO = re.compile(r"<(\w+)>")
CLAIM_SENTENCES = 2  # how far after a "no" its claim may come

# What a person quotes is not what they say.
_BLOCK = re.compile(r"```.*?(?:```|\Z)|^ *>[^\n]*", re.DOTALL | re.MULTILINE)
_QUOTED = re.compile(r"""`[^`\n]+`|"[^"\n]+"|“[^”\n]+”|«[^»\n]+»|(?<!\w)'[^'\n]+'(?!\w)""")
_ADDRESSEE = re.compile(r"\A\s*(?:@\w+[\s,:]*)+")
_THANKFUL_SIGNS = re.compile("[👍🙏👌🙌👏🎉✅❤💯🔥]")


class Objection(Enum):
    """How plainly a message objects. The weaker kinds mean little outside a reply."""

    SAYS_SO = auto()  # "that's wrong", "I already told you"
    DENIAL = auto()  # "no, it is built with pnpm"
    COMPLAINT = auto()  # "that makes no sense"
    NONE = auto()


class Phrases(dict[str, re.Pattern[str]]):
    """One language's lists by name, each as a pattern. `languages/en.toml` explains them."""

    def __init__(self, table: dict[str, Any]) -> None:
        self._table = table

    def __missing__(self, name: str) -> re.Pattern[str]:
        """It matches whole words only. An empty list matches nothing."""
        either = "|".join(map(self._expand, self._table.get(name, []))) or "(?!)"
        self[name] = re.compile(rf"(?<!\S)(?:{either})(?!\S)")
        return self[name]

    def spell(self, words: list[str]) -> str:
        return " ".join(self._table.get("spellings", {}).get(word, word) for word in words)

    def _expand(self, phrase: str) -> str:
        return _MACRO.sub(lambda name: f"(?:{self._expand(self._table['words'][name[1]])})", phrase)


@cache
def all_phrases() -> list[Phrases]:
    return [Phrases(file["wording"]) for file in tables().values() if "wording" in file]


def tokens(text: str) -> list[str]:
    """Words in lower case, with "," for any pause and "?" as a word of its own."""
    text = APOSTROPHE.sub("", unicodedata.normalize("NFC", text)).casefold().replace("ё", "е")
    return ["," if token["pause"] else token[0] for token in _TOKEN.finditer(text)]


def objection_in(text: str) -> Objection:
    """The plainest in any language. A bug report, a wish or a grumble is none."""
    own = _own_sentences(text)
    found = {_objection(phrases, list(map(phrases.spell, own))) for phrases in all_phrases()}
    return next(objection for objection in Objection if objection in found)


def ends_in_a_question(answer: str) -> bool:
    """Then "no" and "ok" are answers to it."""
    return "?" in answer.rstrip().rpartition("\n")[2][-200:]


def is_only_thanks(text: str, answer: str) -> bool:
    """Whether a reply to the tool's `answer` leaves it nothing to respond to."""
    if len(text) > READ_CHARS:
        return False
    rest = " ".join(token for token in tokens(text) if token != ",")
    thanked = nodded = False
    for phrases in all_phrases():
        rest, thanks = phrases["thanks"].subn("", phrases.spell(rest.split()))
        rest, nods = phrases["nods"].subn("", rest)
        thanked, nodded = thanked or thanks > 0, nodded or nods > 0
    if rest.strip():
        return False
    nodded = nodded or bool(_THANKFUL_SIGNS.search(text))
    return thanked or (nodded and not ends_in_a_question(answer))


def _objection(phrases: Phrases, said: list[str]) -> Objection:
    whole = " , ".join(said)
    if any(map(phrases["certain"].search, said)):
        return Objection.SAYS_SO
    if phrases["never"].search(whole):
        return Objection.NONE
    meant = [sentence for sentence in said if _is_meant(phrases, sentence)]
    if any(map(phrases["likely"].search, meant)):
        return Objection.SAYS_SO
    if phrases["opinions"].search(whole):
        return Objection.NONE
    if _denies_with_a_claim(phrases, " , ".join(said[:CLAIM_SENTENCES])):
        return Objection.DENIAL
    return Objection.COMPLAINT if any(map(phrases["complaints"].search, meant)) else Objection.NONE


def _is_meant(phrases: Phrases, sentence: str) -> bool:
    return not (phrases["unless"].search(sentence) or phrases["wishes"].search(sentence))


def _denies_with_a_claim(phrases: Phrases, opening: str) -> bool:
    denial = phrases["denials"].match(opening)
    if denial is None:
        return False
    claim = opening[denial.end() :].lstrip(" ,")
    if "?" in claim or phrases["not_claims"].search(claim) or phrases["thanks"].search(claim):
        return False
    return bool(phrases["claims"].match(claim) and words_of(claim)) and _is_meant(phrases, claim)


def _own_sentences(text: str) -> list[list[str]]:
    text = _ADDRESSEE.sub("", _BLOCK.sub("\n", text))
    if len(text) > 2 * READ_CHARS:
        text = f"{text[:READ_CHARS]}\n{text[-READ_CHARS:]}"
    text = _QUOTED.sub(" quoted ", APOSTROPHE.sub("", text))
    return [words for sentence in _SENTENCE_END.split(text) if (words := tokens(sentence))]

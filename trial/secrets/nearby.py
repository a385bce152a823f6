"""Secrets with no name of their own: an argument of any program or function, a word in any tongue.

No list holds every tool's flags, so these go by spelling. The less surely a word is spelled like a
secret, the more the line around it has to speak of one.
"""

import re
from collections.abc import Iterator

from trial.secrets import values
from trial.secrets.spans import Kind, Span
from trial.secrets.view import View

_CUES = values.RULES["cues"]
_CUE_REACH = 120
_WORD = re.compile(
    r"""(?x) (?<![\w./\\$%@#&*+!?^~{-]) [A-Za-z0-9][\w!#$%^&*@?+/~-]{7,199}+ ={0,2}
    (?= [\s"'`,;)\]<] | [^\0-\x7f] | \\["'] | [.:](?!\S) | \Z )""",
    re.ASCII,
)
_SYMBOL = re.compile(r"[!#@%^&*](?<=[A-Za-z0-9].)")
_FLAG = re.compile(r" -[kpPtw] (?=[A-Za-z0-9])")
_TAKES_A_NAME = re.compile(r"\b(?:mkdir|cp|grep|cargo|pytest|mvn|compose|conda|npm|logs) ")
_AS_ARGUMENT = re.compile(r"""(?:[(,] ?|^ *)b?\\?["']$""")
_OFFERED = re.compile(r"""(?: '| / | >|\b(?i:use|try|using|with):? ["'`]?)$""")
_AS_OPTION = re.compile(r"""(?:^| )(?:--?|/)[A-Za-z][\w-]*[ =]["']?$""")
# After these, a word is somebody's name or a thing's.
_NAMES_NEXT = re.compile(
    r"""(?ix) (?: (?:\b|_) (?:user|for|as|by|from|on|at|in|of|to|host|server|account|role|db|login
      |database|table|class|job|pod|run|build|request|trace|session|version|tenant|client|-[uUhHnd])
    | id | name | file | hash | sha\d* | digest | nonce | etag | type )
    ["']? [ :=]{1,3} \\?["'`]? $"""
)
# A method, an issue, a cell, a symbol in a library or a format, which hold the same characters.
_NOTATION = re.compile(
    r"[#@][a-z]+[A-Z]|#\w*[a-z]\d?$|![A-Z]{1,3}\d+$|\+0x|@@|%\w\w%|[/&]|^\d+[*^%]"
)
_WORDS_AND_NUMBER = re.compile(
    r"[A-Z][a-z]{2,}(?:[-_]?[A-Za-z][a-z]{2,}){0,2}[-_]?\d{2,4}|[a-z]{3,}\d{2,4}[a-z]{3,}"
)
_TECHNICAL_NUMBER = re.compile(r"[A-Za-z](?:16|32|64|128|256|384|512|509)(?!\d)|(?i:pkcs|rfc|iso)")


def find(view: View) -> Iterator[Span]:
    text = view.text
    for start, word in _words_near(view, (m.start() for m in _SYMBOL.finditer(text)), reach=40):
        if _is_to_a_policy(word) and _needs_no_cue(word, view.before(start, 40)):
            yield Span(start, start + len(word), Kind.PASSWORD)
    for flag in _FLAG.finditer(text):
        if value := _WORD.match(text, flag.end()):
            is_coined = _is_coined(value[0]) and not _TAKES_A_NAME.search(view.before(flag.end()))
            if flag[0][2] in "pPw" and (is_coined or _is_drawn(value[0])):
                yield Span(*value.span(), Kind.PASSWORD)
            elif len(value[0]) >= 20 and _is_drawn(value[0]):
                yield Span(*value.span(), Kind.TOKEN)
    named = _CUES["password"] + ([] if text.isascii() else _CUES["foreign_passwords"])
    for start, word in _words_near(view, view.hits(*named, *_CUES["about_passwords"])):
        before, after = view.before(start, 40), view.after(start + len(word), 40)
        if _is_password(word, before, after, any(each in before.lower() for each in named)):
            yield Span(start, start + len(word), Kind.PASSWORD)
    for start, word in _words_near(view, view.hits(*_CUES["about_keys"])):
        if len(word) >= 20 and _AS_ARGUMENT.search(view.before(start, 40)) and _is_drawn(word):
            yield Span(start, start + len(word), Kind.TOKEN)


def _words_near(
    view: View, hits: Iterator[int], reach: int = _CUE_REACH
) -> Iterator[tuple[int, str]]:
    """Each once. Without a digit or a second capital, a word is never taken."""
    done = 0
    for hit in sorted(hits):
        start = max(done, hit - len(view.before(hit, reach)))
        end = hit + len(view.after(hit, reach))
        while (word := _WORD.search(view.text, start, end + 200)) and word.start() < end:
            start = word.end()
            if not (word[0].isalpha() and word[0][1:].islower()):
                yield word.start(), word[0]
        done = max(start, end)


def _is_to_a_policy(word: str) -> bool:
    return len(word) <= 40 and values.is_unmistakable(word) and not _NOTATION.search(word)


def _needs_no_cue(word: str, before: str) -> bool:
    if _NAMES_NEXT.search(before) or not values.is_wordy(word):
        return False
    if _AS_OPTION.search(before):
        return True
    # Winter#2024 is as likely an issue, and Outer$Inner12 a class.
    return bool(re.search(r"\d\d[!#@%^*]$|[!@][A-Za-z]*\d\d+$|[#%^][a-z]{3,}\d{3,}$", word))


def _is_coined(word: str) -> bool:
    is_spelled_so = _WORDS_AND_NUMBER.fullmatch(word) and not _TECHNICAL_NUMBER.search(word)
    return bool(is_spelled_so) and values.is_chosen(word)


def _is_drawn(word: str) -> bool:
    has_both_cases = word not in (word.lower(), word.upper())
    return has_both_cases and values.is_random(word, 12) and not values.is_object_id(word)


def _is_password(word: str, before: str, after: str, is_announced: bool) -> bool:
    """On a line that has to do with passwords. It is announced if the word itself stands before."""
    if _is_to_a_policy(word) and "$" not in word:
        return "!" in word or not _NAMES_NEXT.search(before)
    if not re.search(r"\d", word) or _NAMES_NEXT.search(before):
        return False
    is_argument = _AS_ARGUMENT.search(before) and after.startswith(("'", '"', "\\"))
    if is_argument and "," in before[-4:] and values.is_chosen(word) and not values.is_name(word):
        return not _TECHNICAL_NUMBER.search(word) or _is_to_a_policy(word) or _is_drawn(word)
    is_set_apart = is_argument or _AS_OPTION.search(before) or _OFFERED.search(before)
    # What follows a sign has a name of its own, and is judged by that.
    if not is_set_apart and not (is_announced and not before.rstrip("\"' ").endswith((":", "="))):
        return False
    return _is_coined(word) or (values.is_chosen(word) and _is_drawn(word))

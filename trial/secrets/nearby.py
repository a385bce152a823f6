"""Secrets that are no field's value: a word in a sentence, an argument of any program or function.

No list holds every tool's flags, so these go by spelling. The less surely a word is spelled like a
secret, the more the line around it has to speak of one.
"""

import re
from collections.abc import Iterable, Iterator

from trial.secrets import values
from trial.secrets.names import Meaning
from trial.secrets.spans import Kind, Span
from trial.secrets.values import WORDS
from trial.secrets.view import TextView, Value, read

_CUES = values.RULES["cues"]
_CUE_REACH = 120
_WORD = re.compile(
    r"""(?x) (?<![\w./\\$%@#&*+!?^~{-]) [A-Za-z0-9][\w!#$%^&*@?+/~-]{7,199}+ ={0,2}
    (?= [\s"'`,;)\]<] | [^\0-\x7f] | \\["'] | [.:](?!\S) | \Z )""",
    re.ASCII,
)
_SYMBOL = re.compile(r"[!#@%^&*](?<=[A-Za-z0-9].)")
_FLAG = re.compile(r" -[pPw] (?=[A-Za-z0-9])")
_TAKES_A_NAME = re.compile(r"\b(?:mkdir|cp|grep|cargo|pytest|mvn|compose|conda|npm|logs) ")
_AS_ARGUMENT = re.compile(r"""(?:[(,] ?|^ *)b?\\?["']$""")
_OFFERED = re.compile(
    r"""(?: '| [/|] | >|\b(?i:use|try|using|with|paste|why|it to|it's|one is):? ["'`]?)$"""
)
_IS_NOW = re.compile(
    r"""(?i)\b(?:(?:it|this|here) is|now|(?:(?:re)?set|changed) (?:it )?to|это|теперь):? ["'`]?$"""
)
_RESET_TO = re.compile(r"(?i)(?:set|changed) it to .?$")
_MAY_BE_RANDOM = re.compile(r"[0-9a-fA-F]{32}|(?:[^A-Z]*+[A-Z]){3}")
_CONSTRUCTOR = re.compile(r"\b(?:[A-Z]\w+(?:(?:\.|::)(?:[nN]ew\w*|init\w*))?|init\w*)\([^()]*$")
_OF_AN_ID = re.compile(
    r"(?:\b(?i:ids?|sha\d*|md5|hash|digest|checksum|etag|nonce|cursor|public|fingerprint|name)"
    r"|I[dD]|_id|Hash|Error|Exception)\b[^,.]{0,40}$"
)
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


def find(view: TextView) -> Iterator[Span]:
    text = view.text
    symbols = (match.start() for match in _SYMBOL.finditer(text))
    for start, word in _words_near(view, symbols, reach=40):
        if _meets_a_policy(word) and _needs_no_cue(word, view.before(start, 40)):
            yield Span(start, start + len(word), Kind.PASSWORD)
    for flag in _FLAG.finditer(text):
        if value := _WORD.match(text, flag.end()):
            takes_a_name = _TAKES_A_NAME.search(view.before(flag.end()))
            if _is_generated(value[0]) or (_is_words_and_number(value[0]) and not takes_a_name):
                yield Span(*value.span(), Kind.PASSWORD)
    named = _CUES["password"] + ([] if text.isascii() else _CUES["foreign_passwords"])
    for start, word in _words_near(view, view.hits(*named, *_CUES["about_passwords"])):
        before, after = view.before(start, 40), view.after(start + len(word), 40)
        if _is_password(word, before, after, any(each in before.lower() for each in named)):
            yield Span(start, start + len(word), Kind.PASSWORD)
    for start, end in view.runs:
        value = _WORD.match(text, start) if end - start >= 20 else None
        if value and _MAY_BE_RANDOM.match(value[0]) and _is_token(value[0], view.before(start, 80)):
            yield Span(*value.span(), Kind.TOKEN)


def _is_token(word: str, before: str) -> bool:
    """A log puts a noun before an id. A token is given to a program, a constructor or a person."""
    if _OF_AN_ID.search(before) or not values.is_random(word, 20):
        return False
    is_about_keys = any(cue in before.lower() for cue in _CUES["about_keys"])
    if _AS_ARGUMENT.search(before):
        if word.isalnum() and values.is_hex(word):
            return is_about_keys and len(word) >= 32
        return _is_generated(word) and (is_about_keys or bool(_CONSTRUCTOR.search(before)))
    if "/" in word or before.endswith((">", "| ", " -p ", " -P ", " -w ")):
        return False
    is_a_name = _NAMES_NEXT.search(before.removesuffix("to "))
    return _is_generated(word) and _is_offered(before) and not is_a_name


def _is_offered(before: str) -> bool:
    return any(lead.search(before) for lead in (_AS_OPTION, _OFFERED, _IS_NOW))


def _words_near(
    view: TextView, hits: Iterable[int], reach: int = _CUE_REACH
) -> Iterator[tuple[int, str]]:
    """Each once. Without a digit or a second capital, a word is never taken."""
    done = 0
    for hit in hits:
        start = max(done, hit - len(view.before(hit, reach)))
        end = hit + len(view.after(hit, reach))
        last = end + len(view.after(end).partition(" ")[0])  # a word may begin before the end
        while (word := _WORD.search(view.text, start, last)) and word.start() < end:
            start = word.end()
            if not (word[0].isalpha() and word[0][1:].islower()):
                yield word.start(), word[0]
        done = max(start, end)


def _meets_a_policy(word: str) -> bool:
    """Spelled as password policies ask, and in no notation that has the same symbols."""
    if len(word) > 40 or not _SYMBOL.search(word.replace("$", "!")):
        return False
    return values.is_unmistakable(word) and not _NOTATION.search(word)


def _needs_no_cue(word: str, before: str) -> bool:
    if _NAMES_NEXT.search(before) or not values.is_wordy(word):
        return False
    if _is_offered(before):
        return True
    # Winter#2024 is as likely an issue, and Outer$Inner12 a class.
    return bool(re.search(r"\d\d[!#@%^*]$|[!@][A-Za-z]*\d\d+$|[#%^][a-z]{3,}\d{3,}$", word))


def _is_words_and_number(word: str) -> bool:
    is_spelled_so = _WORDS_AND_NUMBER.fullmatch(word) and not _TECHNICAL_NUMBER.search(word)
    return bool(is_spelled_so) and values.is_chosen(word)


def _is_generated(word: str) -> bool:
    is_random = values.has_both_cases(word) and values.is_random(word, 12)
    return is_random and not values.is_object_id(word)


def _is_password(word: str, before: str, after: str, is_announced: bool) -> bool:
    """On a line that has to do with passwords. It is announced if the word itself stands before."""
    is_a_name = _NAMES_NEXT.search(before) and not _RESET_TO.search(before)
    if _meets_a_policy(word) and "$" not in word:
        return "!" in word or not is_a_name
    if not re.search(r"\d", word) or is_a_name:
        return False
    is_argument = _AS_ARGUMENT.search(before) and after.startswith(("'", '"', "\\"))
    if is_argument and "," in before[-4:] and values.is_chosen(word) and not values.is_name(word):
        return not _TECHNICAL_NUMBER.search(word) or _meets_a_policy(word) or _is_generated(word)
    is_set_apart = is_argument or _AS_OPTION.search(before) or _OFFERED.search(before)
    # What follows a sign has a name of its own, and is judged by that.
    if not is_set_apart and not (is_announced and not before.rstrip("\"' ").endswith((":", "="))):
        return False
    return _is_words_and_number(word) or (values.is_chosen(word) and _is_generated(word))


_PASSWORD_WORD = re.compile(r"(?i)парол[а-я]{1,3}|пасс|passwords|pw|creds|credentials|креды")
_TOKEN_WORD = re.compile(r"(?i)(?:токен|ключ|секрет)[а-я]{0,3}|tokens")
# After these words a random string is the name of something.
_IDENTIFYING = re.compile(
    r"(?i)(?:id|sha\d*|hash|commit|digest|checksum|fingerprint|request|trace|job|build|pod|run"
    r"|revision|version|container|serial|etag|nonce|public|коммит\w*|запрос\w*)\W*$"
)
_NAMED_AFTER = re.compile(
    r"(?:^| )(\S{6,}) (?:is|as|was|это|как) (?:(?:the|my|our|a|new) (?:[\w-]+ ){0,2})?$"
)
_OWNER = re.compile(r"(?i) (?:for|of|to|on|is|was|are|от|для|к|у|на)\b|^ [а-я]+: $")
_ANY_WORD = re.compile(r"\S+")
# Nothing is looked at closely unless one of these is near.
_CANDIDATE = re.compile(r"[0-9@#$!]|[a-z][A-Z]| is | was ")
_WORDS_AHEAD = 8


def in_sentence(view: TextView, start: int, name: str, meaning: Meaning | None) -> list[Span]:
    """The first likely secret in the few words after the word that announces one."""
    end = start + len(name)
    password = meaning is Meaning.PASSWORD or bool(_PASSWORD_WORD.fullmatch(name))
    password = password or (name == "pass" and view.text.startswith(" is ", end))
    if not password and not meaning and not _TOKEN_WORD.fullmatch(name):
        return []
    if meaning is Meaning.KEY and name.lower() not in ("key", "ключ"):
        return []
    if password and (named := _NAMED_AFTER.search(view.before(start, 80))):
        text = named[1].strip("\"'`")
        if values.is_chosen(text) and not re.fullmatch(r"[a-z]+-\d+|[a-z]+\d", text):
            left = view.text.rindex(text, 0, start)
            return [Span(left, left + len(text), Kind.PASSWORD)]
    if view.text.startswith("'s ", end):
        end += len("'s")
    line = view.after(end, 120)
    if not line.startswith((" ", ", ", "? ", ") ", "` ", "* ")) or not _CANDIDATE.search(line):
        return []
    if line.lstrip().startswith("="):
        return []  # a field, and judged as one
    guarded = meaning is Meaning.SECRET or name.lower().startswith(("token", "токен"))
    previous = name
    for count, word in enumerate(_ANY_WORD.finditer(line, 1)):
        if count == _WORDS_AHEAD or previous.endswith((".", ";")) or "=" in previous[1:]:
            break
        # "password for admin: x" gives one; "password validation: x" is about something else.
        owned = previous.endswith(":") and _OWNER.search(line, 0, word.start())
        linked = previous.lower() in WORDS["links"] or owned or not count
        if len(word[0]) >= 6 and not _IDENTIFYING.search(previous):
            value = read(view.text, end + word.start())
            if values.is_random(value.text, 20) and _is_literal(value.text):
                if not values.is_object_id(value.text) or (
                    guarded and previous in ("is", "—", "это") and len(value.text) >= 32
                ):
                    return [value.span(Kind.PASSWORD if password else Kind.TOKEN)]
            elif password and (
                _is_linked_password(value, previous, count)
                if linked
                else values.is_unmistakable(value.text)
            ):
                return [value.span(Kind.PASSWORD)]
        previous = word[0]
    return []


def _is_literal(text: str) -> bool:
    return "=" not in text.rstrip("=") and not values.is_code(text)


def _is_linked_password(value: Value, previous: str, count: int) -> bool:
    text = value.text
    if values.is_chosen(text):
        numbered = re.fullmatch(r"[a-z]+(?:[-.][a-z0-9]+)+|[0-9a-f]{7,}", text)  # db-2, a commit
        if previous in ("на", "to") and re.fullmatch(r"[a-z]+\d", text):
            return False  # as likely a machine
        pointed = count <= 1 or previous == "is" or previous.endswith(":")
        return not numbered or (pointed and (previous != "to" or len(text) >= 12))
    if previous.endswith(":") and text.isalpha():
        return values.is_random(text, 8)
    if previous != "is" or (count != 1 and not value.quoted):
        return False
    if text.isdigit():
        return count == 1
    plain = text.isascii() and text.isalpha() and text.islower() and len(text) >= 8
    derived = re.search(r"^(?:un|re|mis|non|over)|(?:ed|ing|ble|ly|ive|ous|ent|al|less)$", text)
    return plain and not derived and not values.is_word(text)

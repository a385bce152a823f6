"""What a value looks like: drawn at random, chosen by a person, or no secret at all.

That also decides how far a secret is followed. A password such as "postgres" is a word that the
evidence needs, so the less a value could be anything else, the farther it goes.
"""

import functools
import re
import tomllib
from pathlib import Path

RULES = tomllib.loads(Path(__file__).with_name("rules.toml").read_text(encoding="utf-8"))
WORDS = {name: frozenset(text.split()) for name, text in RULES["words"].items()}
_SHORT_WORDS = WORDS["grammar"] | {"db", "id", "io", "ip", "ms", "my", "ok", "os", "ui", "up", "as"}
_PIECE = re.compile(r"[A-ZА-ЯЁ]?[a-zа-яёß-ÿ]+|[A-ZА-ЯЁ]+(?![a-zа-яё])|[0-9]+")
_INERT = re.compile(
    r"""(?x)
      [\W_]*$ | .*(?:\*\*\*|•••|…|\.\.\.|(?i:xxxxx)) | (?i:x+)$                 # masked
    | (?i:.*(?:redacted|placeholder|scrubbed)|(?:your|insert|replace)[-_ ]|.*[-_ ]here$)
    | <[^>]*>$ | <[a-zA-Z][a-zA-Z_.-]*(?:\ |$) | [\[(][A-Za-z_ -]+[\])]?$       # a description
    | .*(?:\$\{[\w{ ]|\$\([a-zA-Z]|\{\{|\#\{\w|<%) | \{[\w.\[\]'"!:()]*\}       # a template
    | \$(?:[A-Z_][A-Z0-9_]*|[a-z_]+|[a-z]+(?:[A-Z][a-z]+)+|\d|env:\w+)(?:$|[\[.:/-])
    | %\w+%$ | %s\W | &\#x
    | %(?:\(\w+\))?[-#+.\d]*[a-z]$ | @\w+@$ | \$?\{\w*$ | ![A-Za-z]+$ | ENC[\[(]
    | (?:~|\.\.?|[A-Z]:)[/\\] | /[a-z_.][a-z0-9_.-]*(?:/[\w.@-]*)*$ | /[A-Z][a-z]+/[\w./-]+$
    | [a-z][a-z0-9+]*:// | (?:arn|urn|vault|file|env|ref\+\w+):                 # where it is kept
    | [\w./-]+\.(?:pem|key|crt|json|ya?ml|txt|p12|pfx|jks|env|conf|cfg|ini|log|py|[jt]s|go|rs|java
        |png|jpg|gz|zip|csv|pdf|html|toml|xml|sh|gpg|pub|md|rb|php|s?v|c|h|cc|cpp)(?::\d+)*$
    | [a-z][a-z0-9_.-]+/[\w./=-]+\.[a-z][a-z0-9]{1,7}$                           # any other file
    | 0x[0-9a-fA-F]{1,16}$ | \d*'s?[bhdo][0-9a-fA-FxzXZ_]+$                     # pointer, literal
    | \d{4}-\d\d-\d\d(?:$|[T\ _]) | \d\d?:\d\d | v?\d+(?:\.\d+)+(?:[-+][\w.]+)?$
    | \d+(?:\.\d+)?-?(?:[mnµu]?s|[mhd]|[kKMG]i?B|%|bits?|bytes?|chars?|characters?|digits?|days?)$
    | (?:[a-z]+\.)+[A-Z][\w$]*@[0-9a-f]+$ | [\[A-Z][A-Za-z]+@[0-9a-f]{7,8}$     # a Java object
    """
)
_CODE = re.compile(
    r"""(?x) [&*!@:$(]{0,2} [A-Za-z_]\w*+ (?:(?:\??\.|->|::)[A-Za-z_]\w*+)*+
    (?P<call> !?\((?:[\w.]*(?:[),(\[=]|->|::)|[\w.]*$|["'&*${\[\\])
      | \[(?:[\w.:+-]*(?:[\]\[,]|$)|["'\\\[])
      | <[\w:]+[>,<] | \{ | [?!]?$ )"""
)
_TERM = re.compile(
    r"""(?ix) (?:sha|md|aes|rsa|des|utf|base|argon|pbkdf|ed|x|[hrep]s|oauth|tls|ssl|ipv|https?|u?int
      |float|iso|rfc|cve|pkcs|wpa|ntlm|python|py|win|log|[ks]|ec|v|crc|blake|chacha|secp|nistp|cp
      |latin|arm|amd|fido|krb|pep|bpo|gh|[a-z]+-sha|[a-z]+_sha|[a-z]+-md)v?[-_#/]?\d{1,5}[a-z]{0,2}\d?
      (?:[-_./]\w+)*$ | \#\d+$ | (?-i:[A-Z]{1,8}-\d+|[A-Z]{1,3}\d{3,5})$ | \d+-[a-z-]+$"""
)
_SYNTAX = re.compile(
    r"""(?x) [-(\[{<^] | .*(?:\\[A-Za-z]|\]\() | [\w.-]+=.     # a flag, markup, the next field
    | [\w.+-]+@[\w-]+\.[a-z] | [a-z0-9.-]+\.[a-z]{2,}(?:[:/]|$) | [a-z0-9.-]+:\d+$   # an address
    """
)
_USER_AND_REST = re.compile(r"[a-z][a-z0-9_.-]*[:/](?P<rest>[^/:]+)")
_NUMBERED_WORD = r"(?:[a-z]{1,15}\d{0,3}|[a-z]\d[a-z]|\d+)"
_COMPOUND = re.compile(rf"{_NUMBERED_WORD}(?:[-_.:/|]+{_NUMBERED_WORD})+")
_TOKEN_ALPHABET = re.compile(r"[A-Za-z0-9_+/=.~%:|$!*-]+")
_CAPITAL_AND_DIGIT = re.compile(r"(?P<start>[A-Z][A-Za-z]*\d+)[A-Za-z0-9]*")
_OBJECT_ID = re.compile(
    r"(?i:sha\d+[:-]|md5:|h1:)|[a-z]{2,8}_[A-Za-z0-9]+$|AAAA[BCE]|(?:[0-9a-fA-F]{2}:){5}"
    r"|(?:[A-Za-z0-9]+[-_:/.])+[0-9a-f]{7,}$|[0-7][0-9A-HJKMNP-TV-Z]{25}$"
    r"|[a-z][a-z0-9_-]{2,}/[a-z0-9_.=-]{2,}/|.*[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-"  # a key in a store
)
SHORTEST = 5  # of a secret that is followed to where it stands bare
_ORDINARY = re.compile(
    r"""(?x) (?:19|20)\d\d[01]\d[0-3]\d | 0?12345\d* | (.)\1+ | \d+0000    # a date, a round number
    | \d+(?:\.\d+)+(?::\d+)? | [a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,}(?::\d+)?      # an address
    | [a-z]+://[^@?]*"""
)
_HEX = re.compile(r"(?:0x)?[0-9a-fA-F-]+")


@functools.cache
def english() -> tuple[frozenset[str], frozenset[str]]:
    """Common words, and the runs of three letters that they are spelled with."""
    import wordfreq  # slow to load, and most texts never need it

    words = [w for w in wordfreq.iter_wordlist("en", "small") if w.isascii() and w.isalpha()]
    runs = {run for word in words if len(word) > 3 for run in _runs(word)}
    return frozenset(words), frozenset(runs)


def _runs(word: str) -> list[str]:
    framed = f"^{word}$"
    return [framed[i : i + 3] for i in range(len(word))]


def pieces(name: str) -> list[str]:
    """The words and numbers of a name in any style: dbPassword2 is db, password, 2."""
    return [piece.lower() for piece in _PIECE.findall(name)]


def is_word(word: str) -> bool:
    word, common = word.lower(), english()[0]
    stems = (word.removesuffix(ending) for ending in ("", "s", "d", "ed", "ing", "ly", "able"))
    return word in WORDS["status"] or word in WORDS["naming"] or not common.isdisjoint(stems)


def _is_pronounceable(piece: str) -> bool:
    if len(piece) < 3 or piece.isdigit():
        return False
    known = english()[1]
    return sum(run not in known for run in _runs(piece)) <= len(piece) // 6


def is_wordy(value: str) -> bool:
    """Whether at least half of it reads as words, as in an identifier."""
    parts = pieces(value[:120])
    words = [part for part in parts if _is_pronounceable(part)]
    if 2 * sum(map(len, words)) >= sum(map(len, parts)):
        return True
    # Words this long do not come about by chance: Ed25519PublicKey, x86_64_linux_release.
    certain = sum(len(word) for word in words if len(word) >= 5 and word in english()[0])
    return certain >= 6 and 4 * certain >= len(value)


def is_hex(value: str) -> bool:
    """Hashes and UUIDs look like this too, so such a value needs a clear name."""
    return bool(_HEX.fullmatch(value))


def is_object_id(value: str) -> bool:
    """Random, but the way hashes, UUIDs, public keys and ids of objects are."""
    return is_hex(value) or bool(_OBJECT_ID.match(value))


def is_inert(value: str) -> bool:
    """A mask, a reference to a secret, or a kind of value that is never one."""
    return bool(_INERT.match(value))


def is_compound(value: str) -> bool:
    """A name put together from words and numbers in one case: job_1700_0007, AXI4_LEN_W8."""
    one_case = value.islower() or value.isupper()
    return one_case and bool(_COMPOUND.fullmatch(value.lower()))


def is_name(value: str) -> bool:
    """A branch, a host, a test or a hash, which also have letters and digits."""
    if re.fullmatch(r"[a-z]{4,}-[a-z]{4,}-\d\d+", value):
        return False  # how password managers and people join words
    named = re.fullmatch(r"[a-z0-9]+(?:[-.][a-z0-9]+)+|\w+_v\d+|(?i:test)\w+|.*[/:].*", value)
    return bool(named) or is_hex(value)


def is_random(value: str, shortest: int = 16) -> bool:
    """Drawn by a machine: token characters that spell nothing."""
    if len(value) < shortest or not _TOKEN_ALPHABET.fullmatch(value) or is_inert(value):
        return False
    if is_hex(value):
        return any(map(str.isalpha, value))
    if is_compound(value):
        return False
    longest = max(map(len, re.split(r"[-_.:/|]", value)))
    return longest >= min(shortest, 8) and not value.startswith("_Z") and not is_wordy(value)


def is_code(value: str) -> bool:
    """A call, an index or an attribute, as opposed to a literal."""
    match = _CODE.match(value)
    if not match:
        return False
    path = value[: match.start("call")]
    if match["call"].strip("?!"):
        return is_wordy(path) or path.islower() or (len(path) < 4 and value.endswith(")"))
    if re.search(r"\.|->|::|^[&*@:(]", path):
        return not re.search(r"\d\d", path) and (is_wordy(path) or not re.search(r"\d", path))
    return False


def is_status(value: str) -> bool:
    """A word about a secret's state or type, such as "expired" or "str"."""
    parts = pieces(value)
    if not parts or re.search(r"[^\w ./|?-]|[0-9]", value):
        return bool(_TERM.match(value)) and len(value) < 20 and not re.search(r"\d{4}$", value)
    return all(
        part in WORDS["status"]
        or part in WORDS["grammar"]
        or (part.endswith(("ed", "ing", "ion", "able", "ly")) and is_word(part))
        for part in parts
    )


def is_label(value: str) -> bool:
    """The name of a secret, such as db_password or "Reset password", not the secret."""
    parts = pieces(value)
    if re.search(r"[^\w .:/-]", value) or WORDS["naming"].isdisjoint(parts):
        return False
    to_a_policy = _CAPITAL_AND_DIGIT.fullmatch(value)
    if to_a_policy and not _TERM.match(to_a_policy["start"]):
        return False  # people put "Pass" into passwords too: Wint3rPass9, but not Sha256Password
    return not re.search(r"\d\d", value) or (parts[-1] in WORDS["naming"] and is_wordy(value))


def could_be_password(value: str) -> bool:
    """For a place where only a password can stand: anything but a mask or a stand-in's name."""
    return not is_inert(value) and not (is_label(value) and is_wordy(value))


def is_sentence(value: str) -> bool:
    return " " in value and not WORDS["grammar"].isdisjoint(value.lower().split())


def is_unmistakable(value: str) -> bool:
    """Spelled to satisfy a password policy: a capital, a small letter, a digit and a symbol."""
    classes = ("[A-Z]", "[a-z]{2}", "[0-9]", "[!@#$%]")
    return all(re.search(members, value) for members in classes) and is_chosen(value)


def is_chosen(value: str) -> bool:
    """Plainly a password even with no syntax around it: no word, name or term is spelled so."""
    if not 6 <= len(value) <= 100 or " " in value:
        return False
    if is_inert(value) or is_code(value) or _TERM.match(value) or is_label(value):
        return False
    if _SYNTAX.match(value):
        return False
    if not re.search(r"[^\W\d_]", value):
        return False
    if _is_identifier(value):
        return False
    if re.match(r"[a-z_.-]+[/:(\[]", value):
        pair = _USER_AND_REST.fullmatch(value)
        return pair is not None and _is_mixed_password(pair["rest"])
    if re.search(r"\d|\w[!@#$%^&*]+\w", value):
        return True
    return (
        value.isalpha() and not value[1:].islower() and not value.isupper() and is_random(value, 8)
    )


def _is_mixed_password(value: str) -> bool:
    """After "word:" stands a tag, a port or a path more often than a password, so ask for more."""
    is_mixed = has_both_cases(value) and re.search(r"\d", value)
    return bool(is_mixed) and "." not in value and is_chosen(value)


def has_both_cases(value: str) -> bool:
    return value not in (value.lower(), value.upper())


def _is_identifier(value: str) -> bool:
    """Several words and at most one digit, as in onButton2Clicked but not in Xq4buttonClick."""
    if not re.fullmatch(r"[A-Za-z_]+\d?[A-Za-z_]*", value):
        return False
    parts = pieces(value)
    letters = [part for part in parts if part.isalpha()]
    stray = any(len(part) == 2 and part not in _SHORT_WORDS for part in letters)
    return len(parts) > 3 and is_wordy(value) and ("_" in value or not stray)


def is_distinctive(secret: str) -> bool:
    """Whether it is followed through the texts of one case: no common word, and not tiny."""
    if len(secret) < SHORTEST or secret.lower() in WORDS["defaults"]:
        return False
    return not (secret.isalpha() and is_word(secret))


def goes_everywhere(secret: str) -> bool:
    """Whether a person's secret is followed into other cases: no name or number that logs hold."""
    if len(secret) < 6 or not is_distinctive(secret) or _ORDINARY.fullmatch(secret):
        return False
    if is_never_a_name(secret):
        return True
    if len(secret) < 8 or is_status(secret) or is_inert(secret):
        return False
    if _is_made_of_words(secret):  # a passphrase has more of them, and is no name in a program
        return len(re.split("[- ]", secret)) > 2
    if secret.isalpha():
        return secret.isascii()  # only English words can be told from others
    return len(secret) >= 12 or not is_compound(secret)


def is_never_a_name(secret: str) -> bool:
    """Whether even a tool is believed: no identifier, hash, path or expression is spelled so."""
    if len(secret) >= 10 and is_random(secret, 8):
        return not is_hex(secret) and not re.search("[-_:/.][0-9a-f]{7,}$", secret)
    has_symbol = re.search(r"[^\W_][!#$%^&*@?]+(?:[^\W_]|$)", secret) and re.search(r"\d", secret)
    return bool(has_symbol) and is_chosen(secret) and not re.search(r"@v?\d+\.", secret)


def _is_made_of_words(secret: str) -> bool:
    """Such as user_count, OrderService or my-app."""
    words = pieces(secret)
    return bool(re.fullmatch(r"[A-Za-z_. -]+", secret)) and len(words) > 1 and is_wordy(secret)

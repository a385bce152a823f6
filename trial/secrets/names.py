"""What a field's name says about its value, and whether that value is a secret.

The clearer the name and the separator, the less the value has to look like one.
"""

import functools
import re
from dataclasses import dataclass
from enum import Enum, auto

from trial.secrets import values
from trial.secrets.spans import Kind
from trial.secrets.values import RULES, WORDS, pieces


class Meaning(Enum):
    """What a name promises, which decides how much its value must look like a secret."""

    PASSWORD = auto()  # anything may follow, a plain word too
    MAYBE_PASSWORD = auto()  # "pass", which is also what tests and compilers do
    PIN = auto()
    SECRET = auto()  # a credential by name
    TOKEN = auto()  # a credential if the value is random, as a hash is
    KEY = auto()  # a credential if the value is random and no hash

    @property
    def kind(self) -> Kind:
        is_password = self in (Meaning.PASSWORD, Meaning.MAYBE_PASSWORD, Meaning.PIN)
        return Kind.PASSWORD if is_password else Kind.TOKEN


STEMS = RULES["cues"]["names"]
FOREIGN_PASSWORDS = RULES["cues"]["foreign_passwords"]
NON_ASCII_STEMS = RULES["cues"]["russian_names"] + FOREIGN_PASSWORDS

_PASSWORD = re.compile(
    r".*(?:passw(?:or)?d|passphrase|passwort|kennwort|senha|пароль|pwd|pswd|psw|psk|storepass"
    r"|contrase[nñ]a|wachtwoord|salasana|heslo|haslo|authtok)"
    r"|(?:db|store|key|require|ssh|root|admin|user|smtp|ftp|my|pg|sql|bind|mail|proxy)(?:pass|pw)"
    r"|masterauth|mnemonic|passe"
)
_MISNAMED = ("session id", "secret id", "api hash")  # credentials, though named as facts
_GLUED = re.compile(r"(.{2,}?)(token|secret|key)")


@functools.lru_cache(maxsize=4096)
def meaning_of(name: str) -> Meaning | None:
    """English names end in what they are, so the last word that counts decides."""
    if name.lower().endswith((*FOREIGN_PASSWORDS, "depasse")):
        return Meaning.PASSWORD
    words = [word for word in pieces(name) if not word.isdigit()]
    while len(words) > 1 and words[-1] in WORDS["variant"]:
        words.pop()
    if not words or words[-1] in WORDS["about"]:
        return Meaning.TOKEN if " ".join(words[-2:]) in _MISNAMED else None
    if len(words) > 1 and words[0] in ("is", "has", "ask", "show", "hide", "needs"):
        return None  # a yes or a no
    if found := _last_word(words, name.isupper()):
        return found
    inner = {_last_word(words[:end], False) for end in range(1, len(words))}
    if Meaning.PASSWORD in inner and (name.isupper() or "for" in words):
        return Meaning.MAYBE_PASSWORD
    if Meaning.SECRET in inner or (Meaning.TOKEN in inner and name.isupper()):
        return Meaning.TOKEN
    return Meaning.KEY if inner & {Meaning.PASSWORD, Meaning.TOKEN} else None


def _last_word(words: list[str], shouted: bool) -> Meaning | None:
    *rest, last = words
    if glued := _GLUED.fullmatch(last):
        rest, last = [*rest, glued[1]], glued[2]
    qualifier = rest[-1] if rest else ""
    if _PASSWORD.fullmatch(last) and last not in ("oldpwd", "nopasswd", "getpwd", "chpasswd"):
        return Meaning.PASSWORD
    match last:
        case "pass" | "pw" | "пасс":
            return Meaning.PASSWORD if qualifier in WORDS["accounts"] else Meaning.MAYBE_PASSWORD
        case "phrase" if qualifier in ("pass", "seed", "recovery", "secret"):
            return Meaning.PASSWORD
        case "word" if qualifier == "pass":
            return Meaning.PASSWORD
        case "community" | "rocommunity" | "rwcommunity" | "passwords" | "passkey":
            return Meaning.MAYBE_PASSWORD
        case "pin" | "otp" | "totp" | "passcode" | "pincode":
            return Meaning.PIN
        case "secret" | "секрет":
            return Meaning.SECRET
        case "token" | "токен" if qualifier not in WORDS["plain_tokens"]:
            is_guarded = qualifier in WORDS["guards"] or (shouted and rest)
            return Meaning.SECRET if is_guarded else Meaning.TOKEN
        case "key" | "keys" | "ключ" if qualifier not in WORDS["plain_keys"]:
            if qualifier in WORDS["guards"] or qualifier.endswith(("api", "access", "secret")):
                return Meaning.SECRET if last == "key" else Meaning.TOKEN
            return Meaning.TOKEN if shouted and rest else Meaning.KEY
        case "auth" | "credential" | "credentials" | "creds" | "cred" | "креды":
            return Meaning.MAYBE_PASSWORD
        case "authorization" | "authentication" | "bearer" | "jwt" | "pat" | "cookie" | "pepper":
            return Meaning.TOKEN
        case "code" if qualifier in ("auth", "authorization", "access", "recovery", "backup"):
            return Meaning.TOKEN
        case "session" | "sid" | "sig" | "signature" | "salt" | "hmac" | "csrf" | "secrets":
            return Meaning.KEY
    return Meaning.TOKEN if last.endswith(("sessid", "sessionid")) else None


_DECLARATION = re.compile(
    r"(?<![\w/-])(?:let|var|val|const|final|auto|String|string|char|def|return|if)\b"
)
# The token that a parser stopped at is the evidence, and no credential unless it is random.
_PARSER_SAYS = re.compile(
    r"(?i)\b(?:un(?:known|expected|recogni[sz]ed)|illegal|near|syntax|parse)\b"
)
_PROSE_GOES_ON = re.compile(r"""[,;]? (?![\w.-]+ ?[=:]|-)\(?[^\W\d]""")
_NEXT_FIELD = re.compile(r"--?[a-zA-Z][a-z-]*(?:$|=)|[a-zA-Z_.]+=(?!=|$)")


@dataclass(frozen=True)
class Field:
    """One line, in its order: before, name, separator, value, after."""

    before: str
    name: str
    separator: str
    value: str
    after: str
    meaning: Meaning
    assigned: bool  # else the value is only the next word or argument, which may be anything
    quoted: bool
    in_backticks: bool


def holds_secret(field: Field) -> bool:
    value = field.value
    if _has_no_literal(field):
        return False
    if field.meaning is Meaning.PIN:
        digits = value.isdigit() and 4 <= len(value) <= 8
        return field.assigned and (digits or (field.name.lower() != "pin" and _is_mixed(value)))
    if field.meaning is Meaning.KEY:
        random = values.is_random(value) and not values.is_object_id(value)
        return random or values.is_unmistakable(value)
    if not field.assigned:
        return _is_secret_beside(field)
    if values.is_random(value):
        return not value.startswith(("sha1", "sha2", "sha5", "SHA256:"))
    if field.meaning is Meaning.TOKEN:
        return len(value) >= 8 and _is_mixed(value) and not _PARSER_SAYS.search(field.before)
    return _is_assigned_password(field)


def _has_no_literal(field: Field) -> bool:
    """A mask, a piece of code, a test's name, or the next field where the value is missing."""
    value = field.value
    if values.is_inert(value):
        return True
    if field.in_backticks and (" " in value or values.is_code(value)):
        return True
    if not field.quoted and (values.is_code(value) or _NEXT_FIELD.match(value)):
        return True
    return field.meaning is Meaning.MAYBE_PASSWORD and _names_a_step(field)


def _is_assigned_password(field: Field) -> bool:
    name, value, meaning = field.name, field.value, field.meaning
    # DB_PASSWORD=word is a setting, where `password = word` may be source code.
    setting = name.isupper() and field.separator == "=" and not field.after.startswith(",")
    if meaning is Meaning.MAYBE_PASSWORD and not (setting and "_" in name and value.islower()):
        return values.is_chosen(value) or (field.quoted and _is_made_up_word(value))
    if values.is_status(value) or values.is_sentence(value) or len(value) < 3:
        return False
    if values.is_label(value):
        return (setting and not value.isupper()) or values.is_chosen(value)
    if value.lstrip("-").replace(".", "").isdigit():
        return len(value) >= (4 if meaning is Meaning.PASSWORD else 8)
    if setting or (field.quoted and meaning is Meaning.PASSWORD):
        return True
    if _names_a_thing(name, value):
        return False
    if field.quoted:
        parser_constant = name.lower().endswith("token") and re.fullmatch(r"[a-z_<>|]+", value)
        return len(value) >= 6 and not values.is_word(value) and not parser_constant
    if re.search(r"[^\w-]|\d", value):
        return len(value) >= 4 and not _is_variable(field.before, value)
    return _is_word_secret(field)


def _is_word_secret(field: Field) -> bool:
    """An unquoted word is a secret in a settings file, but not in code or in a sentence."""
    before, separator, word, after = field.before, field.separator, field.value, field.after
    if word.isupper():
        return False
    if not values.is_wordy(word) and len(word) >= 6 and not word.islower():
        return True
    if _is_variable(before, word) or field.name.startswith(("self.", "this.")) or word[0] == "_":
        return False
    if not word[1:].islower() or "_" in word:  # camelCase or snake_case
        in_code = separator.startswith(" ") or "(" in before or re.match(r"[,;)]| [=|]", after)
        if in_code or (separator != "=" and after):
            return len([piece for piece in values.pieces(word) if len(piece) < 3]) > 1
        return field.meaning is Meaning.PASSWORD or not values.is_wordy(word)
    common = all(map(values.is_word, word.split("-")))
    if field.meaning is Meaning.SECRET and common and word.count("-") < 2:
        return False
    if separator == "=":  # a setting, or a keyword argument
        return not (common and after.startswith((",", ")")) and "(" in before)
    if separator.strip() == "=":  # an INI file, or an indented statement
        return not after and not (common and (before.isspace() or before.endswith(", ")))
    if not separator.strip():  # "--password word", or a sentence about that flag
        return not common or not (_PROSE_GOES_ON.match(after) or values.is_sentence(before))
    if _PROSE_GOES_ON.match(after) or after.startswith((".", ":", ";")):
        return not common and word.isascii() and word.islower() and len(word) >= 8
    return not common or not re.search(r"[^\W\d] $", before)


def _is_secret_beside(field: Field) -> bool:
    before, name, value = field.before, field.name, field.value
    if before.endswith("[") and name == "PASS":
        return False
    if values.is_random(value):
        vague_name = name.lower() in ("secret", "session", "auth", "pass", "cookie")
        return not values.is_object_id(value) or (values.is_hex(value) and not vague_name)
    if field.meaning is Meaning.TOKEN:
        return name.lower() == "bearer" and len(value) >= 8 and _is_mixed(value)
    if field.meaning is Meaning.PASSWORD:
        return _is_password_beside(field)
    if name == "community" or re.search(r"(?i)\b(?:user|login|username|enable) ", before):
        return values.is_chosen(value)  # a network device's settings
    if name.lower() == "pass" and not re.search(r"[a-z].*(?:\d\d|[!@#$%])", value):
        return False
    return _is_mixed(value)


def _is_password_beside(field: Field) -> bool:
    before, value = field.before, field.value
    listed = "," in field.separator and not re.search(r"[(\[{] ?\W{1,3}$", before)
    if listed and (len(value) < 8 or value.isalpha()):
        return False  # one more name in a list of names
    if values.is_chosen(value):
        return True
    if values.is_status(value) or values.is_label(value) or not re.fullmatch("[A-Za-z0-9]+", value):
        return False
    if field.separator.isspace() and field.quoted and field.name.isupper():
        return True  # SQL
    directive = not before.strip("| \t") or " login " in f" {before}"
    alone = field.quoted or (directive and not field.after.strip(";| "))
    return alone and (_is_made_up_word(value) or (value.isdigit() and len(value) >= 6))


def _names_a_step(field: Field) -> bool:
    """What follows "pass" in a test's result or a compiler's log."""
    name, text, is_setting = field.name, field.value, field.separator == "="
    if name == "PASS" and not is_setting:
        return not re.search(r"[!@#$%^&*]", text)
    if name == "Pass" and not is_setting:
        return not re.search(r"[!@#$%^&*]|\d\d", text) and values.is_wordy(text)
    named = re.fullmatch(r"[a-z0-9]+(?:[-_.+][a-z]+)+[-_]?\d?", text)
    return bool(named) and values.is_wordy(text) and not (name.isupper() and is_setting)


def _is_mixed(text: str) -> bool:
    """Chosen like a password, and not a numbered identifier such as T_INT32 or worker-12."""
    named = values.is_compound(text) or (values.is_wordy(text) and re.search(r"[-_.]", text))
    return values.is_chosen(text) and not named


def _is_made_up_word(text: str) -> bool:
    """Letters that make no one word: what is left when a password has no digit."""
    return len(text) >= 8 and text.isalpha() and text.islower() and not values.is_word(text)


def _names_a_thing(name: str, text: str) -> bool:
    """A bare "secret: tls-cert-2" is how Kubernetes and vaults refer to one."""
    return name.lower() == "secret" and bool(re.fullmatch(r"[a-z]+(?:[-/][a-z0-9]+)+", text))


def _is_variable(before: str, text: str) -> bool:
    """In a statement, and neither inside one of its strings nor after a command's flag."""
    in_string = any(before.count(quote) % 2 for quote in "\"'`")
    in_code = _DECLARATION.search(before) and not in_string and not before.endswith("-")
    return bool(in_code) and text.isidentifier()

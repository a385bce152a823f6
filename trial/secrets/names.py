"""What a field's name says about its value."""

import functools
import re
from enum import Enum, auto

from trial.secrets.values import pieces, vocabulary


class Meaning(Enum):
    """What a name promises, which decides how much its value must look like a secret."""

    PASSWORD = auto()  # anything may follow, a plain word too
    MAYBE_PASSWORD = auto()  # "pass", which is also what tests and compilers do
    PIN = auto()
    SECRET = auto()  # a credential by name
    TOKEN = auto()  # a credential if the value is random, as a hash is
    KEY = auto()  # a credential if the value is random and no hash


# Every name that `meaning_of` accepts holds one of these.
STEMS = (
    *("pass", "pw", "psw", "psk", "secret", "token", "key", "auth", "cred", "sig", "sess", "sid"),
    *("cookie", "bearer", "jwt", "pin", "otp", "salt", "pepper", "hmac", "_pat", "community"),
    *("mnemonic", "phrase", "code", "csrf", "kennwort", "contrase", "senha"),
)
RUSSIAN_STEMS = ("парол", "токен", "ключ", "секрет", "пасс", "кред")

_PASSWORD = re.compile(
    r".*(?:passw(?:or)?d|passphrase|passwort|kennwort|contraseña|senha|пароль|pwd|pswd|psw|psk)"
    r"|(?:db|store|key|require|ssh|root|admin|user|smtp|ftp|my|pg|sql|bind|mail|proxy)(?:pass|pw)"
    r"|masterauth|mnemonic"
)
_GLUED = re.compile(r"(.{2,}?)(token|secret|key)")
# These follow the telling word without changing what is meant: DB_PASSWORD_PROD.
_VARIANT = vocabulary("""
    prod production staging stage dev test live old new current value val plain plaintext raw text
    b base hex encoded enc str string data confirm confirmation again repeat v primary secondary
""")
# These make it a fact about the secret: password_file, token_id.
_ABOUT = vocabulary("""
    id ids uuid guid name names file path dir url uri endpoint type kind length len size count ref
    arn version hash digest sha checksum fingerprint thumbprint prefix suffix algorithm alg method
    mode policy expiry expires ttl at time field header index error format label alias etag commit
    cache store provider manager class handler request trace jti kid reg q d i o addr ptr
""")
_GUARDS = vocabulary("""
    api access secret private priv auth account client app application master signing sign
    encryption encrypt crypt license licence subscription service admin shared storage consumer
    deploy session webhook hmac jwt write ingest integration routing functions sas preshared
    refresh bearer bot oauth security personal vault registry ci job runner unseal recovery server
""")
_ACCOUNTS = vocabulary("""
    db database user admin root smtp mail email ftp sftp ssh mysql pg postgres redis mongo ldap bind
    proxy auth login key keystore store sql rabbitmq amqp mq wifi vpn sudo become api app default
    registry docker nexus http basic account client master cert
""")
_PLAIN_KEYS = vocabulary("""
    cache idempotency primary foreign sort partition public pub host object row hash shard lookup
    dedup dedupe group map dict unique index s bucket file message msg lock redis entry item
    project issue translation range composite site publishable websocket restore build artifact
""")
_PLAIN_TOKENS = vocabulary("""
    page next continuation pagination cursor sync cancellation cancel idempotency lock fencing
    resume eos bos pad unk sep cls mask stop start end unexpected current last prev lookahead
    change task lease key
""")


@functools.lru_cache(maxsize=4096)
def meaning_of(name: str) -> Meaning | None:
    """English names end in what they are, so the last word that counts decides."""
    words = [word for word in pieces(name) if not word.isdigit()]
    while len(words) > 1 and words[-1] in _VARIANT:
        words.pop()
    if not words or words[-1] in _ABOUT:
        return Meaning.TOKEN if words[-2:] in (["session", "id"], ["secret", "id"]) else None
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
            return Meaning.PASSWORD if qualifier in _ACCOUNTS else Meaning.MAYBE_PASSWORD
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
        case "token" | "токен" if qualifier not in _PLAIN_TOKENS:
            return Meaning.SECRET if qualifier in _GUARDS or (shouted and rest) else Meaning.TOKEN
        case "key" | "keys" | "ключ" if qualifier not in _PLAIN_KEYS:
            if qualifier in _GUARDS or qualifier.endswith(("api", "access", "secret")):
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

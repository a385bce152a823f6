"""What a field's name says about its value."""

import functools
import re
from enum import Enum, auto

from trial.scrub.values import pieces, vocabulary


class Claim(Enum):
    PASSWORD = auto()  # anything may follow, a plain word too
    MAYBE_PASSWORD = auto()  # "pass", which is also what tests and compilers do
    PIN = auto()
    SECRET = auto()  # a credential by name
    TOKEN = auto()  # a credential if the value is random, as a hash is
    KEY = auto()  # a credential if the value is random and no hash


# Every name that `claim` accepts holds one of these.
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
def claim(name: str) -> Claim | None:
    """English names end in what they are, so the last word that counts decides."""
    words = [word for word in pieces(name) if not word.isdigit()]
    while len(words) > 1 and words[-1] in _VARIANT:
        words.pop()
    if not words or words[-1] in _ABOUT:
        return Claim.TOKEN if words[-2:] in (["session", "id"], ["secret", "id"]) else None
    if len(words) > 1 and words[0] in ("is", "has", "ask", "show", "hide", "needs"):
        return None  # a yes or a no
    if found := _last_word(words, name.isupper()):
        return found
    inner = {_last_word(words[:end], False) for end in range(1, len(words))}
    if Claim.PASSWORD in inner and (name.isupper() or "for" in words):
        return Claim.MAYBE_PASSWORD
    if Claim.SECRET in inner or (Claim.TOKEN in inner and name.isupper()):
        return Claim.TOKEN
    return Claim.KEY if inner & {Claim.PASSWORD, Claim.TOKEN} else None


def _last_word(words: list[str], shouted: bool) -> Claim | None:
    *rest, last = words
    if glued := _GLUED.fullmatch(last):
        rest, last = [*rest, glued[1]], glued[2]
    qualifier = rest[-1] if rest else ""
    if _PASSWORD.fullmatch(last) and last not in ("oldpwd", "nopasswd", "getpwd", "chpasswd"):
        return Claim.PASSWORD
    match last:
        case "pass" | "pw" | "пасс":
            return Claim.PASSWORD if qualifier in _ACCOUNTS else Claim.MAYBE_PASSWORD
        case "phrase" if qualifier in ("pass", "seed", "recovery", "secret"):
            return Claim.PASSWORD
        case "word" if qualifier == "pass":
            return Claim.PASSWORD
        case "community" | "rocommunity" | "rwcommunity" | "passwords" | "passkey":
            return Claim.MAYBE_PASSWORD
        case "pin" | "otp" | "totp" | "passcode" | "pincode":
            return Claim.PIN
        case "secret" | "секрет":
            return Claim.SECRET
        case "token" | "токен" if qualifier not in _PLAIN_TOKENS:
            return Claim.SECRET if qualifier in _GUARDS or (shouted and rest) else Claim.TOKEN
        case "key" | "keys" | "ключ" if qualifier not in _PLAIN_KEYS:
            if qualifier in _GUARDS or qualifier.endswith(("api", "access", "secret")):
                return Claim.SECRET if last == "key" else Claim.TOKEN
            return Claim.TOKEN if shouted and rest else Claim.KEY
        case "auth" | "credential" | "credentials" | "creds" | "cred" | "креды":
            return Claim.MAYBE_PASSWORD
        case "authorization" | "authentication" | "bearer" | "jwt" | "pat" | "cookie" | "pepper":
            return Claim.TOKEN
        case "code" if qualifier in ("auth", "authorization", "access", "recovery", "backup"):
            return Claim.TOKEN
        case "session" | "sid" | "sig" | "signature" | "salt" | "hmac" | "csrf" | "secrets":
            return Claim.KEY
    return Claim.TOKEN if last.endswith(("sessid", "sessionid")) else None

"""Knowing a secret again in any later text of the deployment, without keeping the secret.

The database holds a keyed hash of each. The key stays outside it, so that a copy of the database
lets nobody test guesses at a password.

A password such as order_service may be evidence in another case, so it is followed only where one
of its homes is. A text is scrubbed before it is a case, so a home is mostly a line: the placeholder
and the words before it.
"""

import hashlib
import os
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from secrets import token_hex
from tempfile import NamedTemporaryFile
from typing import Any, NamedTuple

from sqlalchemy import bindparam
from sqlalchemy.exc import DBAPIError
from sqlmodel import Session, col, delete, select, update

from db import StorageError
from db.engine import Database
from db.tables.runs import AT_ONCE
from db.tables.secrets import KnownSecret, SecretKey
from db.tables.trials import TrialCase
from trial.secrets import values
from trial.secrets.spans import PLACEHOLDER, REDACTED
from trial.secrets.spellings import Openings, apart
from trial.secrets.view import REACH, TextView, lowered

KEY_VARIABLE = "BLINDTRIAL_SECRET_KEY"
KEY_FILE = "blindtrial.key"
_SHORTEST_KEY = 16
_LONGEST = 2000  # characters; a private key is known by its rows
_HOME_WORDS = 6
_NEW_ROWS = select(KnownSecret).where(KnownSecret.id > bindparam("last")).order_by("id")


class Known(NamedTuple):
    placeholder: str
    everywhere: bool
    homes: frozenset[str] = frozenset()

    def home_among(self, homes: Iterable[str]) -> str | None:
        """Either line may have lost its first words, such as a command or "Outcome:"."""
        pairs = ((home, own) for home in homes for own in self.homes)
        return next((a for a, b in pairs if a.startswith(b) or b.startswith(a)), None)


def home_in_case(case_id: int) -> str:
    return f"(case {case_id})"


class Hashes:
    """Some rows of `KnownSecret`, ready to be looked for in texts, in any capitals."""

    def __init__(self, key: bytes, token_key: bytes | None) -> None:
        self._key = key
        # Format 0002 used an empty token where none was set.
        self._token_keys = [*filter(None, [token_key]), _key_from("")]
        self._openings = Openings(bits=22)
        self._by_token: defaultdict[str, frozenset[int]] = defaultdict(frozenset)
        self._lengths_by_token = lru_cache(maxsize=2**17)(self._look_up_by_token)
        self.known: dict[str, Known] = {}

    def digest(self, secret: str) -> str:
        return _hash(secret.lower(), self._key, 12)

    def every_digest(self, secret: str) -> list[str]:
        """Also as format 0002 made it."""
        return [self.digest(secret), *(_hash(secret, key, 8) for key in self._token_keys)]

    def homes(self, text: str) -> Iterator[tuple[str, str]]:
        """Each placeholder of a scrubbed text, with the home that its line gives it."""
        end = 0
        for mark in PLACEHOLDER.finditer(text):
            # An earlier secret on the line may go later, so the words stop at any placeholder.
            words = text[max(end, mark.start() - REACH) : mark.start()].rpartition("\n")[2].split()
            nearest = words[::-1][:_HOME_WORDS] or [""]
            yield mark[0], mark[0] + "".join(_hash(word, self._key, 1) for word in nearest)
            end = mark.end()

    def first_homes(self, texts: Iterable[str]) -> dict[str, frozenset[str]]:
        """For each placeholder, where it first stands in each text."""
        found: defaultdict[str, frozenset[str]] = defaultdict(frozenset)
        for text in texts:
            for mark, home in dict(reversed(list(self.homes(text)))).items():
                found[mark] |= {home}
        return found

    def row_for(self, secret: str, known: Known, home: str, sweep: bool) -> KnownSecret:
        digest = self.digest(secret)
        return KnownSecret(
            digest=digest,
            opening=f"{Openings.hash_of(secret.lower()) ^ self._mask(digest):x}",
            length=len(secret),
            sweep_at=AT_ONCE if sweep else None,
            placeholder=known.placeholder,
            everywhere=known.everywhere,
            home=home,
        )

    def add(self, row: KnownSecret) -> None:
        earlier = self.known.get(row.digest)
        if not earlier or row.everywhere > earlier.everywhere:
            earlier = self.known[row.digest] = Known(row.placeholder, row.everywhere)
        if row.home:
            self.known[row.digest] = earlier._replace(homes=earlier.homes | {row.home})
        if row.by_token:
            self._by_token[row.opening] |= {row.length}
            self._lengths_by_token.cache_clear()
        else:
            self._openings.add(int(row.opening, 16) ^ self._mask(row.digest), row.length)

    def find(self, text: str) -> dict[str, Known]:
        """Those that stand in the text, each as it is written there once escapes are undone."""
        found: dict[str, Known] = {}
        for reading in TextView(text).readings():
            if self._by_token:
                found |= self._find_by_token(reading)
            stretches = apart(reading, self._openings.candidates(lowered(reading)))
            candidates = dict.fromkeys(reading[start:end] for start, end in stretches)
            found |= {s: known for s in candidates if (known := self.known.get(self.digest(s)))}
        return found

    def _mask(self, digest: str) -> int:
        """The hash of an opening is quick and has no key, so it is stored encrypted."""
        return int(_hash(f"opening {digest}", self._key, 4), 16)

    def _find_by_token(self, text: str) -> Iterator[tuple[str, Known]]:
        """These cannot be given the new key, since nobody has the secrets to hash them again."""
        stretches = (
            (start, start + length)
            for start in range(len(text))
            for length in self._lengths_by_token(text[start : start + 3])
        )
        for secret in {text[start:end] for start, end in apart(text, stretches)}:
            for key in self._token_keys:
                known = self.known.get(_hash(secret, key, 8))
                if known and values.is_distinctive(secret):
                    everywhere = known.placeholder == REDACTED or values.goes_everywhere(secret)
                    # Its line is not known, so any text with its placeholder is a home.
                    homes = frozenset([known.placeholder])
                    yield secret, Known(known.placeholder, everywhere, homes)

    def _look_up_by_token(self, opening: str) -> set[int]:
        hashes = (_hash(opening, key, 2) for key in self._token_keys)
        return {length for each in hashes for length in self._by_token.get(each, ())}


class Memory:
    """What every process on one database knows. Threads may share one.

    A new secret is known here at once, and stored with this process's next commit: so at the
    latest with the text that it was taken from, and also when it was met inside a transaction.
    """

    def __init__(self, database: Database, key: str = "", telegram_token: str = "") -> None:
        """Without a `key`, that of the key file, which a new deployment writes for itself."""
        self._database, self._given_key, self._token = database, key.strip(), telegram_token
        folder = database.path.resolve().parent if database.path else Path.cwd()
        self._key_file = folder / KEY_FILE
        self._source = KEY_VARIABLE if self._given_key else self._key_file
        self._lock = threading.Lock()
        self._unsaved: dict[tuple[str, str], KnownSecret] = {}  # by digest and home
        self._hashes: Hashes | None = None
        self._last_id = 0
        self.has_learnt = False
        self._fault: str | None = None
        try:
            self._key, self._token_key = self._open()
        except StorageError as error:  # a command that scrubs nothing, such as a report, goes on
            self._fault = str(error)
        database.before_commit.append(self._save_in)

    def require_key(self) -> None:
        if self._fault:
            raise StorageError(self._fault)

    def hashes(self, rows: Iterable[KnownSecret] = ()) -> Hashes:
        """A set of these rows alone."""
        self.require_key()
        hashes = Hashes(self._key, self._token_key)
        for row in rows:
            hashes.add(row)
        return hashes

    def up_to_date(self) -> Hashes:
        """All that is known, with what other processes have stored since the last call."""
        with self._lock:
            hashes = self._hashes or self.hashes()
            try:
                for row in self._new_rows():
                    hashes.add(row)
                    self._last_id = row.id
                    self._unsaved.pop((row.digest, row.home), None)
            except DBAPIError:  # while the database is away, nobody stores a new secret in it
                if not self._hashes:
                    raise
            self._hashes = hashes
            return hashes

    def learn(self, secret: str, known: Known, *, sweep: bool) -> None:
        """With `sweep`, it is also to be taken out of what is stored already."""
        if not values.SHORTEST <= len(secret) <= _LONGEST:
            return
        hashes = self._hashes or self.up_to_date()
        with self._lock:
            digest = hashes.digest(secret)
            earlier = hashes.known.get(digest, Known("", everywhere=False))
            is_pointed_out = known.placeholder == REDACTED  # so it stood somewhere, known or not
            if earlier.everywhere and not is_pointed_out:
                if earlier.placeholder != REDACTED:
                    # The case that is being written now is the likeliest to bring it again.
                    hashes.known[digest] = earlier._replace(placeholder=known.placeholder)
                return
            for home in [""] if known.everywhere else known.homes - earlier.homes:
                self._unsaved[digest, home] = hashes.row_for(secret, known, home, sweep)
                hashes.add(self._unsaved[digest, home])
                self.has_learnt = True

    def case(self, copy_id: int) -> tuple[list[str], int | None]:
        """The texts and the number of a case that a trial holds."""
        with self._database.read() as session:
            case = session.get(TrialCase, copy_id)
            return ([case.title, case.input, case.outcome], case.case_id) if case else ([], None)

    def save(self) -> None:
        """For what was learnt from a text that is not going to be stored."""
        if self._unsaved:
            with self._database.write():
                pass  # any commit stores it
            self.up_to_date()

    def forget(self, secret: str | None) -> int:
        """Drop one secret, or with None all of them and the proof of their key. Says how many."""
        rows = delete(KnownSecret)
        if secret is not None:
            rows = rows.where(col(KnownSecret.digest).in_(self.hashes().every_digest(secret)))
        with self._database.write() as session:
            if secret is None:
                session.exec(delete(SecretKey))
            return len(set(session.exec(rows.returning(col(KnownSecret.digest))).scalars()))

    def _new_rows(self) -> Sequence[Any]:
        # This is asked before every scrub, so it goes without a session and its objects.
        with self._database.engine.connect() as connection:
            return connection.execute(_NEW_ROWS, {"last": self._last_id}).all()

    def _save_in(self, session: Session) -> None:
        """A row stays unsaved until it is read back, since this transaction may yet fail."""
        if not self._unsaved:
            return
        # Locking the key's row makes writers add their rows in the order of their ids.
        stored = session.exec(select(SecretKey.proof).with_for_update()).first()
        if stored != _proof(self._key):
            raise StorageError(
                "The deployment has a new key for its secrets. Restart this process."
            )
        self.up_to_date()
        with self._lock:
            rows = [row.model_dump(exclude={"id"}) for row in self._unsaved.values()]
        session.add_all(KnownSecret(**row) for row in rows)

    def _open(self) -> tuple[bytes, bytes | None]:
        with self._database.read() as session:
            stored = session.exec(select(SecretKey)).first()
            by_token = session.scalar(select(KnownSecret.id).filter_by(by_token=True).limit(1))
        key = self._read_key() if stored else None  # else another start may be writing it
        lacks_token = by_token and self._token and not (stored and stored.token_key)
        if not (key and stored and stored.proof == _proof(key)) or lacks_token:
            with self._database.write() as session:
                key, stored = self._register(session)
        return key, _encrypted(bytes.fromhex(stored.token_key), key) if stored.token_key else None

    def _register(self, session: Session) -> tuple[bytes, SecretKey]:
        key, stored = self._read_key(), session.exec(select(SecretKey)).first()
        # With PostgreSQL, a process on another machine may be about to store the first secret.
        is_in_use = not self._database.path or session.exec(select(KnownSecret.id).limit(1)).first()
        if stored and is_in_use and (not key or stored.proof != _proof(key)):
            raise StorageError(self._wrong_key(is_missing=not key))
        key = key or self._new_key()
        stored = stored or SecretKey(proof="")
        stored.proof = _proof(key)
        if self._token and not stored.token_key:
            to_sweep = update(KnownSecret).filter_by(by_token=True).values(sweep_at=AT_ONCE)
            if session.exec(to_sweep).rowcount:  # kept, so that a new token forgets none of them
                stored.token_key = _encrypted(_key_from(self._token), key).hex()
        session.add(stored)
        return key, stored

    def _wrong_key(self, is_missing: bool) -> str:
        cause = f"{self._source} {'is missing' if is_missing else 'holds another key'}"
        return (
            f"This database knows its secrets by the deployment's key, and {cause}. Copy "
            f"{KEY_FILE} from where the bot ran, or set {KEY_VARIABLE} to its text. If it is lost, "
            "`blindtrial forget --all` starts afresh, without those secrets."
        )

    def _read_key(self) -> bytes | None:
        try:
            text = self._given_key or self._key_file.read_text(encoding="utf-8-sig").strip()
        except FileNotFoundError:
            return None
        except (OSError, UnicodeError):
            raise StorageError(f"Cannot read {self._key_file}. Make it readable text.") from None
        if len(text) < _SHORTEST_KEY:
            raise StorageError(f"{self._source} is too short. A key needs 16 characters or more.")
        return _key_from(text)

    def _new_key(self) -> bytes:
        """The file appears whole or not at all, and of two first starts the earlier one's stays."""
        try:
            with NamedTemporaryFile("w", dir=self._key_file.parent, prefix=KEY_FILE) as file:
                print(token_hex(32), file=file, flush=True)
                os.fsync(file.fileno())  # the database must never hold the proof of a lost key
                with suppress(FileExistsError):
                    os.link(file.name, self._key_file)
            return _key_from(self._key_file.read_text(encoding="utf-8-sig").strip())
        except OSError as error:
            raise StorageError(
                f"Cannot write {self._key_file}: {error.strerror}. Make its folder writable, or "
                f"set {KEY_VARIABLE} to a long random text."
            ) from None


def _key_from(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


def _hash(text: str, key: bytes, size: int) -> str:
    data = text.encode(errors="surrogatepass")
    return hashlib.blake2b(data, key=key, digest_size=size).hexdigest()


def _proof(key: bytes) -> str:
    return _hash("Proof", key, 16)


def _encrypted(token_key: bytes, key: bytes) -> bytes:
    """Its own inverse. Each key encrypts one value only, so a keyed hash serves as the pad."""
    pad = bytes.fromhex(_hash("Token key", key, len(token_key)))
    return bytes(a ^ b for a, b in zip(token_key, pad, strict=True))

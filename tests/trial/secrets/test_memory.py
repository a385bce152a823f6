"""What one deployment remembers, the key that it needs for that, and the sweep."""

import hashlib
import sqlite3
import stat
from contextlib import closing
from datetime import timedelta
from secrets import token_hex
from unittest.mock import Mock

import pytest
from sqlmodel import select

from db import StorageError
from db.schema import open_database
from db.tables.cases import Case
from db.tables.secrets import KnownSecret
from tests.db.stored import FORMATS, restored
from trial.cases import store
from trial.secrets import Scrubber
from trial.secrets.memory import KEY_FILE, Memory
from trial.secrets.redaction import Sweeper
from trial.secrets.stored import Derived

pytestmark = pytest.mark.postgres

KEY = "a key for these tests"
SECRET = "Maple" + "river4271"
BARE = f"it still used {SECRET} today"
SCRUBBED = "it still used [PASSWORD_1] today"


def process(database, key=KEY, token=""):
    return Scrubber(memory=Memory(database, key, token))


def teach(database, text=f"DB_PASSWORD={SECRET}", key=KEY, by_a_tool=False):
    memory = Memory(database, key)
    scrubber = Scrubber(memory=memory)
    (scrubber.for_output if by_a_tool else scrubber).scrub(text)
    memory.save()
    return memory


def sweep(database, memory, now):
    Sweeper(database, memory, Derived(store.describe, store.digest, lambda *_: None)).sweep(now)


def test_a_worker_that_is_running_knows_what_another_process_learns(database):
    worker = process(database)
    assert worker.scrub(BARE) == BARE

    teach(database)

    assert worker.for_output.scrub(BARE) == SCRUBBED


@pytest.mark.parametrize("spelled", ["MAPLE" + "#RIVER42", "Maple" + "%23river42"])
def test_it_is_known_in_other_capitals_and_in_a_url(database, spelled):
    teach(database, "DB_PASSWORD=Maple" + "#river42")

    assert process(database).scrub(f"GET /a/{spelled} 404") == "GET /a/[PASSWORD_1] 404"


@pytest.mark.parametrize(
    "value", ["postgres", "welcome", "changeme", "123456", "ab12", "20261102", "order_service"]
)
def test_a_common_word_or_a_short_value_poisons_no_other_case(database, value):
    assert value not in Scrubber().scrub(f"DB_PASSWORD={value}")
    teach(database, f"DB_PASSWORD={value}")

    assert process(database).scrub(f"see {value} here") == f"see {value} here"


@pytest.mark.parametrize(
    ("case", "goes"),
    [
        ("job 1 had DB_PASSWORD=[PASSWORD_1] set", True),
        ("Outcome: job 1 had DB_PASSWORD=[PASSWORD_1]", True),
        ("job 2 had DB_PASSWORD=[PASSWORD_1]", False),
        ("job 1 had DB_PASSWORD=[PASSWORD_1]\norder_service is down", False),
        ("nothing secret", False),
    ],
)
def test_a_name_like_password_goes_from_what_is_said_about_its_own_case(database, case, goes):
    teach(database, "job 1 had DB_PASSWORD=order_service")

    answer = process(database).about(case).for_output.scrub("try order_service")

    assert answer == ("try [PASSWORD_1]" if goes else "try order_service")


def test_another_cases_password_does_not_bring_a_name_like_one_with_it(database):
    teach(database, "job 1 had DB_PASSWORD=order_service")
    other = "job 2 had DB_PASSWORD=[PASSWORD_1]\norder_service is down"

    assert process(database).scrub(other) == other


def test_a_tool_cannot_have_a_name_taken_out_of_other_texts(database):
    teach(database, "DB_PASSWORD=Scheduler2026", by_a_tool=True)

    assert process(database).scrub("Scheduler2026 hangs") == "Scheduler2026 hangs"


def test_a_preview_teaches_nothing(database):
    scrubber = process(database)
    scrubber.preview(f"DB_PASSWORD={SECRET}")
    scrubber.find(f"DB_PASSWORD={SECRET}")

    assert scrubber.scrub(BARE) == BARE


def test_a_secret_outlives_a_transaction_that_fails(database):
    scrubber = process(database)
    with pytest.raises(ZeroDivisionError), database.write():
        scrubber.scrub(f"DB_PASSWORD={SECRET}")
        raise ZeroDivisionError
    with database.write():
        pass

    assert process(database).scrub(BARE) == SCRUBBED


def test_another_key_is_refused_until_all_is_forgotten(database):
    teach(database)
    lost = Memory(database, "a key that is new here")

    with pytest.raises(StorageError, match=r"holds another key.*forget --all"):
        Scrubber(memory=lost).scrub("anything")
    assert lost.forget(None) == 1
    assert process(database, "a key that is new here").scrub(BARE) == BARE


def test_a_process_with_the_old_key_stores_no_hash_under_it(database, database_url):
    old = process(database)
    with closing(open_database(database_url)) as elsewhere:
        Memory(elsewhere, KEY).forget(None)
        Memory(elsewhere, "a key that is new here")
    old.scrub(f"DB_PASSWORD={SECRET}")

    with pytest.raises(StorageError, match="Restart"), database.write():
        pass


def test_one_text_can_be_forgotten(database):
    assert teach(database).forget(SECRET) == 1

    assert process(database).scrub(BARE) == BARE


def test_two_deployments_that_start_at_once_in_a_folder_share_one_key(
    database, tmp_path, monkeypatch
):
    def start_another_first(size):
        monkeypatch.setattr("trial.secrets.memory.token_hex", token_hex)
        teach(other, key="")
        return token_hex(size)

    with closing(open_database(f"sqlite:///{tmp_path}/other.db")) as other:
        monkeypatch.setattr("trial.secrets.memory.token_hex", start_another_first)
        teach(database, key="")

        assert [process(each, key="").scrub(BARE) for each in (database, other)] == [SCRUBBED] * 2


def test_a_key_that_could_not_be_written_leaves_no_file(database, tmp_path, monkeypatch):
    with monkeypatch.context() as full_disk:
        full_disk.setattr("os.fsync", Mock(side_effect=OSError(28, "No space left on device")))
        with pytest.raises(StorageError, match="No space left"):
            Memory(database).require_key()

    assert list(tmp_path.glob(f"{KEY_FILE}*")) == []


def test_the_key_file_is_private_and_a_restored_database_needs_it(database, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    teach(database, key="")
    file = tmp_path / KEY_FILE
    key = file.read_text()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    with database.read() as session:
        [row] = session.exec(select(KnownSecret))
    assert SECRET not in repr(row) and key.strip() not in repr(row)

    file.unlink()

    with pytest.raises(StorageError, match="is missing"):
        process(database, key="").scrub(BARE)
    assert not file.exists()
    assert process(database, key).scrub(BARE) == SCRUBBED


def test_a_text_that_was_stored_just_after_the_sweep_is_caught_by_the_second(database, clock):
    memory = teach(database)
    sweep(database, memory, clock.now())
    with database.write() as session:
        case = Case(bucket="no_bug", title="Late", date=clock.now().date(), submitted_by=1)
        case.input, case.outcome = BARE, "Fine"
        store.describe(case)
        session.add(case)

    sweep(database, memory, clock.now() + timedelta(minutes=3))

    with database.read() as session:
        assert session.exec(select(Case)).one().input == "it still used [REDACTED] today"


def released_hash(text, size):
    """As format 0002 made it, under the Telegram token "1:old"."""
    key = hashlib.sha256(b"1:old").digest()
    return hashlib.blake2b(text.encode(), key=key, digest_size=size).hexdigest()


def test_an_upgrade_keeps_the_hashes_under_the_token_and_clears_its_own_copy(tmp_path, clock):
    path = restored(FORMATS / "0002.sql", tmp_path)
    entry = f"{released_hash(SECRET[:3], 2)}:{len(SECRET)}:{released_hash(SECRET, 8)}:[PASSWORD_1]"
    with closing(sqlite3.connect(path)) as old, old:
        old.execute("UPDATE team_case SET carry = ? WHERE id = 1", (entry,))
        old.execute("UPDATE team_case SET title = ? WHERE id = 2", (BARE,))

    with closing(open_database(f"sqlite:///{path}")) as database:
        [copy] = tmp_path.glob("*.bak")
        assert SECRET.encode() in copy.read_bytes()
        sweep(database, Memory(database, KEY, "1:old"), clock.now())

        for token in ("", "2:new"):
            assert process(database, token=token).scrub(BARE) == SCRUBBED
        assert not any(SECRET.encode() in file.read_bytes() for file in tmp_path.glob("old.db*"))
    with closing(open_database(f"sqlite:///{copy}")) as back, back.read() as session:
        assert session.get(Case, 2).title == "it still used [REDACTED] today"

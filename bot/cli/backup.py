"""`blindtrial backup`."""

from contextlib import closing
from pathlib import Path

from bot.settings import load_secrets, load_settings
from db.backup import backup
from db.engine import Database
from trial.errors import Refused
from trial.secrets.memory import KEY_FILE


def back_up(file: Path) -> None:
    # Not `wired`, which would create an empty database in a wrong folder, and back that up.
    with closing(Database(load_settings(load_secrets()).database_url)) as database:
        if database.path and not database.path.is_file():
            raise Refused(f"There is no database at {database.path.resolve()}. Check database_url.")
        backup(database, file)
    print(f"Wrote the backup to {file}. To restore it, you also need {KEY_FILE}: keep that apart.")

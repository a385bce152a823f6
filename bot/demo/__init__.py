"""The demo: the real bot on a local Telegram, with its own team and a folder for its data."""

import secrets
from dataclasses import dataclass
from pathlib import Path

from trial.errors import Refused

GROUP = -1001000000001
OWNER = 1001

NOT_A_DEMO = "That folder holds real data. Give --keep another one, or use `blindtrial chat`."
_DATABASE = "blindtrial.db"
_TOKEN = "demo-token"
_LOADED = "demo-loaded"


@dataclass(frozen=True)
class DemoFolder:
    path: Path

    @property
    def database_url(self) -> str:
        return f"sqlite:///{self.path.resolve() / _DATABASE}"

    @property
    def has_database(self) -> bool:
        return (self.path / _DATABASE).is_file()

    def token(self) -> str:
        """It marks the folder as a demo's, and is the key of the oldest demos' known secrets."""
        file = self.path / _TOKEN
        if self.has_database and not file.exists():
            raise Refused(NOT_A_DEMO)
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            file.touch(mode=0o600)
            if not file.read_text():
                file.write_text(f"1:{secrets.token_hex(20)}")
            return file.read_text().strip()
        except OSError as error:
            raise Refused(f"Cannot use {self.path}: {error.strerror}. Choose another.") from None

    def loaded(self) -> set[str]:
        """The digests of the cases that files have brought so far."""
        file = self.path / _LOADED
        return set(file.read_text().split()) if file.exists() else set()

    def note_loaded(self, digests: set[str]) -> None:
        file = self.path / _LOADED
        file.touch(mode=0o600)
        file.write_text("\n".join(sorted(self.loaded() | digests)))


def kept_nearby() -> list[Path]:
    """The demos that are kept right below the working folder."""
    return sorted(token.parent for token in Path().glob(f"*/{_TOKEN}"))

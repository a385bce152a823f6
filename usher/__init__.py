"""Signals, their credit and their precision. Here is the [usher] table of the settings."""

from pydantic import BaseModel, ConfigDict, Field, field_validator


class UsherSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    enabled: bool = True
    tool: str | None = None  # the tool that /ask relays
    bots: list[str] = []  # usernames of bots whose messages are the tool's replies
    interrupt_level: float = Field(default=70, gt=0, le=100)  # percent
    fade_hours: float = Field(default=6, ge=0, le=24 * 365)
    max_open_signals: int = Field(default=20, ge=0)  # the watcher's, per topic
    retention_days: float = Field(default=14, ge=2, le=3650)

    @field_validator("bots")
    @classmethod
    def _bare_usernames(cls, names: list[str]) -> list[str]:
        return [name.strip().removeprefix("@").lower() for name in names]

    @field_validator("interrupt_level")
    @classmethod
    def _is_a_percentage(cls, level: float) -> float:
        # 0.7 would be earned by almost any audit.
        if level <= 1:
            raise ValueError("it is a percentage, so write 70 for 70%")
        return level

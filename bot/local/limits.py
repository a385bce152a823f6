"""What Telegram accepts as a text, a keyboard, a file or a command."""

import re

from bot.local import markup, wire
from bot.local.errors import BrokenLimit
from bot.local.model import MAX_CAPTION, MAX_TEXT, Button, Json

_MAX_BUTTONS = 100
_MAX_BUTTONS_IN_ROW = 8
_MAX_DATA_BYTES = 64
_MAX_DOCUMENT = 50 * 2**20
_MAX_PHOTO = 10 * 2**20


def text(raw: str, parse_mode: str | None) -> Json:
    """The fields of a message with this text."""
    visible, entities = markup.parse(raw, parse_mode)
    if not visible:
        raise BrokenLimit("message text is empty")
    if len(visible) > MAX_TEXT:
        raise BrokenLimit("message is too long")
    return {"text": visible, "html": raw, "entities": entities}


def caption(raw: str, parse_mode: str | None) -> Json:
    visible, entities = markup.parse(raw, parse_mode)
    if len(visible) > MAX_CAPTION:
        raise BrokenLimit("message caption is too long")
    return {"text": visible, "html": raw, "entities": entities}


def buttons(reply_markup: Json | None) -> list[list[Button]]:
    if "keyboard" in (reply_markup or {}):
        raise BrokenLimit("the local Bot API has no reply keyboards")
    rows = (reply_markup or {}).get("inline_keyboard", [])
    if sum(map(len, rows)) > _MAX_BUTTONS or any(len(row) > _MAX_BUTTONS_IN_ROW for row in rows):
        raise BrokenLimit("reply markup is too long")
    return [[_button(button) for button in row] for row in rows if row]


def _button(fields: Json) -> Button:
    label, data, url = fields.get("text"), fields.get("callback_data"), fields.get("url")
    if not label:
        raise BrokenLimit("can't parse inline keyboard button: Text must be non-empty")
    if not data and not url:
        raise BrokenLimit(
            "can't parse inline keyboard button: Text buttons are unallowed in the inline keyboard"
        )
    if data and len(data.encode()) > _MAX_DATA_BYTES:
        raise BrokenLimit("BUTTON_DATA_INVALID")
    if url and not re.fullmatch(r"(https?|tg)://\S+", url):
        raise BrokenLimit("BUTTON_URL_INVALID")
    return Button(label, data, url, fields.get("style"))


def check_document(content: bytes) -> None:
    if not content:
        raise BrokenLimit("file must be non-empty")
    if len(content) > _MAX_DOCUMENT:
        raise BrokenLimit("file is too big")


def check_photo(content: bytes) -> None:
    if len(content) > _MAX_PHOTO:
        raise BrokenLimit("file is too big for a photo")
    size = wire.picture_size(content)
    if size is None:
        raise BrokenLimit("IMAGE_PROCESS_FAILED")
    if sum(size) > 10_000 or max(size) > 20 * min(size):
        raise BrokenLimit("PHOTO_INVALID_DIMENSIONS")


def menu(commands: list[dict[str, str]]) -> dict[str, str]:
    if len(commands) > 100:
        raise BrokenLimit("BOT_COMMANDS_TOO_MUCH")
    for entry in commands:
        if not re.fullmatch(r"[a-z0-9_]{1,32}", entry.get("command", "")):
            raise BrokenLimit("BOT_COMMAND_INVALID")
        if not 1 <= len(entry.get("description", "")) <= 256:
            raise BrokenLimit("BOT_COMMAND_DESCRIPTION_INVALID")
    return {entry["command"]: entry["description"] for entry in commands}

"""What Telegram accepts as a text, a keyboard, a file or a command."""

import re

from bot.local.markup import Json
from bot.local.world import MAX_CAPTION, MAX_TEXT, picture_size
from tests.bot.double import markup
from tests.bot.double.faults import BrokenLimit

_MAX_BUTTONS = 100
_MAX_BUTTONS_IN_ROW = 8
_MAX_DATA_BYTES = 64
_MAX_DOCUMENT = 50 * 2**20
_MAX_PHOTO = 10 * 2**20


def _visible(raw, parse_mode):
    try:
        return markup.parse(raw, parse_mode)[0]
    except markup.MarkupError as error:
        raise BrokenLimit(str(error)) from None


def check_text(raw, parse_mode):
    if not (visible := _visible(raw, parse_mode)):
        raise BrokenLimit("message text is empty")
    if len(visible) > MAX_TEXT:
        raise BrokenLimit("message is too long")


def check_caption(raw, parse_mode):
    if len(_visible(raw, parse_mode)) > MAX_CAPTION:
        raise BrokenLimit("message caption is too long")


def check_buttons(reply_markup: Json | None) -> None:
    if "keyboard" in (reply_markup or {}):
        raise BrokenLimit("the local Bot API has no reply keyboards")
    rows = (reply_markup or {}).get("inline_keyboard", [])
    if sum(map(len, rows)) > _MAX_BUTTONS or any(len(row) > _MAX_BUTTONS_IN_ROW for row in rows):
        raise BrokenLimit("reply markup is too long")
    for row in rows:
        for button in row:
            _check_button(button)


def _check_button(fields: Json) -> None:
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


def check_document(content: bytes) -> None:
    if not content:
        raise BrokenLimit("file must be non-empty")
    if len(content) > _MAX_DOCUMENT:
        raise BrokenLimit("file is too big")


def check_photo(content: bytes) -> None:
    if len(content) > _MAX_PHOTO:
        raise BrokenLimit("file is too big for a photo")
    size = picture_size(content)
    if size is None:
        raise BrokenLimit("IMAGE_PROCESS_FAILED")
    if sum(size) > 10_000 or max(size) > 20 * min(size):
        raise BrokenLimit("PHOTO_INVALID_DIMENSIONS")


def check_menu(commands: list[dict[str, str]]) -> None:
    if len(commands) > 100:
        raise BrokenLimit("BOT_COMMANDS_TOO_MUCH")
    for entry in commands:
        if not re.fullmatch(r"[a-z0-9_]{1,32}", entry.get("command", "")):
            raise BrokenLimit("BOT_COMMAND_INVALID")
        if not 1 <= len(entry.get("description", "")) <= 256:
            raise BrokenLimit("BOT_COMMAND_DESCRIPTION_INVALID")

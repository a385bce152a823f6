"""One row of the outbox as a call to Telegram."""

from typing import Any

from telegram import (
    Bot,
    InlineKeyboardButton,
    InlineKeyboardMarkup,
    LinkPreviewOptions,
    ReplyParameters,
)
from telegram.error import BadRequest

from bot.telegram import html
from db.tables.base import GENERAL_TOPIC
from db.tables.chat import Action, Outgoing

_UPLOAD_SECONDS = 120


async def deliver(bot: Bot, message: Outgoing) -> int:
    """Give the message's id. If Telegram refuses it, `message` is changed to the next best one."""
    while True:
        try:
            return await _call(bot, message)
        except BadRequest as error:
            if "not modified" in error.message.lower():  # a double tap
                return message.message_id or 0
            if not _mend(message, error.message.lower()):
                raise


async def _call(bot: Bot, message: Outgoing) -> int:
    if message.action == Action.DELETE and message.message_id:
        await bot.delete_message(message.chat_id, message.message_id)
        return message.message_id
    keys = [
        [InlineKeyboardButton(label, callback_data=data, url=url) for label, data, url in row]
        for row in message.buttons
    ]
    options: dict[str, Any] = {
        "chat_id": message.chat_id,
        "parse_mode": "HTML",
        "reply_markup": InlineKeyboardMarkup(keys) if keys else None,
    }
    if message.file is None:
        # A preview would make Telegram fetch whatever address a log or an answer holds.
        options |= {"link_preview_options": LinkPreviewOptions(is_disabled=True)}
    if message.action == Action.EDIT and message.message_id:
        await bot.edit_message_text(message.text, message_id=message.message_id, **options)
        return message.message_id
    if message.topic_id != GENERAL_TOPIC:
        options["message_thread_id"] = message.topic_id
    if message.reply_to:
        options["reply_parameters"] = ReplyParameters(
            message.reply_to, allow_sending_without_reply=True
        )
    if message.file is None:
        return (await bot.send_message(text=message.text, **options)).id
    options |= {"caption": message.text or None, "filename": message.file_name}
    options |= {"write_timeout": _UPLOAD_SECONDS, "read_timeout": _UPLOAD_SECONDS}
    if message.action == Action.PHOTO:
        return (await bot.send_photo(photo=message.file, **options)).id
    return (await bot.send_document(document=message.file, **options)).id


def _mend(message: Outgoing, fault: str) -> bool:
    """Change a refused message into the next best one. False if there is none."""
    topic_is_gone = message.topic_id != GENERAL_TOPIC and ("thread" in fault or "topic" in fault)
    if message.action in (Action.EDIT, Action.DELETE) and message.message_id:
        if message.action == Action.DELETE and "not found" in fault:
            return False
        message.message_id = None  # without it, the text goes out as a new message
    elif topic_is_gone and message.id:  # one that is not from the outbox has a caller to tell
        message.topic_id, message.reply_to = GENERAL_TOPIC, None
    elif "entities" in fault and "<" in message.text:
        message.text = str(html.lines(html.visible(message.text)))
    else:
        return False
    return True

"""People, chats and messages as the Bot API spells them."""

import io
import mimetypes
from collections.abc import Mapping

from PIL import Image

from bot.local.model import Button, Chat, Json, Message, Person

_ADMIN_RIGHTS = {
    "can_be_edited": False,
    "is_anonymous": False,
    "can_manage_chat": True,
    "can_delete_messages": True,
    "can_manage_video_chats": False,
    "can_restrict_members": False,
    "can_promote_members": False,
    "can_change_info": False,
    "can_invite_users": False,
    "can_post_stories": False,
    "can_edit_stories": False,
    "can_delete_stories": False,
}
_GIFTS = (
    "unlimited_gifts",
    "limited_gifts",
    "unique_gifts",
    "premium_subscription",
    "gifts_from_channels",
)


def _present(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def user(person: Person) -> Json:
    return _present(
        id=person.id, is_bot=person.is_bot, first_name=person.name, username=person.username
    )


def chat(room: Chat) -> Json:
    if room.private:
        return {"id": room.id, "type": room.type, "first_name": room.title}
    return _present(id=room.id, type=room.type, title=room.title, is_forum=room.forum or None)


def full_chat(room: Chat) -> Json:
    return chat(room) | {
        "accent_color_id": 0,
        "max_reaction_count": 11,
        "accepted_gift_types": dict.fromkeys(_GIFTS, False),
    }


def member(person: Person, status: str) -> Json:
    details: dict[str, Json] = {"administrator": _ADMIN_RIGHTS, "kicked": {"until_date": 0}}
    return {"status": status, "user": user(person)} | details.get(status, {})


def message(sent: Message, room: Chat, people: Mapping[int, Person]) -> Json:
    """A message with the one it replies to, which is never more than one level deep."""
    body = _alone(sent, room, people)
    parent = room.messages.get(sent.reply_to or 0)
    if sent.reply_to is None and sent.topic_id not in (None, sent.id):
        # In a topic, a message that replies to nothing seems to reply to the topic's creation.
        parent = room.topics[sent.topic_id or 0].created
    if parent:
        body.setdefault("reply_to_message", _alone(parent, room, people))
    return body


def _alone(sent: Message, room: Chat, people: Mapping[int, Person]) -> Json:
    body = _present(
        message_id=sent.id,
        date=int(sent.date.timestamp()),
        edit_date=int(sent.edited_at.timestamp()) if sent.edited_at else None,
        chat=chat(room),
        message_thread_id=sent.topic_id or _thread(sent, room),
        is_topic_message=True if sent.topic_id else None,
    )
    body["from"] = user(people[sent.sender_id])
    text, entities = ("text", "entities") if sent.file is None else ("caption", "caption_entities")
    if sent.text:
        body[text] = sent.text
    if sent.entities:
        body[entities] = sent.entities
    if sent.buttons:
        rows = [[_button(button) for button in row] for row in sent.buttons]
        body["reply_markup"] = {"inline_keyboard": rows}
    return body | _attachment(sent) | sent.extra


def _thread(sent: Message, room: Chat) -> int | None:
    """A supergroup gives a plain chain of replies a thread id too: that of its first message."""
    if room.type != "supergroup":
        return None
    root = sent.reply_to
    while root in room.messages and room.messages[root].reply_to:
        root = room.messages[root].reply_to
    return root


def _button(button: Button) -> Json:
    return _present(
        text=button.label, callback_data=button.data, url=button.url, style=button.style
    )


def file(sent: Message) -> Json:
    size = len(sent.file or b"")
    return {"file_id": sent.file_id, "file_unique_id": sent.file_id, "file_size": size}


def _attachment(sent: Message) -> Json:
    if sent.file is None:
        return {}
    if sent.is_photo:
        width, height = picture_size(sent.file) or (1, 1)
        return {"photo": [file(sent) | {"width": width, "height": height}]}
    kind, _ = mimetypes.guess_type(sent.file_name or "")
    return {"document": file(sent) | _present(file_name=sent.file_name, mime_type=kind)}


def picture_size(content: bytes) -> tuple[int, int] | None:
    """Width and height, or None for what Telegram would not take as a photo."""
    try:
        with Image.open(io.BytesIO(content), formats=["PNG", "JPEG", "GIF", "WEBP"]) as picture:
            return picture.size
    except (OSError, ValueError, Image.DecompressionBombError):
        return None

"""The place in which signals fire and are credited."""

from typing import NamedTuple, Protocol

NO_GROUP = 0  # the chat of what arrives before any group is set up
EVERY_TOPIC = 0  # for asking about a whole chat


class Topic(NamedTuple):
    chat_id: int
    topic_id: int  # 1 is General, or a group without topics


class InTopic(Protocol):
    chat_id: int
    topic_id: int


def topic_of(row: InTopic) -> Topic:
    return Topic(row.chat_id, row.topic_id)


def scope(topic: Topic | None) -> dict[str, int]:
    """The columns to filter by; with None, every chat."""
    if topic is None:
        return {}
    return {"chat_id": topic.chat_id} if topic.topic_id == EVERY_TOPIC else topic._asdict()

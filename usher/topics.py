"""The place in which signals fire and are credited."""

from typing import NamedTuple


class Topic(NamedTuple):
    chat_id: int
    topic_id: int  # 1 is General, or a group without topics

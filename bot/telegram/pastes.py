"""Putting together what a client sent in pieces: a long paste, or an album.

A client cuts a paste at the best break in the second half of a full message (a blank line, else
a line's end, else a space, else anywhere) and trims each part. Nothing marks the parts as one.
"""

from collections import OrderedDict
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise

from bot.telegram.incoming import Content, Incoming, MessagePart
from bot.telegram.route import is_command
from db.tables.chat import PasteEnd
from trial.cases.quality import OUTCOME_LABEL

FULL = 4096
_HALF = FULL // 2
_TRIMMED = 64  # white space that the client may have dropped at a cut
_BREAKS = ("\n\n", "\n", " ", "")  # the best first
_APART = timedelta(seconds=30)  # at most, between two parts that need no asking
_REMEMBERED = 1000  # messages


def may_be_cut(part: MessagePart) -> bool:
    return part.length >= _HALF - _TRIMMED


def end_of(incoming: Incoming) -> PasteEnd | None:
    """What tells the next part of a message, without its text. None if there can be none."""
    content, last = incoming.content, incoming.content.parts[-1]
    if incoming.edited or not (content.album or may_be_cut(last)):
        return None
    passed_over = last.text[-max(1, last.length - _HALF) :]
    return PasteEnd(
        user_id=incoming.user_id,
        **incoming.topic._asdict(),
        message_id=last.message_id,
        replied_id=incoming.replied.message_id if incoming.replied else None,
        at=last.at,
        length=last.length,
        best_break=next(each for each in _BREAKS if each in passed_over),
        album=content.album,
    )


def may_continue(end: PasteEnd, later: Incoming) -> bool:
    """Whether `later` can be the next part. Texts that fit one message were never one."""
    part = later.content.parts[0]
    if later.edited or later.topic_id != end.topic_id or part.message_id <= end.message_id:
        return False
    if end.album:
        return end.album == later.content.album
    return (
        part.length > max(0, FULL - _TRIMMED - end.length)
        and (later.replied is None or later.replied.message_id == end.replied_id)
        and not is_command(later)
    )


def came_at_once(end: PasteEnd, later: Incoming) -> bool:
    return later.content.at - end.at <= _APART


def as_next_part(end: PasteEnd, later: Incoming, earlier_text: str = "") -> Incoming:
    """`later`, with the white space that the client took out before it."""
    if end.album:
        return later
    later = later.as_plain_text()
    seam = _seam(end, earlier_text, later.content.parts[0].text)
    return replace(later, content=later.content.with_first_part(seam=seam))


def joined(earlier: Incoming, later: Incoming) -> Incoming | None:
    """None if they are two messages. Any file of an album may be the one with the command."""
    end = end_of(earlier)
    if not (end and may_continue(end, later) and came_at_once(end, later)):
        return None
    later = as_next_part(end, later, earlier.content.text)
    first, second = earlier.content, later.content
    content = replace(
        first,
        parts=first.parts + second.parts,
        files=first.files + second.files,
        unreadable=first.unreadable + second.unreadable,
        held_secret=first.held_secret or second.held_secret,
    )
    return replace(
        later if later.command and not earlier.command else earlier,
        content=content,
        replied=earlier.replied or later.replied,
        text_lost=earlier.text_lost or later.text_lost,
    )


def _seam(end: PasteEnd, earlier_text: str, text: str) -> str:
    """The white space that most likely stood between a part and the next one's `text`."""
    if OUTCOME_LABEL.match(text):  # a line of its own, sent or pasted after the log
        return "\n"
    if end.length == FULL or (not end.best_break and end.length > FULL - _TRIMMED):
        return ""
    # What would still have fitted. A break in it was passed over for a better one at the cut.
    left_behind = text[: max(0, FULL - end.length - _TRIMMED)]
    if end.best_break == "\n\n" or "\n" in left_behind:
        gap = "\n\n"
    elif end.best_break == "\n" or " " in left_behind:
        gap = "\n"
    else:
        return " "
    return gap + _indentation(earlier_text.split("\n"), text.split("\n"))


def _indentation(before: list[str], after: list[str]) -> str:
    """Of the first line after a cut, if the other lines like it all agree on one."""
    begin_alike, follow_alike = set(), set()
    for previous, line in (*pairwise(before), *pairwise(after)):
        indent = line[: len(line) - len(line.lstrip())]
        if _first_word(line) == _first_word(after[0]):
            begin_alike.add(indent)
        if line.strip() and _first_word(previous) == _first_word(before[-1]):
            follow_alike.add(indent)
    seen = begin_alike or follow_alike
    return seen.pop() if len(seen) == 1 else ""


def _first_word(line: str) -> str:
    return "".join(line.split(maxsplit=1)[:1])


class RecentPastes:
    """Gives the whole of a paste or album to someone who replies to one of its parts.

    It is not scrubbed, so it stays in memory.
    """

    def __init__(self) -> None:
        self._wholes: OrderedDict[tuple[int, int], Content] = OrderedDict()
        self._unfinished: dict[tuple[int, int], Incoming] = {}  # by chat and sender

    def note(self, incoming: Incoming) -> Incoming:
        """Remember a message, and fill in what earlier ones know about it."""
        chat_id, sender = incoming.chat_id, (incoming.chat_id, incoming.user_id)
        if incoming.edited:
            self._add(chat_id, self._whole(chat_id, incoming.content))
            return incoming
        earlier = self._unfinished.pop(sender, None)
        whole = (earlier and joined(earlier, incoming)) or incoming
        if end_of(whole):
            self._unfinished[sender] = whole
        self._add(chat_id, whole.content)
        if earlier and whole.command and not earlier.command and not incoming.private:
            incoming = whole  # an album's first files were none of our business until now
        if (one := incoming.replied) is None:
            return incoming
        replied = self._whole(chat_id, one)
        if incoming.query_id:  # an offer replies to the first part that has not been used
            unused = (part for part in replied.parts if part.message_id >= one.message_id)
            replied = replace(replied, parts=tuple(unused))
        return replace(incoming, replied=replied)

    def _add(self, chat_id: int, content: Content) -> None:
        if len(content.parts) > 1:
            self._wholes.update({(chat_id, part.message_id): content for part in content.parts})
        while len(self._wholes) > _REMEMBERED:
            self._wholes.popitem(last=False)

    def _whole(self, chat_id: int, one: Content) -> Content:
        """With `one` as it stands now, which may have been edited."""
        content = self._wholes.get((chat_id, one.message_id))
        if content is None or one.is_quote:
            return one
        parts = (
            replace(one.parts[0], seam=part.seam) if part.message_id == one.message_id else part
            for part in content.parts
        )
        return replace(content, parts=tuple(parts))

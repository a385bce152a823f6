"""The one way to receive what a person meant to send. Whatever cannot be used is named.

A handler calls these before it touches `turn.session`: scrubbing is slow, and a download starts
the handler again.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from bot.telegram import html, outbox, pastes
from bot.telegram.incoming import AttachedFile, Content
from bot.telegram.route import declared, name_in
from bot.telegram.turn import Turn
from db.tables.chat import Handled
from trial import words
from trial.cases import store
from trial.errors import Refused
from trial.files import MAX_CASE_BYTES, Source
from trial.secrets import Piece, Scrubber, count_secrets
from trial.text import clean, decode

_ONE_PART = (
    "⚠️ The message you replied to {} one part of a longer paste, and I have only that part. "
    "Send the whole as a file if the rest matters."
)
_SECRET = (
    "🔐 That held a secret, which I did not store. I will delete the message, with all its files, "
    "but Telegram has seen it, so rotate it. `blindtrial cases import` keeps logs out of Telegram."
)
JOINED = (
    "Telegram split that paste, and I joined its parts. White space at the joins may differ; a "
    "file would be exact."
)


@dataclass(frozen=True)
class Raw:
    """One message, paste or album, before it is scrubbed."""

    content: Content
    pieces: list[Piece]  # its text
    attached: str  # the text of its files

    @property
    def all_pieces(self) -> list[Piece]:
        return [*self.pieces, Piece(self.attached)]

    @property
    def was_split(self) -> bool:
        return any(part.seam is not None for part in self.content.parts)


def receive(
    turn: Turn, *, after_words: int = 0, quoted: bool = True, scrubber: Scrubber | None = None
) -> str:
    """The scrubbed text of the message replied to, of the person's own, and of their files.

    `after_words` leaves out a command's own arguments, and `quoted` the message replied to.
    """
    sources = collect(turn, after_words=after_words, quoted=quoted)
    scrubber = scrubber or turn.services.scrubber
    typed = [scrubber.join("", source.pieces) for source in sources]
    texts = [*(each.text for each in typed), *(clean(source.attached) for source in sources)]
    # Once more as one, since a secret that a file shows may stand bare in the question.
    scrubbed = scrubber.scrub_together(*texts)
    for number, source in enumerate(sources):
        its = slice(number, None, len(sources))
        if typed[number].held_secret or count_secrets(*scrubbed[its]) > count_secrets(*texts[its]):
            take_down(turn, source.content)
    if any(source.was_split for source in sources):
        turn.say(JOINED)
    trimmed = [text.lstrip("\n").rstrip() for text in scrubbed]  # indentation stays
    attached = "\n".join(filter(None, trimmed[len(sources) :]))
    return "\n\n".join(filter(None, (*trimmed[: len(sources)], attached)))


def collect(turn: Turn, *, after_words: int = 0, quoted: bool = True) -> list[Raw]:
    """The message replied to, if it counts, and then the person's own. For those who scrub it."""
    own, replied = turn.incoming.content, _quoted(turn) if quoted else None
    contents = [replied, own] if replied else [own]
    turn.used_attachments = True
    if sum(_size(each.files) for each in contents) > 2 * MAX_CASE_BYTES:  # UTF-16 takes twice
        raise Refused(store.TOO_LONG)
    sources = [Raw(each, each.pieces, _read(turn, each.files)) for each in contents]
    if typed := sources[-1].pieces:
        typed[0] = typed[0]._replace(text=after(after_words, typed[0].text))
    texts = [piece.text for source in sources for piece in source.all_pieces]
    store.check_size(*texts)
    if unreadable := [kind for content in contents for kind in content.unreadable]:
        if not any(text.strip() for text in texts):
            raise Refused(cannot_read(unreadable))
        turn.say(f"⚠️ {cannot_read(unreadable)}")
    if replied and not turn.replied_to_bot:
        _warn_of_missing_parts(turn, replied)
    _warn_if_rest_is_hidden(turn)
    for content in contents:
        if content.held_secret:
            take_down(turn, content)
    return sources


def take_down(turn: Turn, content: Content | None = None) -> None:
    """Delete every part of a message that holds a secret, and say what to do about it."""
    if not turn.found_secret:
        turn.say(html.prose(_SECRET), subject=f"secret:{turn.user_id}")
    turn.found_secret = True
    for part in (content or turn.incoming.content).parts:
        if part.message_id:  # one that is quoted from another chat has none
            turn.delete(part.message_id)


def take_down_if_secret(turn: Turn, whole_files_of: Content | None = None) -> None:
    """For a message that is not going to be stored, with its files.

    Files past the limit are not fetched, so that their refusal comes at once. Those of
    `whole_files_of`, which is the message or the one replied to, are read whatever their size.
    """
    for content in {turn.incoming.content, whole_files_of or turn.incoming.content}:
        pieces = content.pieces
        if content is whole_files_of or _size(content.files) <= MAX_CASE_BYTES:
            for file in content.files:
                with suppress(Refused):  # what cannot be fetched or read cannot be looked through
                    pieces.append(Piece(Source(file.name, turn.bot.download(file)).all_text()))
        if content.held_secret or turn.services.scrubber.join("", pieces).held_secret:
            take_down(turn, content)


def cannot_read(kinds: list[str]) -> str:
    named = (f"the {kind}" if n == 1 else f"{n} {kind}s" for kind, n in Counter(kinds).items())
    them = "it" if len(kinds) == 1 else "them"
    return (
        f"I cannot read {words.listing(named)}, and left {them} out. "
        "Please send the text, pasted or as a file."
    )


def after(word_count: int, text: str) -> str:
    """A text without its first words."""
    return re.sub(rf"\A(?:\s*\S+){{0,{word_count}}}[ \t]*", "", text) if word_count else text


def prompt_replied_to(turn: Turn) -> str | None:
    """The `on_reply` of the bot's message that the person replies to."""
    replied = turn.incoming.replied
    if replied is None or replied.sender_id != turn.bot.id:
        return None
    return outbox.on_reply_to(turn.reader, turn.here.chat_id, replied.message_id)


def lacks_parts(turn: Turn, replied: Content) -> bool:
    """The other parts are known only to a bot that saw them, and has not been restarted since."""
    seen = turn.reader.get(Handled, turn.incoming.key_of(replied.parts[0]))
    return seen is not None and seen.part_count > len(replied.parts)


def _quoted(turn: Turn) -> Content | None:
    """A reply to one of the bot's own questions is an answer, and quotes nothing."""
    prompt = prompt_replied_to(turn)
    route = declared().replies.get(name_in(prompt or ""))
    return turn.incoming.replied if prompt is None or (route and route.quotable) else None


def _size(files: Iterable[AttachedFile]) -> int:
    return sum(file.size or 0 for file in files)


def _read(turn: Turn, files: Sequence[AttachedFile]) -> str:
    texts = []
    for name, data in [(file.name, turn.bot.download(file)) for file in files]:
        try:
            texts.append(decode(data).rstrip("\r\n"))
        except Refused as refusal:
            raise Refused(f"Nothing was used, because of {name}. {refusal}") from None
    return "\n".join(texts)


def _warn_if_rest_is_hidden(turn: Turn) -> None:
    """In privacy mode Telegram hands over only the message that has the command."""
    incoming = turn.incoming
    stands_alone = len(incoming.content.parts) == 1 and not (incoming.private or incoming.is_rest)
    if stands_alone and pastes.end_of(incoming) and turn.bot.sees_all(incoming.chat_id) is False:
        turn.say(
            "⚠️ If that was the first of several messages, I have only that one: Telegram hides "
            "the others until I am an admin of this group. One file would arrive whole."
        )


def _warn_of_missing_parts(turn: Turn, replied: Content) -> None:
    if replied.is_quote or len(replied.parts) > 1:
        return
    [part] = replied.parts
    if replied.album:
        turn.say("⚠️ The file you replied to is one of several, and I have only that one.")
    elif lacks_parts(turn, replied):
        turn.say(_ONE_PART.format("is"))
    elif pastes.may_be_cut(part) and not turn.reader.get(Handled, turn.incoming.key_of(part)):
        turn.say(_ONE_PART.format("may be"))

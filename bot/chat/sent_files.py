"""Files of cases or answers that were sent to the bot."""

from contextlib import suppress
from pathlib import PurePath

from bot.chat import intake
from bot.telegram.turn import Turn
from trial import words
from trial.answers.reading import all_text
from trial.cases.pieces import count_secrets
from trial.errors import Refused
from trial.files import MAX_CASE_BYTES, Source
from trial.text import clean


def sources(turn: Turn) -> list[Source]:
    """Those of the message or album, or else of the one replied to."""
    return [Source(file.name, turn.bot.download(file)) for file in intake.with_files(turn).files]


def shown_name(turn: Turn, name: str) -> str:
    """Without its suffix the scrubber reads it as text, and not as the path of a secret."""
    path = PurePath(name)
    return words.shorten(turn.services.scrubber.scrub(path.stem), 60) + path.suffix[:10]


def take_down_if_secret(turn: Turn) -> None:
    """The whole file counts, since its ignored columns and refused rows are in the chat too."""
    content, scrub = intake.with_files(turn), turn.services.scrubber.scrub
    intake.take_down_if_secret(turn)
    is_small = sum(file.size or 0 for file in content.files) <= MAX_CASE_BYTES
    if content is turn.incoming.content and (is_small or turn.found_secret):
        return  # `intake` has looked through these, or taken them down with their caption
    for file in content.files:
        with suppress(Refused):  # what cannot be fetched or read cannot be looked through
            text = clean(all_text(Source(file.name, turn.bot.download(file))))
            if count_secrets(scrub(text)) > count_secrets(text):
                intake.take_down(turn, content)
                return

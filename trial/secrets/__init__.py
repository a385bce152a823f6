"""Takes secrets out of debugging text and leaves the evidence in.

`scrubber` is the way in. It reads a text through a `view` and asks each finder for `spans`:
`shapes`, `fields`, `positions` and `nearby`. They judge by `names` and `values`, with the lists in
rules.toml. `spellings`, `seams` and `memory` follow a secret that was found once to its other
places, across two messages and into every later text. `redaction` takes it out of `stored` rows.
"""

from trial.secrets.scrubber import Scrubber, preload
from trial.secrets.seams import Piece
from trial.secrets.spans import PLACEHOLDER, count_secrets, removed
from trial.secrets.spellings import hidden_in

__all__ = [
    "PLACEHOLDER",
    "Piece",
    "Scrubber",
    "count_secrets",
    "hidden_in",
    "preload",
    "removed",
]

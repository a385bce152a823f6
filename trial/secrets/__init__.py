"""Takes secrets out of debugging text and leaves the evidence in.

`scrubber` is the way in. It reads a text through a `view` and asks each finder for `spans`:
`private_keys`, `shapes`, `fields` (with `sentences`), `positions` and `nearby`. They judge by
`names` and `values`, with the lists in rules.toml. `repeats`, `seams` and `memory` follow a secret
that was found once to its other places, across two messages and into every later text. `sweep`
takes it out of the `stored` rows, and `redaction` does so for one that a person points out, in all
its `spellings`.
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

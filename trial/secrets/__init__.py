"""Takes secrets out of debugging text and leaves the evidence in.

`scrubber` is the way in. It reads a text through a `view` and asks each finder for spans:
`private_keys`, `vendors`, `fields` (with `tables` and `sentences`), `commands`, `positions` and
`emails`. The finders judge by `names` and `values`. `repeats`, `seams` and `memory` follow a
secret that was found once to its other places, across two messages and into later texts.
"""

from trial.secrets.placeholders import PLACEHOLDER, removed
from trial.secrets.scrubber import Scrubbed, Scrubber, preload

__all__ = ["PLACEHOLDER", "Scrubbed", "Scrubber", "preload", "removed"]

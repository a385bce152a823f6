"""Takes secrets out of debugging text and leaves the evidence in."""

from trial.scrub.placeholders import PLACEHOLDER, removed
from trial.scrub.scrubber import Scrubbed, Scrubber, preload

__all__ = ["PLACEHOLDER", "Scrubbed", "Scrubber", "preload", "removed"]

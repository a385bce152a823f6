"""The one marker for tests that need a real seal."""

import os

import pytest

from trial.workspace import seal

_OBSTACLE = seal.obstacle()

# In CI the test runs all the same, and so fails with the remedy.
needs_seal = pytest.mark.skipif(
    _OBSTACLE is not None and os.environ.get("CI") != "true", reason=f"No seal here. {_OBSTACLE}"
)

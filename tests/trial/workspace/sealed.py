"""The one marker for tests that need a real seal."""

import pytest

from trial.workspace import seal

_OBSTACLE = seal.obstacle()

needs_seal = pytest.mark.skipif(_OBSTACLE is not None, reason=f"No seal here. {_OBSTACLE}")

"""An usher on the real database, and short ways to look at what it did."""

import pytest

from usher.settings import UsherSettings
from usher.usher import Usher


@pytest.fixture
def make_usher(database, scrubber, clock):
    return lambda **settings: Usher(database, scrubber, clock, UsherSettings(**settings))


@pytest.fixture
def usher(make_usher):
    return make_usher()

"""How long a signal can be credited. Both ends count."""

from datetime import timedelta

USE_WINDOW = timedelta(hours=6)
MISS_WINDOW = timedelta(hours=24)

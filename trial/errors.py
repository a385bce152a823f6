"""The one error that people are meant to read."""


class Refused(Exception):
    """A request that cannot be met. The message is plain text: the cause, then the next step."""

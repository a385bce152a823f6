"""Why a database cannot be used."""


class StorageError(Exception):
    """The message names the cause and the next step."""

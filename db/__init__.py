"""The engine, the tables and their migrations."""


class StorageError(Exception):
    """Why a database cannot be used. The message names the cause and the next step."""

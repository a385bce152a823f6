"""The usher's tables."""

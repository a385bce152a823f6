"""The steps of migration 0003."""

"""Answers that people bring, for a tool that has no API.

`waiting` finds the runs that need one, and `storing` ends them. `dealing` shares them out among
members, and `importing` gives them the answers of a file.
"""

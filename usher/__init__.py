"""Signals, their credit, and their precision."""

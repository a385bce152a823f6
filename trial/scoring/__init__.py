"""Blind scoring: who gets which card, what it shows, and how marks settle."""

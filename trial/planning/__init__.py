"""From an owner's choices, over a proposal, to the lock."""

"""What the bot says unasked. What is due is read from the database, so it is said once."""

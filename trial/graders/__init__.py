"""What grades an answer without people: a repository's check, and an assistant."""

"""What marks an answer, and what it sees: a repository's check, an assistant, the blind."""

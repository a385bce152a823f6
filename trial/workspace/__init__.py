"""Running other programs, for command-line tools and for a repository's tests alike."""

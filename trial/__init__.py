"""Cases, scrubbing, plans, tools, runs, scoring and results."""

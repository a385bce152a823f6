"""One module for each thing that people do. A handler parses, calls a rule and replies."""

"""What docs/ says that the server does, with no thought for speed, for well-formed requests only.
tests/simulation compares the server with it. Change it from the docs, not from src/domain, so that
the two stay independent. Where the docs are silent, it follows what the server was seen to do."""

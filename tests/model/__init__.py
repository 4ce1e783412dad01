"""What docs/ says that the server does, written without sight of src/domain and with no thought
for speed. It takes well-formed requests only. tests/simulation compares the server with it."""

"""Reading a git repository, and committing to it."""

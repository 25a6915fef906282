"""What the user has installed. It is found by reading files: none of it is imported or run."""

"""The user's SQLite database, which can be read and never changed."""

"""Finds the changes that may end a failure of the user's tests."""

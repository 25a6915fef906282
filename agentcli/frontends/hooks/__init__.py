"""Checks the edits and the install commands of other agents, from their hooks."""

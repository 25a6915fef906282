"""Finds functions in Python files, and replaces them with those that a model wrote."""

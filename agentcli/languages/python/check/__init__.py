"""Checks the names and calls in Python code against the libraries' own files."""

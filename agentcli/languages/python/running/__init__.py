"""Runs Python code in the sandbox, and reads its tracebacks."""

"""Turns reStructuredText, Markdown and docstrings into plain prose and code."""

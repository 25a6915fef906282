"""Runs code on a copy of the project, isolated from the rest of the system."""

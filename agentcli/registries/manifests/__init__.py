"""Reads the files in which projects list their dependencies."""

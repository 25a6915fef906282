"""Reads the documentation of npm packages."""

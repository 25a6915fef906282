"""Builds the lower layers from the settings, for the commands and the Python API."""

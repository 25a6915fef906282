"""Serves the Agent Client Protocol, by which an editor holds conversations."""

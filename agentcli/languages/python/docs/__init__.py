"""Looks up Python documentation by a name or by a plain question."""

"""Chooses the index to ask about a name, from our settings and those of pip, uv, Poetry and npm."""

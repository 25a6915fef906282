"""Which index answers for a name, by our settings and those of pip, uv, Poetry and npm."""

"""Finding documentation by a partial name or a plain question."""

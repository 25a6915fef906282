"""Settings: their shape, and where each value comes from."""

"""Examples that are cut to stand alone, and proved by running them."""

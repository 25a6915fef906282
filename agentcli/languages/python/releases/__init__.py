"""Other versions of a package, read from their wheels or their source."""

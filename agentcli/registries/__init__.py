"""Package registries, and verdicts on the names that people and models write."""

"""Shows results on standard output, and everything else on standard error."""

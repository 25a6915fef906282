"""Gets failing tests to pass: it tries each repair that has evidence, and keeps what works."""

"""Rust: documentation, and a check of the packages that code imports."""

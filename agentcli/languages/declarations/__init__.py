"""Shared by TypeScript and Rust: docs read from declarations, and a check of imports."""

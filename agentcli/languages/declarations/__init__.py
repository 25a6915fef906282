"""What TypeScript and Rust share: docs from declarations, and a check of imports alone."""

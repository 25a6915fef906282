"""What TypeScript and Rust have in common."""

"""TypeScript's part of the book of examples."""

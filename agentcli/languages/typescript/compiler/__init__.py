"""Fetches TypeScript's own compiler, and asks it about code."""

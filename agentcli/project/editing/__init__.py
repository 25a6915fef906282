"""Changes the user's files: first as drafts, and on disk only after approval."""

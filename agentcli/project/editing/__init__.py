"""Changing the user's files: drafts first, and the disk only after approval."""

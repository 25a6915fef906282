"""The user's project: its files, its environments, drafts of edits, and the sandbox."""

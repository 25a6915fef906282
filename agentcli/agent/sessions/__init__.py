"""Conversations, and how they are kept on disk."""

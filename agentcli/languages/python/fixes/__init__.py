"""Decides which fix a wrong name gets and how safe it is, and makes the edits."""

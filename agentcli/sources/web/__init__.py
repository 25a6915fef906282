"""Web search and pages, within the user's domain filters."""

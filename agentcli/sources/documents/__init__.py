"""The user's own documents: reading, indexing and searching them."""

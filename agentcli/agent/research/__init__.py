"""A researcher gathers notes with the tools, and a writer makes a cited report of them."""

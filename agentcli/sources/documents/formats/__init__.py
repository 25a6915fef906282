"""Each kind of document, read into paragraphs under their headings."""

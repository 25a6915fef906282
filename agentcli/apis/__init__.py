"""Documentation entries, their search index, and the releases of a package, in any language."""

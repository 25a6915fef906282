"""Lists, searches and reads the files that a model is allowed to see."""

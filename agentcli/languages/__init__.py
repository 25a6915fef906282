"""What is particular to each programming language, behind the `LanguageName` protocol."""

"""The project's own code: what each file defines, and what bears on a question."""

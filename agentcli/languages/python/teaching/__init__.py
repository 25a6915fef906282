"""Teaching a model a library: which APIs a task needs, and how they are called."""

"""The commands, one per file. They import what they need only when run, to start quickly."""

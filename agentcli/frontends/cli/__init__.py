"""The commands, a file each. They import what they need only when run, to start quickly."""

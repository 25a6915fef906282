"""What new versions break in a project, mending it, and proving that with its tests."""

"""The guides, examples, tests and changelog that a release ships."""

"""Finds what code gets wrong about its libraries, in any language. It never runs the code."""

"""Follows a shell script to the commands that it would run. Nothing here runs one."""

"""Finds the versions that a project asks for, and moves them everywhere or nowhere."""

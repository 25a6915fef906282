"""Checks how JavaScript and TypeScript use their libraries."""

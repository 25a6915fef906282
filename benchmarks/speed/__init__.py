"""Whole processes side by side: start-up, streaming, the prompt's size, and growth."""

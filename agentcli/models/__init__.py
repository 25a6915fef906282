"""Talking to a model (`providers`), and getting Ollama and a model (`setup`)."""

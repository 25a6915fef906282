"""Getting a model to talk to: find, start or install Ollama, and pick or fetch a model."""

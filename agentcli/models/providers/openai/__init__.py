"""OpenAI's chat completions, which most model servers speak."""

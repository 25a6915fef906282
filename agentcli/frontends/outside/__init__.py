"""Commands that the model runs on the real project, with the user's permission."""

"""The tools that the model may call: a small file for each, listed in `toolbox.TOOLS`."""

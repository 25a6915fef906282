"""What the model may call: a thin file for each tool, listed in `toolbox.TOOLS`."""

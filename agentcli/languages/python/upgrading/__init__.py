"""What `agent upgrade` needs to know of Python."""

"""The entry points: the command line, the REPL, the Python API and the MCP server."""

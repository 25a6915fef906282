"""Reads which packages the command line of an installer asks for. It must load quickly."""

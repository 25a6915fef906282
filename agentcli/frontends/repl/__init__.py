"""The REPL: the interactive conversation that `agent chat` starts."""

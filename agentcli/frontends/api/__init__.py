"""What `agentcli` exports. This package itself is private."""

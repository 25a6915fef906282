from agentcli.frontends.cli.main import run

run()

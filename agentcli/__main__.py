from agentcli.frontends.cli.process import run

run()

"""The `query_database` tool: runs one SELECT on the user's SQLite database."""

from agentcli.agent.tools.base import Context, Result, Tool, switched_off
from agentcli.base.messages import Example, Parameter, Reading, Source, ToolSpec
from agentcli.base.text import one_line


def _run(context: Context, sql: str) -> Result:
    if context.database is None:
        raise switched_off("The database")
    rows = context.database.query(sql)
    return Result(rows, (Reading(Source(one_line(sql), context.database.name), f"{sql}\n{rows}"),))


TOOL = Tool(
    ToolSpec(
        "query_database",
        "Run one SQLite SELECT on the database.",
        (Parameter("sql"),),
        Example(
            "Tables of zoo.db:\n```\npet(name TEXT, age INT)\n```\n\nWhich pet is oldest?",
            {"sql": "SELECT name FROM pet ORDER BY age DESC LIMIT 1"},
            "name\nRex",
            "It is Rex.",
        ),
    ),
    _run,
    lambda context: context.database is not None,
)

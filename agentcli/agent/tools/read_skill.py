"""The `read_skill` tool: reads one of the user's skills, or a file that comes with it."""

from agentcli.agent.saved_prompts import skills_in
from agentcli.agent.tools.base import Context, Result, Tool
from agentcli.base.errors import UsageError
from agentcli.base.messages import Parameter, ToolSpec
from agentcli.project.files.access import ProjectFiles


def _run(context: Context, name: str, file: str = "") -> Result:
    skills = skills_in(context.project.files)
    if not (skill := skills.get(name.lower())):
        raise UsageError(f"There is no skill {name}.", f"The skills: {', '.join(skills)}.")
    if not file:
        return Result(skill.text)
    is_in_project = skill.folder.is_relative_to(context.project.root)
    files = context.project.files if is_in_project else ProjectFiles(skill.folder)
    return Result(files.read(files.resolve(str(skill.folder / file))))


TOOL = Tool(
    ToolSpec(
        "read_skill",
        "Read a skill before you do what it is for.",
        (Parameter("name"), Parameter("file", "One that the skill names", required=False)),
    ),
    _run,
    lambda context: bool(skills_in(context.project.files)),
    is_advanced=True,
)

"""Tells a capable model about the project. It seldom changes, so the server reads it only once."""

import re
from collections.abc import Iterator
from itertools import islice

from agentcli.agent.saved_prompts import skills_in
from agentcli.agent.tools.base import Context
from agentcli.base.paths import PROJECT_SETTINGS, holds_home
from agentcli.base.text import listed, printable
from agentcli.project.files.access import ProjectFiles

MAX_WALKED, MAX_NAMES, MAX_SKILLS = 3000, 60, 30
_TEST_COMMANDS = (  # a file, what it must hold, and the command
    ("package.json", r'"test"\s*:(?!\s*"echo)', "npm test"),
    ("Cargo.toml", r"\[(?:package|workspace)\]", "cargo test"),
    ("pyproject.toml", "pytest", "pytest"),
    ("pytest.ini", "pytest", "pytest"),
    ("setup.cfg", "pytest", "pytest"),
    ("tox.ini", "pytest", "pytest"),
    ("manage.py", "django", "python manage.py test"),
    ("Makefile", "(?m)^test:", "make test"),
)
_DRAFTS = (
    "Make changes with your tools, and finish the whole task. They are drafts, which I review when "
    "you have answered."
)


def project_summary(context: Context) -> str:
    """A small model gets none, since it reads slowly and is easily led astray."""
    return "" if context.is_model_small else printable("\n".join(_lines(context)))


def _lines(context: Context) -> Iterator[str]:
    files, root = context.project.files, context.project.root
    is_project = (root / ".git").exists() or (root / PROJECT_SETTINGS).exists()
    if (is_project or context.may_edit) and not holds_home(root) and (layout := _layout(files)):
        language = context.languages.main.names[0]
        yield f"The project {root.name} is in {language}, and has: {layout}"
    if files.folder != root:
        yield f"I work in its folder {files.name_of(files.folder)}."
    if context.test_command:
        yield f"Its tests are run on your edits: {context.test_command}"
    elif command := _usual_test_command(files):
        yield f"Its tests seem to run with: {command}"
    if context.may_edit:
        yield _DRAFTS
    for name, skill in islice(skills_in(files).items(), MAX_SKILLS):
        yield f"The skill {name}: {skill.description}"


def _layout(files: ProjectFiles) -> str:
    """Return the top of the project, and the folders one level down."""
    from agentcli.project.files.walk import walk

    names = set()
    for path in islice(walk(files.root), MAX_WALKED):
        *folders, name = path.relative_to(files.root).parts
        if folders or files.allows(path):
            names.add("/".join([*folders[:2], ""]) if folders else name)
    shown = (name for name in names if not name.startswith("."))
    return listed(sorted(shown, key=lambda name: (name.count("/"), name)), MAX_NAMES)


def _usual_test_command(files: ProjectFiles) -> str:
    for name, sign, command in _TEST_COMMANDS:
        if re.search(sign, files.text_or_empty(str(files.root / name))):
            return command
    return ""

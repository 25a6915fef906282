"""The names of a library that a task's reference uses. The search's own index is not asked."""

import re
from datetime import datetime
from functools import cache
from importlib.metadata import distributions

from benchmarks.answers.installs import environment_for

_BUILT_IN = {
    "python": {name for kind in (str, list, dict, set, datetime) for name in dir(kind)},
    "typescript": set(
        """
        add at concat entries every filter find flat flatMap forEach from get has includes indexOf
        join keys length map push reduce replace set size slice some sort split toString trim values
        """.split()
    ),
}


def needed_names(task):
    """Return the names that it imports or has after a dot, and that the library defines."""
    lines = task.reference.split("\n")
    imports = " ".join(line for line in lines if re.match(r"(?:from \S+ )?import ", line))
    imported = re.findall(r"[\w$]+", " ".join(re.findall(r"from \S+ import ([\w, ]+)|$", imports)))
    imported += re.findall(r"[\w$]+", " ".join(re.findall(r"\{(.*?)\}", imports)))
    code = "\n".join(line for line in lines if line not in imports)
    members = set(re.findall(r"\.([A-Za-z]\w*)", code)) - _BUILT_IN[task.language]
    return {*imported, *members} & _defined(environment_for(task), task.language, task.library)


@cache
def _defined(environment, language, library):
    if language == "python":
        sites = list(map(str, environment.glob("lib/*/site-packages")))
        files = (
            file.locate() for file in next(iter(distributions(name=library, path=sites))).files
        )
        files = [file for file in files if file.suffix in (".py", ".pyi")]
        definition = r"(?m)(?:\bdef|\bclass) (\w+)|^ {0,4}(\w+)(?::.*)? = "
    else:
        folders = [environment / "node_modules" / scope / library for scope in ("", "@types")]
        files = [file for folder in folders for file in folder.rglob("*.d.*ts")]
        definition = r"(?m)(?:function|class|const) (\w+)|^\s*(?:static |get |readonly )*(\w+)[(<:]"
    texts = (file.read_text(encoding="utf-8", errors="replace") for file in files)
    return {"".join(groups) for text in texts for groups in re.findall(definition, text)}

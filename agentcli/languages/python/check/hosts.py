"""The names that a file gets from the program that runs it, where that is not plain Python."""

import re
from fnmatch import fnmatch
from typing import NamedTuple

from agentcli.check.documents import Document


class _Host(NamedTuple):
    names: str
    sign: str = ""  # a pattern for the text of a file that it runs
    files: str = "*"


_CELLS = r"^# ?%%|^# In\[|^# <codecell>"  # of a notebook that is saved as a script
_HOSTS = (
    _Host("get_ipython"),
    _Host("display In Out", rf"get_ipython|ipython_extension|{_CELLS}"),
    _Host(
        "dbutils spark sc sqlContext display displayHTML",
        r"\bdbutils\.|^# COMMAND ---|^# Databricks",
    ),
    _Host("c get_config load_subconfig", r"\bget_config\(\)|^c\.[A-Z]", "*config*.py"),
    _Host("tags", files="conf.py"),
    _Host("snakemake", r"\bsnakemake\.(?:input|output|params|config|log)\b"),
    _Host("profile", r"^[ \t]*@profile\b"),
)
_IN_ANY_SESSION = frozenset({"display", "In", "Out", "reveal_type"})


def names_from_host(document: Document, code: str) -> set[str]:
    """Return the names of each host of which the document shows a sign."""
    file = document.path.name if document.path else ""
    names = set() if document.format == "source" else set(_IN_ANY_SESSION)
    for host in _HOSTS:
        if fnmatch(file, host.files) and re.search(host.sign, code, re.MULTILINE):
            names.update(host.names.split())
    return names

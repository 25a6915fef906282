"""Reads a YAML file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agentcli.base.errors import UsageError
from agentcli.base.text import one_line, read_text
from agentcli.registries.manifests.shapes import as_shape

MAX_NESTING = 100


def yaml_documents(path: Path) -> Iterator[dict[str, Any]]:
    import yaml

    text, depth = read_text(path), 0
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # Every value stays a string.
    try:
        for event in yaml.parse(text, loader):  # Deep nesting would crash the loader.
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_NESTING:
                raise UsageError(f"{path} is nested over {MAX_NESTING} levels deep.", "Correct it.")
        documents = [each for each in yaml.load_all(text, loader) if each]
    except yaml.YAMLError as error:
        cause = f"{path} is not valid YAML: {one_line(str(error))}."
        raise UsageError(cause, "Correct it.") from None
    return (as_shape(document, dict[str, Any], path) for document in documents)

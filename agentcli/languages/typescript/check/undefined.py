"""Finds the imports that an answer forgot. Other undefined names may be a fragment's."""

import re
from collections.abc import Iterator

from agentcli.check.findings import Finding
from agentcli.check.fix import AddImport, Fix
from agentcli.check.references import Reference
from agentcli.check.spans import TextEdit
from agentcli.languages.typescript.check.unit import Unit
from agentcli.languages.typescript.libraries import NodeLibraries
from agentcli.languages.typescript.packages import typings_name

NOT_DEFINED = (2304, 2552, 2686)


def forgotten_imports(unit: Unit, libraries: NodeLibraries, question: str) -> Iterator[Reference]:
    """Look among the packages that the script imports, and those that the question names."""
    script = unit.script
    errors = [error for error in reversed(unit.errors) if error.code in NOT_DEFINED]
    undefined = {script.text[error.pos : error.end]: error for error in errors}
    packages = [*unit.imported, *libraries.named_in(question)] if undefined else []
    if not (names := list(dict.fromkeys(package.name for package in packages))):
        return
    program, modules = libraries.modules(names, unit.overlay)
    exports = {name: program.members_of(it) for name, it in zip(names, modules, strict=True) if it}
    # Typings that are kept apart from their package nearly always describe CommonJS.
    with_default = {
        name for name in exports if "default" in exports[name] or unit.package(typings_name(name))
    }
    top = len(script.text) - len(script.text.lstrip())
    is_commonjs = "require(" in script.text
    for word, error in undefined.items():
        own = [(name, f"{{ {word} }}") for name, members in exports.items() if word in members]
        whole = [
            (name, word if name in with_default else f"* as {word}")
            for name in exports
            if re.sub(r"\W", "", name) == word.lower()
        ]
        for module, taken in (own or whole)[:1]:
            line = f'import {taken} from "{module}";'
            line = (
                f'const {taken.removeprefix("* as ")} = require("{module}");'
                if is_commonjs
                else line
            )
            edits = (TextEdit(script.span(top, top), f"{line}\n"),)
            fix = Fix(word, line, "safe", f"Add `{line}`.", AddImport(edits))
            span, message = script.span(error.pos, error.end), f"{word} is not imported."
            path = script.document.name
            yield Reference.of(
                Finding(path, span, word, "undefined-name", "error", message, (), fix)
            )

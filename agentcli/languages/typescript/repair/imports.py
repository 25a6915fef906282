"""Rewrites the imports that no longer fit what their module exports."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from agentcli.check.spans import TextEdit
from agentcli.languages import likeness
from agentcli.languages.repairs import Basis, Case, Repair
from agentcli.languages.typescript.packages import NodePackage
from agentcli.languages.typescript.repair import code
from agentcli.languages.typescript.repair.callbacks import adapted, only_promises
from agentcli.languages.typescript.repair.calls import Call, call_of, variable_for
from agentcli.languages.typescript.repair.exports import Exports, Packages, Shape
from agentcli.languages.typescript.repair.signatures import DEFAULT
from agentcli.languages.typescript.script import Import, Script

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_CHOICES = 3
MAX_MODULES = 15  # that are asked for one failure
_WHOLE = "*"
_Choice = tuple[str, str, Basis]  # a summary, its evidence and its basis


def import_repairs(case: Case, packages: Packages) -> Iterator[Repair]:
    """The imports that the failure mentions come first."""
    words = set(re.findall(r"[\w$@/.-]+|[\w$]+", text := code.failing_text(case)))
    words |= set(re.findall(r"[\w$]+", text))
    by_module: defaultdict[str, list[_Use]] = defaultdict(list)
    for script in code.scripts_in(case):
        for source in script.imports:
            if package := packages.of(source.module, script.document):
                by_module[source.module].append(_Use(script, source, package, packages))
    named = [
        module
        for module, uses in by_module.items()
        if any({module, use.package.name, *use.source.bindings} & words for use in uses)
        or f"/{uses[0].package.name}/" in text
    ]
    for module in list(dict.fromkeys([*named, *by_module]))[:MAX_MODULES]:
        edits: defaultdict[_Choice, dict[Script, list[TextEdit]]] = defaultdict(dict)
        for use in by_module[module]:
            for choice, own in use.choices():
                edits[choice].setdefault(use.script, []).extend(own)
        # Many packages have given up callbacks, and would ignore one in silence.
        calls = [call for use in by_module[module] for call in use.calls if call.has_callback]
        for (summary, evidence, basis), own_edits in edits.items():
            done = [it for it in calls if _is_adapted(it, own_edits.get(it.script, ()))]
            evidence += " That gives a promise, and takes no callback." * bool(done)
            left = [call.place for call in calls if call not in done]
            yield from code.repairs_of(summary, evidence, basis, own_edits, case, left)


def _is_adapted(call: Call, edits: Sequence[TextEdit]) -> bool:
    return any(edit in edits for edit in adapted(call)[-1:])


@dataclass(frozen=True)
class _Use:
    script: Script
    source: Import
    package: NodePackage
    packages: Packages

    def choices(self) -> Iterator[tuple[_Choice, list[TextEdit]]]:
        source, exports = self.source, self._exports
        if re.match(r"(?:import|export) type\b", self.script.written(source.node.parent)):
            return
        if not (exports.required or exports.imported):
            yield from () if self.package.has_module(source.module) else self._other_modules()
        elif holder := self._whole:
            yield from self._for_whole(holder)
        else:
            yield from self._for_names()

    @property
    def calls(self) -> list[Call]:
        """The places where the module itself is called."""
        return list(filter(None, (call_of(it, self.script) for it in self._uses)))

    @property
    def _uses(self) -> list[Node]:
        name = self._whole
        return [] if not name else [name] if name == self._call else code.uses_of(name, self.script)

    @property
    def _exports(self) -> Exports:
        return self.packages.exports(self.package, self.source.module)

    @property
    def _call(self) -> Node | None:
        """The call of `require`."""
        arguments = self.source.node.parent
        call = arguments.parent if arguments and arguments.type == "arguments" else None
        return call if call and self.script.written(call).startswith("require") else None

    @property
    def _whole(self) -> Node | None:
        """The name that stands for the module or its default, or else the call of `require`."""
        if (call := self._call) and call.parent:
            name = call.parent.children[0] if call.parent.type == "variable_declarator" else call
            return None if name.type == "object_pattern" else name
        statement = self.source.node.parent
        clauses = (
            it for it in (statement.children if statement else ()) if it.type == "import_clause"
        )
        spaces = (
            it for clause in clauses for it in clause.children if it.type == "namespace_import"
        )
        return self.source.default or next((it.named_children[0] for it in spaces), None)

    def _for_whole(self, name: Node) -> Iterator[tuple[_Choice, list[TextEdit]]]:
        script, exports, module = self.script, self._exports, self.source.module
        uses, calls = self._uses, self.calls
        members = {script.written(it) for it in map(code.member_of, uses) if it}
        spread = exports.required if self._call else exports.imported
        has = exports.default if name == self.source.default else spread

        def fits(shape: Shape | None) -> bool:
            return bool(shape and members <= {*shape.members} and (shape.is_callable or not calls))

        if fits(has) or not spread:
            return
        fault = "gives no function" if calls else "lacks members that are used"
        evidence = (
            f"In {self.package.origin}, {module} {fault if has else 'has no default export'}."
        )
        if has is not exports.default and fits(exports.default):
            choice = f"Use the default export of {module}.", f"{evidence} Its default fits."
            edits = self._taking("default", name)
            yield (*choice, "library"), [*edits, *self._adapted(DEFAULT)]
        if has is not spread and fits(spread):
            choice = f"Import all of {module}.", f"{evidence} Its named exports fit."
            yield (*choice, "library"), self._taking(_WHOLE, name)
        for export, basis in self._likely(spread, script.written(name), bool(calls)):
            choice = f"Take {export} from {module}.", f"{evidence} It exports {export}."
            adapters = self._adapted(export)
            if calls and members - {*spread.inner[export]} and members <= {*spread.members}:
                called = [
                    it.callee for it in calls if not it.has_callback or _is_adapted(it, adapters)
                ]
                edits = [
                    code.replaced(it, f"{script.written(it)}.{export}", script) for it in called
                ]
                edits += self._taking(_WHOLE, name)
            else:
                edits = self._taking(export, name)
            yield (*choice, basis), [*edits, *adapters]

    def _adapted(self, export: str) -> list[TextEdit]:
        """Return the edits for the uses that expect a callback, if the export takes none."""
        calls = [call for call in self.calls if call.has_callback]
        is_needed = calls and only_promises(self.packages.signatures(self.package, (export,)))
        return [edit for call in calls for edit in adapted(call)] if is_needed else []

    def _for_names(self) -> Iterator[tuple[_Choice, list[TextEdit]]]:
        """A name that is not exported may be a member of the default, or the default itself."""
        script, exports, module = self.script, self._exports, self.source.module
        spread, default = exports.required if self._call else exports.imported, exports.default
        names = {script.written(node): node for node in self.source.names}
        lost = [name for name in names if spread and name not in spread.members]
        if not (lost and default):
            return
        evidence = f"{self.package.origin} does not export {lost[0]} by name."
        statement, call = self.source.node.parent, self._call
        if names.keys() <= default.members.keys() and statement:
            choice = f"Take {', '.join(lost)} from the default of {module}.", evidence
            if call:
                yield (*choice, "library"), self._taking("default", call)
            elif found := re.match(
                r"import (\{[^}]*\}) (from .*)", script.written(statement), re.S
            ):
                name = variable_for(module)
                name += "Module" * (name in script.bindings)
                taken = (
                    f"const {found[1].replace(' as ', ': ')} = {name}{';' * found[2].endswith(';')}"
                )
                text = f"import {name} {found[2]}\n{taken}"
                yield (*choice, "library"), [code.replaced(statement, text, script)]
        elif default.is_callable and len(lost) == 1:
            node = names[lost[0]]
            is_bare = node.type.startswith("shorthand") or (
                node.parent and node.parent.child_count == 1
            )
            text = f"default{': ' if call else ' as '}{lost[0]}" if is_bare else "default"
            choice = f"Use the default export of {module} as {lost[0]}.", evidence
            yield (*choice, "guess"), [code.replaced(node, text, script)]

    def _other_modules(self) -> Iterator[tuple[_Choice, list[TextEdit]]]:
        """A path that is closed may now be a shorter one, or a name of the main module."""
        package, module, script = self.package, self.source.module, self.script
        word = re.sub(r"(?:/index)?(?:\.[cm]?js)?$", "", module).rpartition("/")[2]
        evidence = f"{package.origin} has no module {module}."
        paths = [it for it in package.entry_points if it.endswith(f"/{word}")]
        paths += filter(package.has_module, [f"{package.name}/{word}", f"{module}.js"])

        def moved(path: str) -> TextEdit:
            text = script.written(self.source.node).replace(module, path)
            return code.replaced(self.source.node, text, script)

        for path in dict.fromkeys(paths):
            yield (f"Import {path} in place of {module}.", evidence, "library"), [moved(path)]
        main = self.packages.exports(package, package.name)
        spread, name = main.required or main.imported, self._whole
        for export, basis in self._likely(spread, word, False) if spread and name else ():
            choice = f"Take {export} from {package.name} in place of {module}.", evidence
            edits = self._taking(export, name) if name else []
            yield (*choice, basis), [moved(package.name), *edits]
        yield (
            (f"Import {package.name} in place of {module}.", evidence, "guess"),
            [moved(package.name)],
        )

    def _likely(self, shape: Shape, word: str, is_called: bool) -> list[tuple[str, Basis]]:
        """Return the exports that may be meant: those named like the variable or the module."""
        kinds = ("function", "class") if is_called else ("function", "class", "object")
        names = [it for it, kind in shape.members.items() if kind in kinds and it != "default"]
        words = word, self.source.module.rpartition("/")[2]
        scores = {it: max(likeness.of_names(each, it) for each in words) for it in names}
        is_few = is_called and len(names) <= MAX_CHOICES
        best = sorted(scores, key=lambda it: (-scores[it], it != word))[:MAX_CHOICES]
        best = [it for it in best if is_few or scores[it] >= likeness.MIN_LIKENESS]
        return [(it, "library" if scores[it] == 1 and it == best[0] else "guess") for it in best]

    def _taking(self, export: str, name: Node) -> list[TextEdit]:
        """Bind the name to one export, or to the whole module."""
        script, word = self.script, self.script.written(name)
        if call := self._call:
            if export == _WHOLE:
                return []
            if export == word:
                return [code.replaced(name, f"{{ {word} }}", script)]
            return [TextEdit(script.span(call.end_byte, call.end_byte), f".{export}")]
        clause = name.parent if name == self.source.default else name.parent and name.parent.parent
        if not clause or (clause.named_child_count > 1 and export == _WHOLE):
            return []
        taken = export if export == word else f"{export} as {word}"
        others = script.written(clause).partition("{")[2].strip("} \n")
        forms = {"default": word, _WHOLE: f"* as {word}"}
        text = forms.get(export, f"{{ {', '.join(filter(None, [taken, others]))} }}")
        return [code.replaced(clause, text, script)]

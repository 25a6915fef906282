"""Judges each import, and finds the value that it binds."""

import ast

from agentcli.languages.python.api.api import Symbol
from agentcli.languages.python.check.absent import AbsentImports
from agentcli.languages.python.check.attributes import AttributeCheck
from agentcli.languages.python.check.evidence import Evidence
from agentcli.languages.python.inference import guards
from agentcli.languages.python.inference.observer import Import
from agentcli.languages.python.inference.own_module import OwnModule
from agentcli.languages.python.inference.project_modules import is_own
from agentcli.languages.python.inference.values import Marker, Module, Value


class ImportCheck:
    def __init__(
        self,
        evidence: Evidence,
        own: OwnModule,
        attributes: AttributeCheck,
        absent: AbsentImports,
        is_fragment: bool,
    ) -> None:
        self.targets: list[str] = []  # the dotted names of all that is imported from libraries
        self.own_modules: set[str] = set()  # the mounted names of what is imported from the project
        self._evidence = evidence
        self._own = own
        self._attributes = attributes
        self._absent = absent
        self._is_fragment = is_fragment

    def check(self, clause: Import) -> Value:
        statement, alias = clause.statement, clause.alias
        is_from = isinstance(statement, ast.ImportFrom)
        name = self._located(clause)
        if not name:
            return None if self._is_fragment else Marker.ABSENT
        target = f"{name}.{alias.name}".removesuffix(".*") if is_from else name
        if is_own(name):
            self.own_modules.add(target)
        else:
            self.targets.append(target)
        module = self._module(name, clause)
        if module and is_from and alias.name != "*":
            return self._member(module, clause)
        if module:
            self._attributes.found(alias, module, clause.guards)
        if not (is_from or alias.asname):  # `import a.b` binds `a`.
            module = self._evidence.api.module(name.rsplit(".", alias.name.count("."))[0])
        return Module(module) if module else None

    def _located(self, clause: Import) -> str:
        """Return the name under which the imported module can be read, or "" if it cannot."""
        statement, evidence = clause.statement, self._evidence
        name = clause.alias.name
        if isinstance(statement, ast.ImportFrom):
            name = statement.module or ""
            if statement.level:
                above = self._own.package.rsplit(".", statement.level - 1)[0]
                return f"{above}.{name}".rstrip(".")
        if found := evidence.project.locate(name, self._own.path):
            return found
        if reason := evidence.why_unreadable(name):
            self._absent.pass_over(clause, name, reason)
            return ""
        if not self._absent.is_absent(clause, name):
            return name
        if found := evidence.project.locate_anywhere(name, self._own.path):
            return found
        if guards.NEVER_RUN in clause.guards:  # Only a type checker needs it installed.
            clause = clause._replace(guards=guards.ALL)
        return name if self._absent.check(clause, name) else ""

    def _module(self, name: str, clause: Import) -> Symbol | None:
        """Return a module. If a library lacks it, record that."""
        api = self._evidence.api
        if (module := api.module(name)) or is_own(name):
            return module
        owner, rest = api.walk(name)
        if owner and not rest:  # such as `os.path`, which `os` puts in place
            return owner
        if owner:
            is_from = isinstance(clause.statement, ast.ImportFrom) and clause.alias.name != "*"
            missing = ".".join([*rest, clause.alias.name] if is_from else rest)
            if owner.kind == "module":
                self._attributes.missing_from_module(
                    clause.alias, owner, missing, clause.guards, guards.IMPORT
                )
            else:
                self._attributes.made_at_run_time(clause.alias, f"{owner.name}.{missing}")
        return None

    def _member(self, module: Symbol, clause: Import) -> Value:
        alias = clause.alias
        if member := self._evidence.members.member(Module(module), alias.name):
            is_optional = guards.IMPORT in clause.guards
            self._attributes.found(
                alias, member.symbol, guards.ALL if is_optional else clause.guards
            )
            return member.value
        if module.kind == "module":
            self._attributes.missing_from_module(
                alias, module, alias.name, clause.guards, guards.IMPORT
            )
        else:
            self._attributes.made_at_run_time(alias, f"{module.name}.{alias.name}")
        return None

"""Judges each use of `value.name`."""

from agentcli.check.rules import Citation
from agentcli.languages.python.api.api import Symbol
from agentcli.languages.python.api.module_getattr import Fate
from agentcli.languages.python.check.evidence import Evidence
from agentcli.languages.python.check.lost_members import lost_member
from agentcli.languages.python.check.missing import Missing, record_deprecated, record_missing
from agentcli.languages.python.check.missing_member import MissingMember
from agentcli.languages.python.check.own_names import OwnNames
from agentcli.languages.python.check.program import Located
from agentcli.languages.python.check.proofs import AT_RUN_TIME, UNKNOWN_TYPE, Level, Proof
from agentcli.languages.python.check.recorder import Recorder
from agentcli.languages.python.check.rules.excuses import Place
from agentcli.languages.python.check.rules.members import member_proof
from agentcli.languages.python.check.rules.modules import MissingGlobal, module_proof
from agentcli.languages.python.inference import guards
from agentcli.languages.python.inference.classes import class_views
from agentcli.languages.python.inference.guards import Guards
from agentcli.languages.python.inference.observer import Access
from agentcli.languages.python.inference.project_modules import is_own
from agentcli.languages.python.inference.values import (
    Certainty,
    Class,
    Function,
    Instance,
    Marker,
    Module,
)
from agentcli.languages.python.package import PythonPackage
from agentcli.languages.python.releases.history import MissingName
from agentcli.languages.python.releases.successors import removal_note

_OWN_CLASS = "Its class is the project's own, or has a base that cannot be read."
_LOST = Citation("lost-member", "No class of the new version has a member of this name.")


class AttributeCheck:
    def __init__(self, evidence: Evidence, own: OwnNames, recorder: Recorder) -> None:
        self._evidence = evidence
        self._recorder = recorder
        self._own = own

    def check(self, access: Access) -> None:
        node, owner, member = access.node, access.owner, access.member
        if node.attr.startswith("__") or owner is Marker.OWN:
            return
        if member:
            self.found(node, member.symbol, access.guards)
        elif isinstance(owner, Module):
            self.missing_from_module(node, owner.symbol, node.attr, access.guards, guards.ATTRIBUTE)
        elif isinstance(owner, Instance | Class):
            self._missing_from_class(access, owner)
        elif isinstance(owner, Function):
            self._recorder.unknown(node, self._recorder.program.source(node), AT_RUN_TIME)
        else:
            self._of_unknown_type(access)

    def found(self, node: Located, symbol: Symbol, active: Guards) -> None:
        """Record a name that exists, unless it is the project's own."""
        name = public_name(symbol, self._evidence)
        if package := self._evidence.package_of(name.rpartition(".")[0] or name):
            is_expected = guards.DEPRECATION in active
            self._exists(node, name, package, "" if is_expected else symbol.deprecated)

    def made_at_run_time(self, node: Located, name: str) -> None:
        self._recorder.unknown(node, name, AT_RUN_TIME)

    def missing_from_module(
        self, node: Located, module: Symbol, name: str, active: Guards, guard: str
    ) -> None:
        """`name` has dots if it is a missing submodule. `guard` is the one that would excuse it."""
        owner = module.main.path if is_own(module.name) else module.name
        if not (package := self._evidence.package_of(owner)):
            return
        missing = MissingName(f"{owner}.{name}")
        if guard in active or f".{name}" in active:
            self._recorder.guarded(node, missing.name)
            return
        first = name.partition(".")[0]
        fate = self._evidence.getters.fate(module.nodes[0].module, first)
        if fate in (Fate.SERVED, Fate.DEPRECATED) and first == name:
            note = removal_note(self._evidence.api, missing.name) or "Deprecated."
            self._exists(node, missing.name, package, note if fate is Fate.DEPRECATED else "")
            return
        proof = module_proof(MissingGlobal(module, first, fate, self._evidence, self._own))
        record_missing(
            Missing(node, package, missing, proof, Place(active)), self._evidence, self._recorder
        )

    def _exists(self, node: Located, name: str, package: PythonPackage, note: str) -> None:
        if note:
            missing = MissingName(name)
            record_deprecated(node, package, missing, note, self._evidence, self._recorder)
        else:
            self._recorder.ok(node, name, package)

    def _of_unknown_type(self, access: Access) -> None:
        """In an upgrade, a member that no class of the new version has any more earns a warning."""
        node, is_guarded = access.node, guards.ATTRIBUTE in access.guards
        lost = self._evidence.earlier and lost_member(node.attr, self._evidence)
        if lost and not (is_guarded or self._own.defines(node.attr) or self._own.quotes(node.attr)):
            package, name = lost
            proof = Proof(Level.LIKELY, (_LOST,))
            place = Place(access.guards, Certainty.GUESSED)
            missing = Missing(node, package, name, proof, place, is_guess=True)
            record_missing(missing, self._evidence, self._recorder)
        else:
            self._recorder.unknown(node, self._recorder.program.source(node), UNKNOWN_TYPE)

    def _missing_from_class(self, access: Access, owner: Instance | Class) -> None:
        node, library = access.node, library_class(owner.symbol, self._evidence)
        package = self._evidence.package_of(library.main.module.path) if library else None
        if not (library and package):
            self._recorder.unknown(node, self._recorder.program.source(node), _OWN_CLASS)
            return
        name = MissingName(f"{library.name}.{node.attr}")
        if not access.guards.isdisjoint((guards.ATTRIBUTE, f".{node.attr}")):
            self._recorder.guarded(node, name.name.removeprefix("builtins."))
            return
        use = MissingMember(owner, library, node.attr, access.is_called, self._evidence, self._own)
        place = Place(access.guards, owner.certainty, self._recorder.program.is_fragment)
        home = f"{library.main.path}.{node.attr}"
        missing = Missing(node, package, name, member_proof(use), place, home=home)
        record_missing(missing, self._evidence, self._recorder)


def library_class(symbol: Symbol, evidence: Evidence) -> Symbol | None:
    """Return the class if it is a library's, or else its nearest ancestor that is."""
    views = class_views(symbol)
    if not views:
        return None
    if not is_own(views[0].module.path):
        return evidence.members.classes.symbol_of(symbol.main) if is_own(symbol.name) else symbol
    inherited = (node for view in views for node in view.lineage if not is_own(node.module.path))
    nearest = next(inherited, None)
    return evidence.members.classes.symbol_of(nearest) if nearest else None


def public_name(symbol: Symbol, evidence: Evidence) -> str:
    """Return a symbol's name in its library, though the program reached it through its own code."""
    node = symbol.main
    if not is_own(symbol.name) or is_own(node.module.path):
        return symbol.name
    classes = evidence.members.classes
    if node.parent.definition.kind == "class":
        written = symbol.name.rpartition(".")[2]  # It may be an alias.
        name = written if node.parent.member(written) else node.name
        return f"{classes.symbol_of(node.parent).name}.{name}"
    return classes.symbol_of(node).name

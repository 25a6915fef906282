"""Judges each use of `value.name`."""

from agentcli.languages.python.api.api import Symbol
from agentcli.languages.python.api.module_getattr import Fate
from agentcli.languages.python.check.class_proofs import ClassProofs
from agentcli.languages.python.check.evidence import Evidence
from agentcli.languages.python.check.lost_members import lost_member
from agentcli.languages.python.check.missing import Missing, record_deprecated, record_missing
from agentcli.languages.python.check.module_proofs import module_proof
from agentcli.languages.python.check.own_names import OwnNames
from agentcli.languages.python.check.program import Located
from agentcli.languages.python.check.proofs import AT_RUN_TIME, UNKNOWN_TYPE, Level, Proof
from agentcli.languages.python.check.recorder import Recorder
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


class AttributeCheck:
    def __init__(self, evidence: Evidence, own: OwnNames, recorder: Recorder) -> None:
        self._evidence = evidence
        self._recorder = recorder
        self._proofs = ClassProofs(evidence, own)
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
        proof = module_proof(module, first, fate, self._evidence, self._own)
        may_be_error = guards.NEVER_RUN not in active
        record_missing(
            Missing(node, package, missing, proof, "", may_be_error), self._evidence, self._recorder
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
            proof = Proof(Level.LIKELY, UNKNOWN_TYPE)
            missing = Missing(node, package, name, proof, may_be_error=False, is_guess=True)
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
        proof = Proof(Level.NONE)
        if not node.attr.startswith("_"):
            proof = self._proofs.against(owner, library, node.attr, access.is_called)
        if proof.level is Level.IF_REMOVED:
            proof = self._for_possible_data(proof, node.attr)
        may_be_error = can_be_error(owner.certainty, access.guards, self._recorder)
        missing = Missing(
            node, package, name, proof, "", may_be_error, f"{library.main.path}.{node.attr}"
        )
        record_missing(missing, self._evidence, self._recorder)

    def _for_possible_data(self, proof: Proof, name: str) -> Proof:
        """A field of the project's needs no look-up, and a column that it names no warning."""
        if self._own.defines(name):
            return Proof(Level.NONE, proof.reason)
        return proof._replace(is_suspect=proof.is_suspect and not self._own.quotes(name))


def can_be_error(certainty: Certainty, active: Guards, recorder: Recorder) -> bool:
    """In an answer, a guess from the question or a parameter's name is worth acting on."""
    is_sure_enough = certainty is not Certainty.GUESSED or recorder.program.is_fragment
    return is_sure_enough and guards.NEVER_RUN not in active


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

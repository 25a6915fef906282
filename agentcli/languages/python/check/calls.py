"""Judges the keywords and the number of arguments of each call."""

import ast

from agentcli.languages.python.check.attributes import library_class
from agentcli.languages.python.check.callees import target_of
from agentcli.languages.python.check.changed_calls import ChangedCalls
from agentcli.languages.python.check.evidence import Evidence
from agentcli.languages.python.check.keywords import KeywordTracer
from agentcli.languages.python.check.missing import Missing, record_deprecated, record_missing
from agentcli.languages.python.check.own_names import OwnNames
from agentcli.languages.python.check.proofs import Level, Proof
from agentcli.languages.python.check.recorder import Recorder
from agentcli.languages.python.check.rules.arguments import RULES as ARGUMENT_RULES
from agentcli.languages.python.check.rules.arguments import UnfitCall
from agentcli.languages.python.check.rules.excuses import Place
from agentcli.languages.python.check.rules.keywords import MissingKeyword, keyword_proof
from agentcli.languages.python.check.targets import Target
from agentcli.languages.python.inference import guards
from agentcli.languages.python.inference.guards import Guards
from agentcli.languages.python.inference.parameters import Arguments, match
from agentcli.languages.python.inference.project_modules import is_own
from agentcli.languages.python.inference.values import Function, Marker, Value
from agentcli.languages.python.package import PythonPackage
from agentcli.languages.python.releases.history import MissingName
from agentcli.languages.python.syntax import dotted

_UNKNOWN_CALLEE = "What is called is not known."


class CallCheck:
    def __init__(self, evidence: Evidence, own: OwnNames, recorder: Recorder) -> None:
        self._evidence = evidence
        self._recorder = recorder
        self._own = own
        self._tracer = KeywordTracer(evidence)
        self._changes = ChangedCalls(evidence, recorder)

    def check(self, node: ast.Call, callee: Value, arguments: Arguments, active: Guards) -> None:
        target = target_of(callee, self._evidence)
        if target is None:
            is_own_function = isinstance(callee, Function) and is_own(
                callee.symbol.main.module.path
            )
            for keyword in () if callee is Marker.OWN or is_own_function else node.keywords:
                if keyword.arg:
                    called = dotted(node.func) or getattr(node.func, "attr", "…")
                    self._recorder.unknown(keyword, f"{called}({keyword.arg}=)", _UNKNOWN_CALLEE)
            return
        if target.package is None:
            self._passed_on(node, target)
            return
        self._unpacked(node, target, active)
        # A misspelt keyword also leaves its parameter without a value, which is no second fault.
        named = [self._keyword(keyword, target, active) for keyword in node.keywords]
        is_reported = guards.CALL not in active and self._changes.check(node, target, active)
        if all(named) and not is_reported:
            self._count(node, target, arguments, active)

    def _passed_on(self, node: ast.Call, target: Target) -> None:
        """In an upgrade, list the keywords that the project's class may hand to a moved base."""
        evidence = self._evidence
        base = library_class(target.symbol, evidence) if evidence.earlier else None
        if base and evidence.package_of(base.main.module.path) in evidence.pinned:
            for keyword in (it for it in node.keywords if it.arg and it.arg not in target.keywords):
                name = f"{dotted(node.func)}({keyword.arg}=)"
                self._recorder.unknown(keyword, name, f"It may be passed on to {base.name}.")

    def _unpacked(self, node: ast.Call, target: Target, active: Guards) -> None:
        """Judge the keys of `**{...}`. They get no fix, since they are strings."""
        for value in (keyword.value for keyword in node.keywords if not keyword.arg):
            if not isinstance(value, ast.Dict):
                self._changes.check_unpacked(value, target)
            for key in getattr(value, "keys", ()):
                if isinstance(key, ast.Constant) and str(key.value).isidentifier():
                    self._keyword(
                        ast.copy_location(ast.keyword(str(key.value), key), key), target, active
                    )

    def _keyword(self, node: ast.keyword, target: Target, active: Guards) -> bool:
        """Record the outcome of a keyword, and return whether the callee is known to take it."""
        keyword, package = node.arg, target.package
        if not (keyword and package):
            return True
        name = MissingName(target.symbol.name, keyword)
        if keyword in target.keywords or self._tracer.is_taken(target, keyword):
            note = "" if guards.DEPRECATION in active else target.keyword_note(keyword)
            if note:
                record_deprecated(node, package, name, note, self._evidence, self._recorder)
            else:
                self._recorder.ok(node, str(name), package)
            return True
        if guards.CALL in active:
            self._recorder.guarded(node, str(name))
        else:
            self._missing_keyword(node, target, package, name, active)
        return False

    def _missing_keyword(
        self,
        node: ast.keyword,
        target: Target,
        package: PythonPackage,
        name: MissingName,
        active: Guards,
    ) -> None:
        program, is_lost = self._recorder.program, self._changes.has_lost(target, name.keyword)
        use = MissingKeyword(target, name.keyword, is_lost, self._tracer, self._evidence, self._own)
        place = Place(active, target.certainty, program.is_fragment)
        note = self._tracer.refusal(target, name.keyword)
        fix = self._changes.keyword_fix(node, target)
        missing = Missing(node, package, name, keyword_proof(use), place, note, fallback=fix)
        record_missing(missing, self._evidence, self._recorder)

    def _count(self, node: ast.Call, target: Target, arguments: Arguments, active: Guards) -> None:
        fault = ""
        for signature in target.signatures:
            if not (found := match(signature, arguments).fault):
                return
            fault = fault or found
        if not (fault and target.package):
            return
        name = target.symbol.name.removeprefix("builtins.")
        if guards.CALL in active:
            self._recorder.guarded(node.func, name)
            return
        call = UnfitCall(target, self._tracer, self._evidence)
        level, citations = Proof().after(ARGUMENT_RULES.first(call))
        if level is not Level.PROVEN:
            self._recorder.unproven(node.func, f"{name}(…)", citations)
            return
        package, fix = target.package, self._changes.fix_from_history(node, target)
        message = f"{fault} in the call of {name} ({package.origin})."
        self._recorder.finding(
            node.func,
            name,
            "argument-count",
            "error",
            message,
            package,
            target.symbol,
            fix,
            citations,
        )

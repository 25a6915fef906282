"""Turns a name that a library does not show into an outcome, with the help of its history."""

from dataclasses import replace

from msgspec import Struct

from agentcli.apis.markup.inline import plain
from agentcli.base.text import one_line
from agentcli.check.findings import Finding, Severity
from agentcli.check.fix import Fix
from agentcli.check.references import Reference
from agentcli.check.rules import Citation
from agentcli.languages.python.check.evidence import Evidence
from agentcli.languages.python.check.program import Located
from agentcli.languages.python.check.proofs import Level, Proof
from agentcli.languages.python.check.recorder import Recorder
from agentcli.languages.python.check.rules import excuses
from agentcli.languages.python.check.rules.history import RULES as HISTORY_RULES
from agentcli.languages.python.check.rules.history import TracedName
from agentcli.languages.python.fixes.proposals import propose, safer
from agentcli.languages.python.package import STDLIB, PythonPackage
from agentcli.languages.python.releases.absence import Absence, explain
from agentcli.languages.python.releases.history import MissingName, NameHistory
from agentcli.languages.python.releases.recipes import operation_on
from agentcli.languages.python.releases.successors import successor

HISTORY_SECONDS = 15.0
_SEVERITIES: dict[Level, Severity] = {Level.PROVEN: "error", Level.LIKELY: "warning"}
_GUESSED = " The type before the dot is not known, so it may be another library's."


class Missing(Struct, frozen=True):
    node: Located
    package: PythonPackage
    name: MissingName
    proof: Proof
    place: excuses.Place
    note: str = ""  # what today's version says when it refuses the name
    home: str = ""  # its name where the owner is defined, which older releases may share
    is_guess: bool = False  # Only the member's name says what its owner is.
    fallback: Fix | None = None  # from the two signatures of an upgrade


def record_missing(missing: Missing, evidence: Evidence, recorder: Recorder) -> None:
    name, level = str(missing.name).removeprefix("builtins."), missing.proof.level
    if level is Level.NONE:
        recorder.unproven(missing.node, name, missing.proof.citations)
        return
    absence = _explain(missing, evidence)
    severity, citations = _severity(missing, absence)
    # With --offline, the user has chosen to go without look-ups that are made only in case.
    is_optional = level not in (Level.PROVEN, Level.LIKELY) and evidence.libraries.is_offline
    if absence.has_failed and level is not Level.PROVEN and severity != "error" and not is_optional:
        recorder.failed(missing.node, name, absence.history_error)
    elif severity is None:
        recorder.unproven(missing.node, name, missing.proof.citations)
    if severity is None:
        return
    absence = replace(absence, is_certain=severity == "error" or level is Level.PROVEN)
    proposal = propose(absence, missing.node, recorder.program, evidence.libraries)
    fix = proposal.fix
    # The versions of an upgrade may show what the last release with the keyword does not.
    if fallback := missing.fallback:
        fix = safer(fix, fallback.at_most("safe" if severity == "error" else "unsafe"))
    finding = Finding(
        recorder.path,
        recorder.program.span(missing.node),
        name,
        "unknown-keyword" if missing.name.keyword else "missing-name",
        severity,
        absence.in_words().replace("builtins.", "") + _GUESSED * missing.is_guess,
        tuple(offer.removeprefix("builtins.") for offer in proposal.suggestions),
        fix,
        _help(absence),
        _choices(absence) if recorder.program.is_fragment else (),
        citations,
    )
    recorder.references.append(Reference.of(finding, missing.package.origin))


def record_deprecated(
    node: Located,
    package: PythonPackage,
    name: MissingName,
    note: str,
    evidence: Evidence,
    recorder: Recorder,
) -> None:
    """Record a name that still works, with the library's note and the fix that follows from it."""
    history = NameHistory(last_seen=package.version, note=note)
    new = successor(package, name, [note], history)
    recipe = operation_on(new, note) if new else ""
    absence = Absence(package, name, history, note, "" if recipe else new, True, "", recipe)
    fix = propose(absence, node, recorder.program, evidence.libraries).fix
    # The standard library's stubs also mark what only a later Python deprecates.
    where = "" if package.name == STDLIB else f" in {package.origin}"
    words = one_line(plain(note).removeprefix("Deprecated."), 240)
    message, span = f"{name} is deprecated{where}. {words}".strip(), recorder.program.span(node)
    finding = Finding(recorder.path, span, str(name), "deprecated", "warning", message, fix=fix)
    recorder.references.append(Reference.of(finding, package.origin))


def _explain(missing: Missing, evidence: Evidence) -> Absence:
    """After one failure, a package's other names get no time for the network, only the cache."""
    package = missing.package
    seconds = 0 if package.name in evidence.failed_histories else HISTORY_SECONDS
    absence = explain(evidence.libraries, package, missing.name, seconds, missing.note)
    if not (absence.has_evidence or absence.has_failed) and missing.home not in (
        "",
        missing.name.name,
    ):
        at_home = explain(evidence.libraries, package, MissingName(missing.home), seconds)
        if at_home.has_evidence:
            absence = replace(at_home, missing=missing.name)
    if absence.has_failed:
        first_error = evidence.failed_histories.setdefault(package.name, absence.history_error)
        return replace(absence, history_error=first_error)
    return absence


def _severity(missing: Missing, absence: Absence) -> tuple[Severity | None, tuple[Citation, ...]]:
    """Return the severity, if it is a finding at all, and the rules that lead to it."""
    level, citations = missing.proof
    severity = _SEVERITIES.get(level)
    traced = TracedName(level, absence.history, missing.package.name == STDLIB)
    if ruling := HISTORY_RULES.first(traced):
        severity, citations = ruling.verdict, (*citations, ruling.citation)
    return excuses.excused(severity, citations, missing.place) if severity else (None, citations)


def _help(absence: Absence) -> str:
    package, name = absence.package, absence.missing
    shown = package.api.find(name.name if name.keyword else absence.replacement)
    signature = package.entry(shown).brief_signature(160) if shown else ""
    return " ".join(filter(None, [one_line(plain(absence.note), 240), signature]))


def _choices(absence: Absence) -> tuple[str, ...]:
    name = absence.missing
    owner = absence.package.api.find(name.name if name.keyword else name.name.rpartition(".")[0])
    if not owner or name.places:
        return ()
    keywords = (keyword for signature in owner.signatures for keyword in signature.keywords)
    return tuple(sorted(set(keywords)) if name.keyword else owner.names())

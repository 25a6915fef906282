"""The names that the project's own code could add to a library's objects."""

from functools import cached_property

from agentcli.languages.python.check.evidence import Evidence
from agentcli.languages.python.check.vocabulary import Vocabulary, vocabulary_of


class OwnNames:
    """Answers for one program. It notes each answer, since a cached result depends on them."""

    def __init__(self, evidence: Evidence, text: str) -> None:
        self.answers: dict[str, bool] = {}  # from the project's other files, by question
        self._evidence = evidence
        self._text = text

    def stores(self, name: str) -> bool:
        """Return whether the project assigns this attribute to anything but `self`."""
        return self._ask("stored", name)

    def defines(self, name: str) -> bool:
        """Return whether one of the project's classes may have this member."""
        return self._ask("members", name)

    def extends(self, name: str) -> bool:
        """Return whether one of the project's classes has a base of this name."""
        return self._ask("bases", name)

    def quotes(self, name: str) -> bool:
        return self._ask("quoted", name)

    def declares(self, name: str) -> bool:
        """Return whether the name is meant: repeated, or in a string or a settings file."""
        if self._text.count(f".{name}") > 1:
            return True
        self.answers[f"settings {name}"] = answer(self._evidence, f"settings {name}")
        return self.answers[f"settings {name}"] or self.quotes(name)

    def provides(self, name: str) -> bool:
        """Return whether the project puts a name in every file's scope, as with `builtins`."""
        question = f"provided {name}"
        self.answers[question] = answer(self._evidence, question)
        return self.answers[question] or name in self._vocabulary.built_ins

    def _ask(self, part: str, name: str) -> bool:
        if name in self._text and name in getattr(self._vocabulary, part):
            return True
        question = f"{part} {name}"
        self.answers[question] = answer(self._evidence, question)
        return self.answers[question]

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return vocabulary_of([("", self._text)])


def answer(evidence: Evidence, question: str) -> bool:
    """Answer a noted question from the project as it is now."""
    part, _, name = question.partition(" ")
    if part == "provided":
        return name in evidence.provided_names
    return name in (
        evidence.setting_words if part == "settings" else getattr(evidence.own_vocabulary, part)
    )

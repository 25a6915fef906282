"""The facts of a question: what it names, and what comes with it. No wording is read."""

import re
from dataclasses import dataclass, field, replace

from agentcli.agent.context.attachments import named_files, passages_and_schema
from agentcli.agent.context.history import History
from agentcli.agent.context.project_code import Matches, ProjectCode, code_names
from agentcli.agent.log import Log
from agentcli.agent.question import Goal, Question
from agentcli.agent.tools.base import Context
from agentcli.base.language_names import LANGUAGES
from agentcli.base.markdown import has_program, prose_of
from agentcli.base.messages import Attachment
from agentcli.languages.common.signatures import Function, defined_in, has_error, signature_in
from agentcli.languages.protocol import Editor
from agentcli.sources.web.pages import urls_in

_LANGUAGE_NAME = re.compile(
    r"(?<!\w)(?:(?i:python|javascript|typescript|node(?=\.?js)|rust|golang|java|kotlin|swift|ruby"
    r"|php|perl|lua|haskell|scala|bash|powershell|sql|dockerfile|c\+\+|c#)|JS|TS|C|Go)(?![\w+#])",
    re.ASCII,
)
_QUESTION_MARK = re.compile(r"\?(?![:\w])|[\uff1f\u061f]")  # not as in `f(a?: string)` or a URL


@dataclass(frozen=True)
class Task:
    text: str
    language: str = "python"  # the project's, or the one that the question is about
    libraries: tuple[str, ...] = ()  # the installed ones that it names
    uses_libraries: bool = False  # The project's own code imports one of them.
    function: Function | None = None  # a signature that neither they nor the project define
    pasted: tuple[str, ...] = ()  # the functions that its own code defines
    files: tuple[Attachment, ...] = ()  # given, named, or found in the user's documents
    symbols: tuple[Attachment, ...] = ()  # the project's code that it names, or a traceback does
    matches: Matches = field(default_factory=Matches)  # the project's code that has its words
    has_clear_match: bool = False  # One definition has nearly all of them.
    failing_tests: str = ""  # their output, before any edit
    has_familiar_code: bool = False  # It shows statements, on libraries that any model knows.
    has_error: bool = False  # It holds an exception or a traceback.
    has_url: bool = False
    has_images: bool = False
    has_question_mark: bool = False
    names_language: bool = False
    names_other_language: bool = False
    names_source: bool = False  # It names functions in files that our editor can splice.
    names_addition: bool = False  # It names only such a file, and a name that the file lacks.
    may_edit: bool = False
    verify: bool = True
    is_closed_book: bool = False
    goal: Goal | None = None

    @property
    def states_function(self) -> bool:
        """With a question mark, it may only be asking about a function."""
        is_open = self.has_question_mark or self.names_other_language
        return bool(self.function and self.libraries and not is_open)

    @property
    def wants_function(self) -> bool:
        return (self.goal == "function" or self.states_function) and not (
            self.may_edit or self.files
        )


def read_task(question: Question, context: Context, history: History, log: Log) -> Task:
    text, language = question.text, context.languages.main
    task = Task(text, language.names[0], goal=question.goal, verify=question.verify)
    if question.is_closed_book:
        return replace(task, files=tuple(question.given), is_closed_book=True)
    files = [*question.given, *named_files(text, context.project.files, question.given, log)]
    files += passages_and_schema(text, context, files, log)
    output = "\n".join([text, *(each.text for each in question.given if not each.real_path)])
    code, tutor = ProjectCode(context.project.files, history.window), language.tutor
    symbols = [*code.pointed_at(output), *code.named(text, skip=language.docs.names_in(text))]
    if context.may_edit and not symbols:
        symbols += code.named_classes(text)
    function, pasted = signature_in(text), defined_in(text)
    if function and (not tutor or code.defines(function.name) or tutor.knows(function.name, text)):
        function = None
    is_self_contained = files or symbols or pasted or (function and not context.may_edit)
    # A likely match is enough only where the model will be asked whether the project is meant.
    will_ask = context.is_model_small and not history.messages
    matches = Matches() if is_self_contained else code.matching(text, context.may_edit, will_ask)
    libraries = tutor.libraries_in(text) if tutor else []
    prose = prose_of(text)
    editor = _editor_of(context, [*files, *symbols, *matches]) if context.may_edit else None
    words = re.sub(r"[\w/-]{1,200}\.py\b", "", text)  # "main.py" does not name the function main.
    names_source = editor and (
        symbols or matches or any(editor.named_definitions(file, words) for file in files)
    )
    named = [LANGUAGES.get(word.lower()) for word in _LANGUAGE_NAME.findall(prose)]
    shows_error = has_error(output)
    # Failing code that imports one of our libraries settles the language.
    is_ours = tutor and pasted and shows_error and tutor.imports_in(text, text)
    shows_statements = libraries and not (function or pasted) and has_program(text)
    return replace(
        task,
        language=next((name for name in language.names if name in named), task.language),
        libraries=tuple(libraries),
        uses_libraries=any(map(code.imports, libraries)),
        function=function,
        pasted=tuple(pasted),
        files=tuple(files),
        symbols=tuple(_not_attached(symbols, files)),
        matches=matches,
        has_clear_match=code.has_clear_match,
        has_familiar_code=bool(shows_statements and tutor and not tutor.search(text)),
        has_error=shows_error,
        has_url=bool(context.pages and urls_in(prose)),
        has_images=bool(question.images),
        has_question_mark=bool(_QUESTION_MARK.search(prose)),
        names_language=bool(tutor and named),
        names_other_language=not is_ours and any(name not in language.names for name in named),
        names_source=bool(names_source),
        names_addition=bool(editor and not names_source and _has_new_name(words, files)),
        may_edit=context.may_edit,
    )


def _not_attached(symbols: list[Attachment], files: list[Attachment]) -> list[Attachment]:
    """A name that an attached file defines means that definition, and not a namesake."""
    paths = {file.real_path for file in files}
    titles = {code.name.partition(" ")[2] for code in symbols if code.real_path in paths}
    return [code for code in symbols if code.name.partition(" ")[2] not in titles]


def _editor_of(context: Context, code: list[Attachment]) -> Editor | None:
    """Return the editor that can splice all this code."""
    languages, paths = context.languages, [each.real_path for each in code if each.real_path]
    is_source = paths and all(languages.of_file(path) is languages.main for path in paths)
    return languages.main.editor if is_source else None


def _has_new_name(question: str, files: list[Attachment]) -> bool:
    names = (name for name in code_names(question) if "." not in name)
    return len(files) == 1 and any(name not in files[0].text for name in names)

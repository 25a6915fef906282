"""Chooses how to answer, from what the model can do and from the facts of the question."""

from dataclasses import dataclass, replace
from typing import Literal

from agentcli.agent import prompts
from agentcli.agent.task import Task
from agentcli.models.profile import Profile
from agentcli.models.providers.base import MAX_REPLY_TOKENS

Mode = Literal["auto", "code", "agent"]
Tools = Literal["all", "replace_all", ""]


@dataclass(frozen=True)
class Strategy:
    name: str
    tools: Tools = ""
    prefill: bool = False  # The answer is begun with a fence, and is that one block of code.
    explains_first: bool = False  # A few words come before that block.
    may_think: bool = False
    may_rewind: bool = False  # A repair may have the model go on from the middle of its answer.
    shows_examples: bool = False  # of the libraries that the question names
    shows_matches: bool = False  # It gets the project's code that has the question's words.
    instruction: str = ""
    reply_tokens: int = MAX_REPLY_TOKENS
    needs_goal: bool = False  # The facts leave it open, so the model is to say what is wanted.


AGENT = Strategy("agent", tools="all", may_think=True, shows_matches=True)
CODE = Strategy("code", prefill=True, shows_examples=True, instruction=prompts.NO_EXAMPLE)
SCRIPT, FUNCTION = replace(CODE, reply_tokens=2048), replace(CODE, reply_tokens=1024)
EXPLAIN = Strategy("explain", shows_examples=True)
DEBUG = replace(SCRIPT, name="debug", explains_first=True, instruction=prompts.FIND_BUG)
REWRITE = Strategy("rewrite", prefill=True, shows_matches=True, instruction=prompts.REWRITE)
ADD = replace(REWRITE, instruction=prompts.ADD, reply_tokens=FUNCTION.reply_tokens)
RENAME = Strategy("rename", tools="replace_all", shows_matches=True)
CLOSED_BOOK = Strategy("closed book", may_think=True)
AGENT_ALONE = replace(AGENT, shows_matches=False)
UNSETTLED = replace(AGENT, needs_goal=True)


def choose_strategy(profile: Profile, task: Task, mode: Mode) -> tuple[Strategy, str]:
    """Return the strategy, and the reason for it. In doubt, the model keeps its tools."""
    strategy, reason = _first_that_applies(profile, task, mode)
    may_prefill = profile.can_prefill and (profile.is_small or mode == "code")
    is_language_open = task.goal == "function" and task.function and not task.names_language
    # Failing tests are to be explained first, and a signature alone may be of any language.
    must_wait = task.failing_tests or (is_language_open and not task.libraries)
    is_on_library = task.libraries and task.goal in (None, "how", "function", "script")
    wants_examples = strategy.tools and is_on_library and not (task.may_edit or task.files)
    return replace(
        strategy,
        prefill=strategy.prefill and may_prefill and not must_wait,
        may_rewind=may_prefill,
        shows_examples=strategy.shows_examples or bool(wants_examples),
    ), reason


def _first_that_applies(profile: Profile, task: Task, mode: Mode) -> tuple[Strategy, str]:
    goal, code = task.goal, FUNCTION if task.function else SCRIPT
    may_be_code = task.function or task.libraries or task.pasted or task.names_language
    is_about_project = goal == "place" or (goal == "how" and task.has_clear_match)
    rules = [
        (task.is_closed_book and goal == "function" and profile.is_small, CODE, "code is wanted"),
        (task.is_closed_book, CLOSED_BOOK, "all that it needs is given"),
        (mode == "agent", AGENT, "the mode is agent"),
        (mode == "code", REWRITE if task.may_edit else CODE, "the mode is code"),
        (not profile.is_small, AGENT, "the model is capable"),
        ((task.names_source or task.names_addition) and not goal, UNSETTLED, ""),
        (goal == "change" and task.names_addition, ADD, "the model reads it as an addition"),
        (goal == "change", REWRITE, "the model reads it as a change of named functions"),
        (goal == "rename", RENAME, "the model reads it as a rename"),
        (task.may_edit, AGENT, "it may edit files"),
        (task.has_images, AGENT_ALONE, "it shows an image"),
        (task.files or task.symbols or task.has_url, AGENT, "it points to files, code or pages"),
        (task.names_other_language, AGENT_ALONE, "it names another language"),
        (task.pasted and task.has_error, DEBUG, "it holds code and its error"),
        (task.states_function, code, "it gives a library and a new signature"),
        (task.uses_libraries and task.matches, AGENT, "the project has code with its library"),
        ((may_be_code or task.matches) and not goal, UNSETTLED, ""),
        (
            goal in ("function", "script") and task.has_familiar_code,
            EXPLAIN,
            "it goes on from code on a well-known library",
        ),
        (
            goal in ("function", "script") and may_be_code,
            code,
            "the model reads it as a request for code",
        ),
        (task.uses_libraries, AGENT, "the project uses the library that it names"),
        (is_about_project, AGENT, "the model reads it as a question about the project"),
        (goal == "how" and task.libraries, EXPLAIN, "the model reads it as a how-to"),
        (True, AGENT_ALONE, "nothing shows that it needs no tools"),
    ]
    return next((strategy, reason) for applies, strategy, reason in rules if applies)

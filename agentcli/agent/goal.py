"""Asks the model what the user wants. It can read any language, which a rule cannot.

A small model sorts messages well only by examples: told the kinds in words, it gets half wrong.
"""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from typing import cast

from agentcli.agent.model import Model
from agentcli.agent.question import Goal
from agentcli.agent.task import Task
from agentcli.agent.tokens import excerpt
from agentcli.base.text import listed

MAX_TOKENS = 300  # of the question
MIN_LIKENESS = 0.8
_WITHOUT_EDITS = {
    "Which Django is the latest?": "fact",
    "I have orders in a list. I need a helper that takes them and returns the total.": "function",
    "How do I plot a line with matplotlib?": "how",
    "What is the way to shrink an image with Pillow? Make it a function called thumb.": "function",
    "Write a program that renames my photos.": "script",
    "Where do we send the mail?": "place",
    "Ist numpy kostenlos?": "fact",
    "¿Cómo hago una función sumar que reciba dos fechas?": "function",
    "Which code opens the socket?": "place",
    "Why is load(x) slow?": "how",
}
_WITH_EDITS = {  # A kind such as "other" would draw every message that is not worded as an order.
    "What does parse do?": "explain",
    "parse should accept None.": "change",
    "Rename parse to load.": "rename",
    "Move parse to a new file.": "move",
    "Décris load, sans rien modifier.": "explain",
    "Our files have tabs, and split_row('a\\tb') gives one field. I expected two.": "change",
    "How would you speed up load?": "explain",
    "Añade un parámetro a load.": "change",
    "Delete the function load.": "delete",
    "Write a function dump(rows) in io.py.": "change",
    "Schreib Tests für load.": "create",
    "Make a new script that shows how to call load.": "create",
}
_OF_RENAMES = {
    "Please call parse_line read_row from now on.": "parse_line -> read_row",
    "Rename the parameter n of top_words to limit.": "n -> limit",
    "Rename get_a to a, and get_b to b.": "get_a -> a, get_b -> b",
    "Rename old_id to key, but keep an alias.": "old_id -> key, and more",
    "TaskList statt JobQueue wäre ein besserer Name.": "JobQueue -> TaskList",
}
_OF_COPIES = {
    "parse_line is a poor name, read_row fits.": "rename",
    "Duplicate load_a as load_b.": "copy",
    "JobQueue soll TaskList heißen.": "rename",
    "Add dump_b, the same as dump_a.": "copy",
}
_OF_NAMES = {
    "I need the mean of a list. Name it average, please.": "average",
    "Write a function with requests that gets a URL and returns its status_code.": "none",
    "Die Funktion umrechnen soll Meilen in Kilometer wandeln.": "umrechnen",
    "Como ler um CSV com pandas? Quero uma função que receba o caminho.": "none",
    "Can Pillow shrink an image? A helper makeThumb, path in, bytes out.": "makeThumb",
}
_OF_LIBRARIES = {
    "arrow: shift(d), add a day\nLibrary: arrow": "use",
    "Write mean(xs) without numpy.\nLibrary: numpy": "avoid",
    "Ya tenemos rich. ¿Puede hacer una tabla?\nLibrary: rich": "use",
    "Write load(path). Its result goes to pandas later.\nLibrary: pandas": "avoid",
}
_OF_TESTS = {
    "Fix the failing tests.\nFailing: test_total": "mend",
    "Add a --verbose flag.\nFailing: test_total": "leave",
    "slug drops digits, and should not.\nFailing: test_slug_keeps_digits": "mend",
    "Corrige slug: pierde los dígitos.\nFailing: test_leap_year": "leave",
    "Mach die Tests wieder grün.\nFailing: test_load, test_save": "mend",
    "Rename parse to load.\nFailing: test_parse_empty": "leave",
}


def ask_goal(model: Model, task: Task) -> Goal:
    system, examples = "Say what each message asks for.", _WITH_EDITS
    if not task.may_edit:
        system += ' If it wants a function to be written, say "function".'
        examples = _WITHOUT_EDITS
    message = excerpt(task.text, MAX_TOKENS).text
    return cast(Goal, model.choose(system, message, examples) or "other")


def ask_new_name(model: Model, task: Task) -> tuple[str, str] | None:
    """Return the old name and the new, if the question has one such pair."""
    message = excerpt(task.text, MAX_TOKENS).text
    reply = model.ask("Say what each message renames.", message, _OF_RENAMES)
    pair = re.fullmatch(r"(?:\w+\.)*(\w+) -> (?:\w+\.)*(\w+)", reply.strip().strip('"'))
    words = set(re.findall(r"\w+", message, re.ASCII))
    if not pair or pair[2] not in words:
        return None
    # The model may mix a part of the new name into the old.
    old = get_close_matches(pair[1], words - {pair[2]}, 1, MIN_LIKENESS)
    return (old[0], pair[2]) if old else None


def wants_copy(model: Model, task: Task) -> bool:
    message = excerpt(task.text, MAX_TOKENS).text
    return model.choose("Say whether to rename or to copy.", message, _OF_COPIES) == "copy"


def ask_function_name(model: Model, task: Task) -> str:
    """Return the name that the question gives its function, or "". The model may invent one."""
    system = 'Say which name each message gives to the function that it asks for, or "none".'
    reply = model.ask(system, excerpt(task.text, MAX_TOKENS).text, _OF_NAMES)
    name = re.search(r"\w+", reply)
    return name[0] if name and name[0] != "none" else ""


def wants_library(model: Model, task: Task) -> bool:
    """A question may name a library only to rule it out."""
    message = f"{excerpt(task.text, MAX_TOKENS).text}\nLibrary: {', '.join(task.libraries)}"
    return model.choose("Say whether to use the library.", message, _OF_LIBRARIES) != "avoid"


def must_pass(model: Model, question: str, tests: Sequence[str]) -> bool:
    """Tests that already fail may be the task, or have nothing to do with it.

    In doubt they are, for a small model, whose failed attempts often do harm.
    """
    names = listed([test.rpartition("::")[2] for test in tests], 5)
    message = f"{excerpt(question, MAX_TOKENS).text}\nFailing: {names}"
    choice = model.choose("Say whether the message asks to mend those tests.", message, _OF_TESTS)
    return choice == "mend" if choice else model.provider.profile.is_small

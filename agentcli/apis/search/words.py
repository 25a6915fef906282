"""Splits names and questions into the words and stems that a search index holds."""

import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing

from agentcli.base.text import UNSPACED

TOKENIZER = "porter unicode61"
MAX_WORDS = 40
MAX_COMPOUND_LENGTH = 16
_FILLERS = frozenset(
    """
    a about also am an and are aren as at be because been but by can cannot could def did didn do
    does doesn don for from had has have how i if in instead into is isn it its just me my need of
    on one or our please python should so some something that the their them then there these they
    this to use using via want was way we were what when where which why will with won would you
    your
    """.split()
)
_QUOTED = re.compile(r"""`[^`]*`|"[^"]*"|(?<!\w)'[^']*'""")
# Groups of words that questions and documentation use for the same thing.
_SYNONYMS = [
    group.split()
    for group in """
    delete remove drop erase unlink | directory folder dir | regex regular pattern | create make new
    | run execute call launch | command shell subprocess | replace substitute sub
    | find search match
    | join concatenate merge combine | maximum max largest biggest | minimum min smallest
    | mean average | dictionary dict | string str text | integer int | current now
    | wait sleep delay pause | download retrieve fetch | save write dump export | load read parse
    | sort order | unique distinct | check test whether | index indices position | size length
    | absolute abs | environment env environ | filename path | convert cast turn | rename move
    """.split("|")
]


def split_names(text: str) -> str:
    """Put spaces between the words of camelCase and snake_case names."""
    return re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|_", " ", text)


def with_parts(name: str) -> str:
    """Return a name followed by its words, since people write "dataframe" and "data frame"."""
    return f"{name} {split_names(name)}"


def fragments(name: str) -> str:
    """Return the prefixes and suffixes of a name's words, so that "dir" can find `listdir`."""
    words = (word for word in split_names(name).split() if len(word) <= MAX_COMPOUND_LENGTH)
    cuts = ((word[:index], word[index:]) for word in words for index in range(1, len(word)))
    return " ".join(part for parts in cuts for part in parts if len(part) >= 3)


def without_names(question: str, names: Iterable[str]) -> str:
    """A library's name says where to search, and not what to find."""
    rest = question
    for name in map(re.escape, names):
        rest = re.sub(rf"(?ai)(?<![\w./@-]){name}(?:'s)?(?![\w/-]|\.\w)[?,.:]*", " ", rest)
    return " ".join(rest.split()) or question


def question_words(question: str) -> list[str]:
    """Return the words of a question that are worth searching for.

    Quoted text is usually the user's own data, so it counts only if there is nothing else. A
    docstring is no data.
    """
    question = re.sub(r"\"{3}|'{3}", " ", question)
    for text in (_QUOTED.sub(" ", question), question):
        words = re.findall(r"[^\W\d_]\w+", re.sub(UNSPACED, r" \g<0> ", split_names(text).lower()))
        if kept := [word for word in dict.fromkeys(words) if word not in _FILLERS]:
            return kept[:MAX_WORDS]
    return []


def names_spelt_out(question: str) -> dict[str, str]:
    """Map each name that two or three words in a row would make, such as `read_csv`, to them."""
    words = re.findall(r"[^\W_]+", split_names(question).lower())
    words = [word for word in words if word not in ("a", "an", "the")][:MAX_WORDS]
    runs = (words[at : at + size] for size in (2, 3) for at in range(len(words) - size + 1))
    return {joint.join(run): " ".join(run) for run in runs for joint in ("_", "")}


def stems_with_synonyms(words: list[str]) -> list[list[str]]:
    """Return a list for each word: its stem, and then the stems of its synonyms."""
    adjectives = [word.removesuffix("ly") for word in words if word[6:]]
    stems = _stems([*words, *adjectives, *(word for group in _SYNONYMS for word in group)])
    found = []
    for word in (word for word in words if word in stems):
        groups = (group for group in _SYNONYMS if stems[word] in map(stems.get, group))
        synonyms = (stems[synonym] for group in groups for synonym in group)
        adjective = stems.get(word.removesuffix("ly"), stems[word])  # The stemmer leaves adverbs.
        found.append(list(dict.fromkeys([stems[word], adjective, *synonyms])))
    return found


def _stems(words: list[str]) -> dict[str, str]:
    """Map each word to its stem, using the same SQLite tokenizer as the index."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f"CREATE VIRTUAL TABLE words USING fts5(word, tokenize='{TOKENIZER}')")
        db.execute("CREATE VIRTUAL TABLE places USING fts5vocab(words, instance)")
        db.executemany("INSERT INTO words VALUES (?)", ([word] for word in words))
        return {words[row - 1]: stem for row, stem in db.execute("SELECT doc, term FROM places")}

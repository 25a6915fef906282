"""How often the API that answers a CoNaLa question is among the first five results.

Usage: python -m benchmarks.docs_search ENVIRONMENT conala.jsonl [tuning|held-out]

Rows are {"question_id", "query", "apis"}. All questions of one post fall in the same half.
"""

import contextlib
import json
import sys
import tempfile
import zlib
from pathlib import Path

from agentcli.languages.python.docs.lookup import look_up
from benchmarks.libraries import open_library


def questions(path, half):
    for row in map(json.loads, Path(path).read_text(encoding="utf-8").splitlines()):
        post = row["question_id"].partition("-")[0]
        if zlib.crc32(post.encode()) % 2 == ["tuning", "held-out"].index(half):
            yield row


def is_answered(library, row):
    names = {entry.name.lower() for entry in look_up(library, row["query"], None, 5).entries}
    return not names.isdisjoint(api.lower() for api in row["apis"])


def main(environment, path, half="held-out"):
    environment, rows = Path(environment).absolute(), list(questions(path, half))
    with tempfile.TemporaryDirectory() as no_project, contextlib.chdir(no_project):
        library = open_library(environment)
        hits = sum(is_answered(library, row) for row in rows)
    print(f"{half}: {hits} of {len(rows)} ({hits / len(rows):.1%}; target 55%)")


if __name__ == "__main__":
    main(*sys.argv[1:])

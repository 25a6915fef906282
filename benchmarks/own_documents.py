"""Ranking, indexing speed and scale, on the sources of Python's documentation.

Usage: python -m benchmarks.own_documents FOLDER [ranking|tuning|indexing|scale...]

FOLDER is `html/_sources` of Debian's python3.11-doc.
"""

import contextlib
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from itertools import cycle, islice
from pathlib import Path

from agentcli.base.config.schema import DocumentSettings
from agentcli.base.paths import cache_dir
from agentcli.sources.documents import models, store
from agentcli.sources.documents.indexer import text_to_embed
from agentcli.sources.documents.search import CANDIDATES, fused, nearest
from agentcli.sources.documents.words import keywords_of
from benchmarks.timing import AGENT, compile_bytecode, seconds

INDEX = [AGENT, "index", "--yes"]
BARE_BATCHES = (1, 8, 32)


@contextlib.contextmanager
def indexed(folder):
    """The folder is the project, so its index is kept for the next run."""
    subprocess.run([*INDEX, "."], cwd=folder, check=True)
    with store.opened(store.path_for(folder)) as index:
        yield index


def ranking(folder, part="held-out"):
    questions = tomllib.loads(Path(__file__).with_name("own_questions.toml").read_text())[part]
    ranks = {"fused": [], "vector": [], "keyword": []}
    with indexed(folder) as index:
        embedder = models.load(DocumentSettings().model)
        for question, *answer in questions:
            by_word = index.matches(keywords_of(question), CANDIDATES)
            by_meaning = nearest(index, embedder.embed([question])[0], by_word)
            rankings = (by_word, by_meaning), ({}, by_meaning), (by_word, {})
            orders = (fused(question, *scores) for scores in rankings)
            for found, order in zip(ranks.values(), orders, strict=True):
                hits = (
                    rank
                    for rank, passage in enumerate(order[:10], 1)
                    if answers(index, passage, *answer)
                )
                found.append(next(hits, float("inf")))
    for name, found in ranks.items():
        first, five = (sum(rank <= most for rank in found) for most in (1, 5))
        mean = statistics.mean(1 / rank for rank in found)
        print(f"{name}: of {len(found)}, first {first}, in five {five}, MRR@10 {mean:.3f}")


def answers(index, number, page, *entries):
    chunk, path, _ = index.chunk(number)
    title = chunk.heading.split(" > ")[-1]
    is_entry = any(re.search(rf"\b{re.escape(entry)}\b", title) for entry in entries)
    return is_entry and path.name == f"{page}.rst.txt"


def indexing(folder):
    """The whole command, against the embedder alone on the same passages, at its best batch."""
    with tempfile.TemporaryDirectory() as name:
        project = Path(name).resolve()
        ours = seconds([*INDEX, folder / "howto"], cwd=project)
        with store.opened(store.path_for(project)) as index:
            numbers = range(1, index.summary().chunks + 1)
            texts = [text_to_embed(index.chunk(number)[0]) for number in numbers]
        again = seconds(INDEX, cwd=project)
        store.delete(project)
    bare = {size: bare_seconds(texts, size) for size in BARE_BATCHES}
    print(f"{len(texts)} passages: {ours:.1f} s; again {again:.2f} s; bare, by batch size: {bare}")
    print(f"speed against the bare embedder: {min(bare.values()) / ours:.2f} (target 0.8)")


def bare_seconds(texts, size):
    """ONNX Runtime as it comes, on all cores, with the texts sorted so that little is padded."""
    import numpy as np
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer, Truncation

    folder = cache_dir() / "embedders" / DocumentSettings().model.lower()
    session = InferenceSession(folder / "onnx/model_quantized.onnx")
    tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()
    started = time.perf_counter()
    limits = {"padding": None, "truncation": Truncation(256)}
    rows = sorted((tokenizer.encode(text, **limits).ids for text in texts), key=len)
    for first in range(0, len(rows), size):
        batch = rows[first : first + size]
        ids = np.array([row + [0] * (len(batch[-1]) - len(row)) for row in batch])
        inputs = {"input_ids": ids, "attention_mask": np.sign(ids), "token_type_ids": 0 * ids}
        session.run(None, inputs)
    return round(time.perf_counter() - started, 1)


def scale(folder):
    """Real passages and their vectors, repeated to make up the number."""
    with indexed(folder) as index:
        real = [pair for part in index.vectors() for pair in zip(*part, strict=True)]
        rows = [(index.chunk(number)[0], vector) for number, vector in real]
        model = index.summary().model, index.fingerprint
    for count in (10_000, 100_000):
        with tempfile.TemporaryDirectory() as name:
            project = Path(name).resolve()
            size = fill(project, list(islice(cycle(rows), count)), model)
            runs = [timed_query(project) for _ in range(7)]
            store.delete(project)
        wait, memory = map(statistics.median, zip(*runs, strict=True))
        print(f"{count:,} passages: {size / 1e6:.0f} MB; a query {wait:.2f} s, {memory:.0f} MB")


def fill(project, rows, model):
    (file := project / "all.txt").touch()
    with store.opened_or_new(project) as index:
        index.put(file, store.Stamp.of(file), b"", (chunk for chunk, _ in rows))
        index.start_vectors(*model)
        index.add_vectors(enumerate((vector for _, vector in rows), 1))
        index.commit()
        return index.summary().size


def timed_query(project):
    """Seconds, and the peak of memory. A small parent keeps our own memory out of it."""
    probe = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    probe += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)"
    query = [AGENT, "docs", "--local", "how do I read a file line by line"]
    run = subprocess.run([sys.executable, "-c", probe, *query], cwd=project, capture_output=True)
    return seconds(query, cwd=project), int(run.stderr) / 1024


def main(folder, *parts):
    compile_bytecode()
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    named = {"ranking": ranking, "indexing": indexing, "scale": scale}
    for part in parts or named:
        (named | {"tuning": lambda path: ranking(path, "tuning")})[part](Path(folder).resolve())


if __name__ == "__main__":
    main(*sys.argv[1:])

"""A tiny real embedding model, and a tiny real PDF."""

import io

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

MEANINGS = ["car automobile vehicle", "repair mend fix", "holiday vacation leave", "model words"]


def embedding_model(meanings=MEANINGS):
    """Its files by name. The words of a meaning share a vector, and other words have none."""
    words = {word: at for at, group in enumerate(meanings) for word in group.split()}
    vocabulary = {"[UNK]": 0} | {word: number for number, word in enumerate(words, 1)}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, "[UNK]"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    axes = np.eye(len(meanings), dtype=np.float32)
    table = np.array([0 * axes[0], *(axes[at] for at in words.values())])
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["vectors"])],
        "meanings",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, None])],
        [helper.make_tensor_value_info("vectors", TensorProto.FLOAT, [1, None, len(meanings)])],
        [numpy_helper.from_array(table, "table")],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    return {"onnx/model.onnx": model.SerializeToString(), "tokenizer.json": tokenizer.to_str()}


def pdf_of(*pages, password=None):
    writer = PdfWriter()
    font = _dictionary(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica")
    for text in pages:
        page = writer.add_blank_page(600, 800)
        page[NameObject("/Resources")] = _dictionary(Font=_dictionary(F1=font))
        content = ContentStream(None, writer)
        content.set_data(f"BT /F1 12 Tf 50 700 Td ({text}) Tj ET".encode())
        page.replace_contents(content)
    if password:
        writer.encrypt(password)
    writer.write(data := io.BytesIO())
    return data.getvalue()


def _dictionary(**entries):
    return DictionaryObject(
        {
            NameObject(f"/{key}"): NameObject(value) if isinstance(value, str) else value
            for key, value in entries.items()
        }
    )

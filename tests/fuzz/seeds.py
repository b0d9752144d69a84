"""Writes small valid files for a fuzzer to start from. Usage: seeds.py READER FOLDER"""

import json
import random
import sys
from pathlib import Path

import folders
import models
import numpy as np

import gguf


def write_npy(folder):
    types = ["?", "i1", ">i2", "i4", "u8", ">i8", "f2", "f4", ">f8", "g", "c8", "U2", "i4,f4"]
    shapes = [(), (3,), (2, 3), (0, 5), (1, 2, 2)]
    for i, dtype in enumerate(types):
        for j, shape in enumerate(shapes):
            with open(folder / f"{i}-{j}.npy", "wb") as file:
                array = np.ones(shape, dtype, "CF"[i % 2])
                np.lib.format.write_array(file, array, version=(1 + (i + j) % 3, 0))


def write_gguf(folder):
    kinds = gguf.GGUFValueType
    samples = {kinds.STRING: "text", kinds.ARRAY: [[1], [2, 3]]}
    for i, tensor_type in enumerate(gguf.GGMLQuantizationType):
        writer = gguf.GGUFWriter(folder / f"{tensor_type.name}.gguf", "llama")
        kind = kinds(i % len(kinds))
        value = samples.get(kind, 1)
        writer.add_key_value("one", value, kind)
        writer.add_key_value("two", [value] * 2, kinds.ARRAY, kind)
        if i % 3 == 0:
            writer.add_custom_alignment(1 << (i % 7))
        if i % 4 == 0:
            writer.add_uint16("split.no", 0)
            writer.add_uint16("split.count", 1)
        row = np.ones((1, gguf.GGML_QUANT_SIZES[tensor_type][1]), "u1")
        writer.add_tensor("a", row, raw_dtype=tensor_type)
        writer.add_tensor("b", np.ones([2] * (i % 5), "f2"))
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()


def write_llm(folder):
    """Tiny models and bare vocabularies, so that most mutations hit a setting or a token."""
    kind, ids = models.Kind, {"bos_token_id": 0, "eos_token_id": 1}
    added = [(["<s>", "</s>"], kind.CONTROL), (["<think>", "  "], kind.USER_DEFINED)]
    pieces = [(["<0xFF>"], kind.BYTE), (["▁", "a", "b", "1", "ab", "▁ab", "\n"], kind.NORMAL)]
    words = [(["Ġ", "a", "b", "1", "ÿ", "ab", "Ġab", "11"], kind.NORMAL)]
    vocabularies = [models.vocabulary_metadata(added + pieces, "llama", scores=[0.5] * 12, **ids)]
    vocabularies += [
        models.vocabulary_metadata(added + words, "gpt2", pre=pre, merges=["a b", "Ġ ab"], **ids)
        for pre in ("llama-bpe", "falcon")
    ]

    def cut(tensors):
        by_token = ("token_embd.weight", "output.weight")
        return tensors | {name: tensors[name][:12] for name in by_token if name in tensors}

    forms = [
        {"architecture": "llama", "matrix_type": models.Type.F16, "width": 4, "hidden": 2},
        {"architecture": "qwen2", "matrix_type": models.Type.Q4_0, "width": 32, "hidden": 32},
        {"architecture": "qwen3", "head_size": 4, "width": 4, "hidden": 2},
    ]
    for i, (vocabulary, form) in enumerate(zip(vocabularies, forms, strict=True)):
        for name, tensors in (("model", cut), ("vocabulary", lambda _: {})):
            options = {"layers": 1, "heads": 2, "kv_heads": 1, "tied": i > 0, "tensors": tensors}
            path = folder / f"{name}-{i}.gguf"
            models.write_model(path, vocabulary=None, metadata=vocabulary, **options, **form)
            with open(path, "ab") as file:
                file.write(b"<s>ab  ab\xff111<think> a\n</s>" * 2)


def write_convert(folder):
    shape = models.Shape(width=2, layers=1, heads=1, kv_heads=1, hidden=2)
    (folder / "weights").write_bytes(
        folders.safetensors(folders.decoder_tensors("qwen2", shape, 2))
    )
    words = {"vocab": {"a": 0, "b": 1, "ab": 2}, "merges": [["a", "b"]], "byte_fallback": True}
    files, _ = folders.bert_files()
    for name, tokenizer in {
        "llama": {"model": words, "added_tokens": [{"id": 3, "content": "<s>"}]},
        "qwen2": {"model": words, "pre_tokenizer": {"type": "ByteLevel"}},
        "bert": files["tokenizer.json"],
    }.items():
        config = folders.config(name, shape, 70) | {"rope_scaling": {"type": "llama3"}}
        (folder / name).write_text(
            json.dumps({"config": config, "tokenizer": tokenizer, "names": {"bos_token": "<s>"}})
        )


def write_template(folder):
    from test_templates import EXPRESSIONS, STATEMENTS

    for i, source in enumerate([f"{{{{ {x} }}}}" for x in EXPRESSIONS.split("\n")] + STATEMENTS):
        (folder / f"template-{i}").write_text(source, encoding="utf-8")


def write_schema(folder):
    from test_schemas import random_schema

    for seed in range(40):
        schema = {"$defs": {"a": random_schema(random.Random(seed))}}
        schema["anyOf"] = [{"$ref": "#/$defs/a"}, {"items": {"$ref": "#"}}][: 1 + seed % 2]
        (folder / f"schema-{seed}").write_text(json.dumps(schema))


def write_request(folder):
    template = "{# <tool_call> #}{{ messages | tojson }}{{ tools | tojson }}{{ x }}"
    small = {"layers": 1, "width": 8, "hidden": 8, "heads": 1, "kv_heads": 1, "context": 1024}
    models.write_model(folder.parent / "request.gguf", chat_template=template, **small)
    call = {"id": "1", "function": {"name": "f", "arguments": "{}"}}
    asked = [{"role": "user", "content": [{"type": "text", "text": "a"}]}]
    tools = [{"type": "function", "function": {"name": "f", "strict": True, "parameters": {}}}]
    shape = {"type": "json_schema", "json_schema": {"schema": {"enum": [1, "a"]}}}
    bodies = [
        {"messages": [*asked, {"role": "assistant", "tool_calls": [call]}], "tools": tools},
        {"messages": asked, "tools": tools, "tool_choice": "required", "stream": True},
        {"messages": asked, "response_format": shape, "chat_template_kwargs": {"x": 1}},
        {"messages": asked, "logprobs": True, "top_logprobs": 2, "reasoning_effort": "none"},
        {"prompt": [1, 5], "logprobs": 1, "stop": ["a"], "logit_bias": {"7": -3}, "seed": 1},
        {"prompt": "a", "temperature": 0.5, "top_p": 0.9, "frequency_penalty": 1, "max_tokens": 3},
    ]
    for i, body in enumerate(bodies):
        (folder / f"request-{i}").write_text(json.dumps(body))


if __name__ == "__main__":
    globals()[f"write_{sys.argv[1]}"](Path(sys.argv[2]))

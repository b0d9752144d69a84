"""Writes generated models as Hugging Face lays them out: JSON files and safetensors."""

import json
import struct

import models
import numpy as np

LAYER_NAMES = {
    "attn_norm": "input_layernorm",
    "ffn_norm": "post_attention_layernorm",
    "attn_output": "self_attn.o_proj",
    **{f"attn_{part}": f"self_attn.{part}_proj" for part in "qkv"},
    **{f"attn_{part}_norm": f"self_attn.{part}_norm" for part in "qk"},
    **{f"ffn_{part}": f"mlp.{part}_proj" for part in ("gate", "up", "down")},
}
END_NAMES = {"token_embd": "model.embed_tokens", "output_norm": "model.norm", "output": "lm_head"}
BERT_WORDS = [
    "[PAD]",
    "[UNK]",
    "[CLS]",
    "[SEP]",
    "[MASK]",
    *"abcdefghijklmnopqrstuvwxyz.,!",
    *(f"##{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"),
    "hello",
    "world",
    "##ing",
    "the",
]


def safetensors(tensors):
    entries, data = {"__metadata__": {"format": "pt"}}, b""
    for name, values in tensors.items():
        span = [len(data), len(data) + values.nbytes]
        entries[name] = {
            "dtype": f"F{8 * values.itemsize}",
            "shape": values.shape,
            "data_offsets": span,
        }
        data += values.tobytes()
    text = json.dumps(entries).encode()
    return struct.pack("<Q", len(text)) + text + data


def config(model_type, shape, tokens):
    return {
        "model_type": model_type,
        "max_position_embeddings": shape.context,
        "hidden_size": shape.width,
        "intermediate_size": shape.hidden,
        "num_hidden_layers": shape.layers,
        "num_attention_heads": shape.heads,
        "num_key_value_heads": shape.kv_heads,
        "vocab_size": tokens,
        "layer_norm_eps" if model_type == "bert" else "rms_norm_eps": 1e-5,
    }


def decoder_tensors(model_type, shape, tokens):
    renamed = {}
    for name, values in models.weights(model_type, shape, tokens, seed=0).items():
        *place, stem, ending = name.split(".")
        start = f"model.layers.{place[1]}.{LAYER_NAMES[stem]}" if place else END_NAMES[stem]
        is_turned = model_type == "llama" and stem in ("attn_q", "attn_k")
        halves = (
            values.reshape(-1, shape.width // shape.heads // 2, 2, shape.width).swapaxes(1, 2)
            if is_turned
            else values
        )
        renamed[f"{start}.{ending}"] = halves.reshape(values.shape)
    return renamed


def decoder_files(model_type="llama", shape=None):
    """By name, the files of the model that write_model() gives with the "bpe" vocabulary."""
    shape, tokens = shape or models.Shape(), models.tokens_of("bpe")
    special = ["<s>", "</s>", *models.MARKERS]
    tokenizer = {
        "added_tokens": [
            {"id": tokens.index(text), "content": text, "special": True} for text in special
        ],
        "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": False},
        "model": {
            "vocab": {text: number for number, text in enumerate(tokens) if text not in special},
            "merges": [
                merge.split(" ") for merge in models.VOCABULARIES["bpe"]["tokenizer.ggml.merges"]
            ],
        },
    }
    return {
        "config.json": config(model_type, shape, len(tokens)),
        "tokenizer.json": tokenizer,
        "tokenizer_config.json": {
            "bos_token": "<s>",
            "eos_token": {"content": "</s>"},
            "model_max_length": 10**30,
        },
        "model.safetensors": safetensors(decoder_tensors(model_type, shape, len(tokens))),
    }


def bert_files():
    shape, random = models.Shape(kv_heads=4, context=40), np.random.default_rng(3)
    width, tensors = shape.width, {}

    def add(name, *sizes, has_bias=True):
        values = random.normal(0, sizes[-1] ** -0.5, sizes) + (len(sizes) == 1)
        tensors[f"{name}.weight"] = values.astype(np.float32)
        if has_bias:
            tensors[f"{name}.bias"] = random.normal(0, 0.1, sizes[0]).astype(np.float32)

    for name, rows in (("word", len(BERT_WORDS)), ("position", shape.context), ("token_type", 2)):
        add(f"embeddings.{name}_embeddings", rows, width, has_bias=False)
    add("embeddings.LayerNorm", width)
    add("pooler.dense", width, width)
    for start in (f"encoder.layer.{layer}" for layer in range(shape.layers)):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            add(f"{start}.attention.{name}", width, width)
        add(f"{start}.attention.output.LayerNorm", width)
        add(f"{start}.intermediate.dense", shape.hidden, width)
        add(f"{start}.output.dense", width, shape.hidden)
        add(f"{start}.output.LayerNorm", width)
    tokenizer = {
        "added_tokens": [
            {"id": number, "content": text, "special": True}
            for number, text in enumerate(BERT_WORDS[:5])
        ],
        "normalizer": {"type": "BertNormalizer", "lowercase": True},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "vocab": {text: number for number, text in enumerate(BERT_WORDS)},
        },
    }
    return {
        "config.json": config("bert", shape, len(BERT_WORDS)),
        "tokenizer.json": tokenizer,
        "tokenizer_config.json": {"cls_token": "[CLS]", "sep_token": "[SEP]"},
        "model.safetensors": safetensors(tensors),
    }, tensors


def as_bytes(content):
    return content if isinstance(content, bytes) else json.dumps(content, indent=1).encode()


def write_folder(folder, files):
    for name, content in files.items():
        if content is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(as_bytes(content))
    return folder

"""Writes models of Llama-3.2-1B's shape with seeded random weights, for timing.

llama-quantize is given the model with a few rows of each matrix, and those rows are then repeated.
So each tensor has the type that the real model's would, at a hundredth of the work.
"""

import argparse
import itertools
import string
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import gguf

ROOT = Path(__file__).resolve().parents[1]
WIDTH, LAYERS, HEADS, KV_HEADS, HIDDEN, TOKENS = 2048, 16, 32, 8, 8192, 128256
HEAD_SIZE = WIDTH // HEADS
SPECIAL_TOKENS = 256
DISTINCT_ROWS = 31


def shapes() -> Iterator[tuple[str, tuple[int, ...]]]:
    """Each matrix is [outputs, inputs]."""
    yield "rope_freqs", (HEAD_SIZE // 2,)
    yield "token_embd", (TOKENS, WIDTH)
    yield "output_norm", (WIDTH,)
    block = {
        "attn_norm": (WIDTH,),
        "attn_q": (WIDTH, WIDTH),
        "attn_k": (KV_HEADS * HEAD_SIZE, WIDTH),
        "attn_v": (KV_HEADS * HEAD_SIZE, WIDTH),
        "attn_output": (WIDTH, WIDTH),
        "ffn_norm": (WIDTH,),
        "ffn_gate": (HIDDEN, WIDTH),
        "ffn_up": (HIDDEN, WIDTH),
        "ffn_down": (WIDTH, HIDDEN),
    }
    for layer, (name, shape) in itertools.product(range(LAYERS), block.items()):
        yield f"blk.{layer}.{name}", shape


def add_vocabulary(writer: gguf.GGUFWriter) -> None:
    """Bytes, then words of two and three letters, with about as many merges as Llama 3 has."""
    characters = [chr(code) for code in (*range(33, 127), *range(161, 173), *range(174, 324))]
    letters = "Ġ" + string.ascii_letters
    words = ["".join(word) for size in (2, 3) for word in itertools.product(letters, repeat=size)]
    plain = [*characters, *words][: TOKENS - SPECIAL_TOKENS]
    special = ["begin_of_text", "end_of_text", "start_header_id", "end_header_id", "eot_id"]
    special += [f"reserved_special_token_{i}" for i in range(SPECIAL_TOKENS - len(special))]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("llama-bpe")
    writer.add_token_list(plain + [f"<|{name}|>" for name in special])
    kinds = [gguf.TokenType.NORMAL] * len(plain) + [gguf.TokenType.CONTROL] * len(special)
    writer.add_token_types(kinds)
    writer.add_token_merges([f"{w[:cut]} {w[cut:]}" for w in plain for cut in range(1, len(w))])
    writer.add_bos_token_id(len(plain))
    writer.add_eos_token_id(len(plain) + special.index("eot_id"))


def new_writer(path: Path) -> gguf.GGUFWriter:
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_name("Random weights in the shape of Llama-3.2-1B")
    writer.add_context_length(131072)
    writer.add_embedding_length(WIDTH)
    writer.add_block_count(LAYERS)
    writer.add_feed_forward_length(HIDDEN)
    writer.add_head_count(HEADS)
    writer.add_head_count_kv(KV_HEADS)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_rope_freq_base(500000.0)
    return writer


def finish(writer: gguf.GGUFWriter) -> None:
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def write_sample(path: Path) -> None:
    writer, random = new_writer(path), np.random.default_rng(1)
    for name, shape in shapes():
        values: NDArray[Any] = np.ones(shape[-1], np.float32)
        if len(shape) == 2:
            values = random.standard_normal((DISTINCT_ROWS, shape[1]), np.float32) / shape[1] ** 0.5
        writer.add_tensor(f"{name}.weight", values)
    finish(writer)


def write_whole(sample: Path, path: Path) -> None:
    reader, writer = gguf.GGUFReader(sample), new_writer(path)
    for key in ("general.file_type", "general.quantization_version"):
        writer.add_uint32(key, reader.fields[key].contents())
    add_vocabulary(writer)
    tensors = {tensor.name: tensor for tensor in reader.tensors}
    for name, shape in shapes():
        tensor = tensors[f"{name}.weight"]
        whole = np.resize(tensor.data, (*shape[:-1], tensor.data.shape[-1]))
        writer.add_tensor(tensor.name, whole, raw_dtype=tensor.tensor_type)
    finish(writer)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="receives shaped-1b-TYPE.gguf")
    parser.add_argument("types", nargs="+", help="as llama-quantize names them")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=arguments.folder) as work:
        sample, quantized, whole = (Path(work, name) for name in ("sample", "quantized", "whole"))
        write_sample(sample)
        for name in arguments.types:
            # Without --pure, llama-quantize keeps MXFP4 for experts, and this model has none.
            mix = ["--pure"] if name.lower() == "mxfp4_moe" else []
            command: list[str | Path] = [
                ROOT / ".tools/llama-oracle/bin/llama-quantize",
                *mix,
                sample,
                quantized,
                name,
            ]
            result = subprocess.run(command, capture_output=True, text=True, check=False)
            if result.returncode:
                print(f"{parser.prog}: llama-quantize failed:\n{result.stderr}", file=sys.stderr)
                return 1
            write_whole(quantized, whole)
            whole.replace(arguments.folder / f"shaped-1b-{name.lower()}.gguf")
    return 0


if __name__ == "__main__":
    sys.exit(main())

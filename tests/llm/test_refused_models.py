"""What the forward pass would have to ignore or guess is refused, by name."""

import numpy as np
import pytest
from commands import BUILD
from llm_engines import Engine, fulmen_driver
from models import Type, write_model


def setting(key, value):
    return {"metadata": {f"llama.{key}": value}}


def tensor(name, *shape, dtype=np.float32):
    return {"tensors": {name: np.ones(shape, dtype)}}


CASES = {
    '"mamba"': {"architecture": "mamba"},
    r'"odd\\x1b': {"architecture": "odd\x1b[2J"},
    '"dynamic"': setting("rope.scaling.type", "dynamic"),
    "dimension_count is 18": setting("rope.dimension_count", 18),
    "lacks the setting llama.expert_used_count": setting("expert_count", 8),
    "clamp_kqv is 8": setting("attention.clamp_kqv", 8.0),
    "prism.rotation": {"metadata": {"prism.rotation": 1}},
    "value_length is 8": setting("attention.value_length", 8),
    "llama.logit_scale": setting("logit_scale", 0.5),
    "lacks the setting llama.block_count": setting("block_count", None),
    "lacks the setting llama.attention.layer_norm": setting(
        "attention.layer_norm_rms_epsilon", None
    ),
    "block_count is 100000": setting("block_count", 100000),
    "embedding_length": setting("embedding_length", "64"),
    "freq_base": setting("rope.freq_base", float("nan")),
    "no multiple of head_count_kv, 3": setting("attention.head_count_kv", 3),
    "even number": {"head_size": 7},
    "lacks the tensor blk.2.attn_norm": setting("block_count", 3),
    'has the tensor "blk.1.': setting("block_count", 1),
    "lacks the tensor blk.1.ffn_up.weight": {"tensors": {"blk.1.ffn_up.weight": None}},
    "blk.0.ffn_gate_inp.weight": tensor("blk.0.ffn_gate_inp.weight", 8, 64),
    "attn_k.weight is 64x64.* 32x64": tensor("blk.0.attn_k.weight", 64, 64),
    "output_norm.weight.*F64": tensor("output_norm.weight", 64, dtype=np.float64),
    "ffn_up.weight.*NVFP4": {
        "tensors": {"blk.0.ffn_up.weight": (np.zeros((96, 36), np.uint8), Type.NVFP4)}
    },
    "rope_freqs.weight holds 0": {"tensors": {"rope_freqs.weight": np.zeros(8, np.float32)}},
    "token_embd.weight has 300": tensor("token_embd.weight", 300, 64) | {"tied": True},
    "a vocabulary at most": {"tensors": lambda _: {}},
}


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    driver = fulmen_driver(BUILD, tmp_path_factory.mktemp("fulmen"))
    return lambda path: Engine(driver, path, "int8", 8, threads=1).close()


@pytest.mark.parametrize("cause", CASES)
def test_the_cause_is_named(load, tmp_path, cause):
    with pytest.raises(RuntimeError, match=f"status 1: .*{cause}"):
        load(write_model(tmp_path / "model.gguf", **CASES[cause]))


def test_a_missing_part_is_named(load, tmp_path):
    first = write_model(tmp_path / "model.gguf", tensors_per_file=8)
    load(first)
    (tmp_path / "model-00002-of-00003.gguf").unlink()
    with pytest.raises(RuntimeError, match=r"status 1: .*model-00002-of-00003"):
        load(first)

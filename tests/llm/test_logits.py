"""Logits against llama.cpp's, on generated models."""

import subprocess

import numpy as np
import pytest
from architectures import DESIGNS, write_design
from commands import BUILD, ROOT, lacks
from llm_engines import Engine, fulmen_driver, llama_driver, relative_error
from models import Type, tokens_of, write_model

ORACLE = ROOT / ".tools/llama-oracle"
LIMIT = 0.005
TOKENS = np.random.default_rng(1).integers(len(tokens_of("bpe")), size=1100).tolist()
SHORT = TOKENS[:100]
# As in Llama 3, only the slow rotations are divided.
FREQUENCIES = {"rope_freqs.weight": np.array([1, 1, 1, 1, 1, 1, 2.5, 8], np.float32)}

LONG_CASES = {
    "llama": {},
    "qwen2": {"architecture": "qwen2", "vocabulary": "bpe", "tied": True},
    "qwen3": {"architecture": "qwen3", "vocabulary": "bpe", "head_size": 32},
    "frequency factors": {"tensors": FREQUENCIES},
    "base": {"metadata": {"llama.rope.freq_base": 500000.0}},
    "linear scaling": {
        "metadata": {"llama.rope.scaling.type": "linear", "llama.rope.scaling.factor": 4.0}
    },
}
SHORT_CASES = {
    "as many key heads as heads": {"kv_heads": 4},
    "one key head": {"kv_heads": 1},
    "groups of seven": {"architecture": "qwen2", "width": 112, "heads": 7, "kv_heads": 1},
    "heads narrower than their share": {"head_size": 8},
    "heads of 128": {"architecture": "qwen3", "head_size": 128, "tied": True},
    "heads of 20": {"width": 60, "heads": 3, "kv_heads": 1, "hidden": 77},
    "heads of 6": {"architecture": "qwen3", "head_size": 6},
    "tied": {"tied": True},
    "no vocabulary": {"vocabulary": None},
    "defaults": {
        "kv_heads": 4,
        "metadata": {"llama.rope.freq_base": None, "llama.attention.head_count_kv": None},
    },
    "large epsilon": {
        "architecture": "qwen3",
        "metadata": {"qwen3.attention.layer_norm_rms_epsilon": 0.25},
    },
    "older key for linear scaling": {"metadata": {"llama.rope.scale_linear": 2.0}},
    "factor with no type of scaling": {"metadata": {"llama.rope.scaling.factor": 2.0}},
    "factor that its type turns off": {
        "metadata": {"llama.rope.scaling.type": "none", "llama.rope.scaling.factor": 2.0}
    },
    "split": {"tensors_per_file": 8},
    "f16": {"matrix_type": Type.F16},
    "bf16": {"matrix_type": Type.BF16, "tied": True},
}


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    if not (ORACLE / ".complete").exists():
        lacks("llama.cpp: run tools/setup.sh llama_oracle")
    return runner(llama_driver(ORACLE, tmp_path_factory.mktemp("llama")), "plain")


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    return runner(fulmen_driver(BUILD, tmp_path_factory.mktemp("fulmen")), "int8")


def runner(driver, default_mode):
    def logits(model, tokens, mode=default_mode):
        with Engine(driver, model, mode, len(tokens), threads=1) as engine:
            return engine.logits(tokens)

    return logits


@pytest.fixture
def model(tmp_path):
    return lambda name="model", **options: write_model(tmp_path / f"{name}.gguf", **options)


def errors(found, expected):
    """One for each 50 positions, so that a fault at a few cannot hide among the rest."""
    return [
        relative_error(found[start : start + 50], expected[start : start + 50])
        for start in range(0, len(expected), 50)
    ]


@pytest.mark.parametrize("case", [*LONG_CASES, *SHORT_CASES])
def test_logits_match(ours, theirs, model, case):
    path = model(**(LONG_CASES | SHORT_CASES)[case])
    tokens = TOKENS if case in LONG_CASES else SHORT
    assert np.max(errors(ours(path, tokens), theirs(path, tokens))) <= LIMIT


@pytest.mark.parametrize("name", DESIGNS)
def test_each_architecture_matches_only_with_its_feature(ours, theirs, tmp_path, name):
    path, tokens = write_design(tmp_path / "model.gguf", name), TOKENS[:300]
    expected = theirs(path, tokens)
    # Where two experts nearly tie, rounding decides, and the next few tokens' logits then differ.
    share = 0.8 if "expert_count" in DESIGNS[name]["keys"] else 1

    def error(model):
        return np.quantile(list(map(relative_error, ours(model, tokens), expected)), share)

    assert error(path) <= LIMIT
    assert error(write_design(tmp_path / "plain.gguf", name, has_feature=False)) > 4 * LIMIT


def pairs_as_halves(tensors):
    """Reorders each head's rows, so that rotating its halves is rotating the original's pairs."""
    return {
        name: values.reshape(-1, 8, 2, 64).swapaxes(1, 2).reshape(values.shape)
        if name.endswith(("attn_q.weight", "attn_k.weight"))
        else values
        for name, values in tensors.items()
    }


@pytest.mark.parametrize(
    "mistake",
    [
        {"tensors": pairs_as_halves},
        {"metadata": {"llama.rope.freq_base": 10100.0}},
        {"tensors": FREQUENCIES},
        {"metadata": {"llama.rope.scale_linear": 1.001}},
    ],
    ids=["pairing", "base", "frequency factors", "scale"],
)
def test_a_wrong_rope_would_fail(ours, theirs, model, mistake):
    found, expected = ours(model("wrong", **mistake), TOKENS), theirs(model(), TOKENS)
    assert errors(found, expected)[-1] > 4 * LIMIT


@pytest.mark.parametrize(
    "name", ["q8_0", "q4_0", "q5_1", "q2_k", "q3_k_m", "q4_k_m", "q5_k_m", "iq4_xs"]
)
def test_quantized_logits_match(ours, theirs, model, tmp_path, name):
    """The judge gets the weights as it decodes them itself, so its own int8 adds no error."""
    shape = {"width": 256, "hidden": 256, "kv_heads": 1, "layers": 1, "tied": name != "q5_k_m"}
    quantized, decoded = tmp_path / "quantized.gguf", tmp_path / "decoded.gguf"
    for files in ([model(**shape), quantized, name], [quantized, decoded, "f32"]):
        command = [ORACLE / "bin/llama-quantize", "--allow-requantize", *files, "1"]
        subprocess.run(command, check=True, capture_output=True)
    expected = theirs(decoded, SHORT)
    exact, rounded = ours(quantized, SHORT, "exact"), ours(quantized, SHORT, "int8")
    assert np.max(errors(exact, expected)) <= LIMIT
    assert np.max(errors(rounded, expected)) <= 0.03

"""fulmen embed, against BERT as its paper has it."""

import json

import folders
import models
import numpy as np
import pytest
from scipy.special import erf, softmax

TEXTS = {
    "Hello, WORLDing!": ["hello", ",", "world", "##ing", "!"],
    "thé 中 ab": ["the", "[UNK]", "a", "##b"],
}


def reference(tensors, pieces, pooling):
    def linear(x, name):
        return x @ tensors[f"{name}.weight"].T + tensors[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
        return x * tensors[f"{name}.LayerNorm.weight"] + tensors[f"{name}.LayerNorm.bias"]

    ids = [folders.BERT_WORDS.index(piece) for piece in ["[CLS]", *pieces, "[SEP]"]]
    rows = {"word": ids, "position": range(len(ids)), "token_type": [0]}
    x = norm(
        sum(tensors[f"embeddings.{name}_embeddings.weight"][list(at)] for name, at in rows.items()),
        "embeddings",
    )
    for at in ("encoder.layer.0", "encoder.layer.1"):
        q, k, v = (
            linear(x, f"{at}.attention.self.{name}").reshape(-1, 4, 16).swapaxes(0, 1)
            for name in ("query", "key", "value")
        )
        mixed = (softmax(q @ k.swapaxes(1, 2) / 4, axis=2) @ v).swapaxes(0, 1).reshape(x.shape)
        x = norm(x + linear(mixed, f"{at}.attention.output.dense"), f"{at}.attention.output")
        hidden = linear(x, f"{at}.intermediate.dense")
        x = norm(
            x + linear(hidden * (1 + erf(hidden / 2**0.5)) / 2, f"{at}.output.dense"),
            f"{at}.output",
        )
    pooled = x[0] if pooling == "cls_token" else x.mean(0)
    return pooled / np.linalg.norm(pooled)


@pytest.fixture
def bert(fulmen, tmp_path):
    def make(pooling="mean_tokens"):
        files, tensors = folders.bert_files()
        folders.write_folder(
            tmp_path, files | {"1_Pooling/config.json": {f"pooling_mode_{pooling}": True}}
        )
        fulmen("convert", ".", "--type", "f16")
        return tensors

    return make


@pytest.mark.parametrize("pooling", ["mean_tokens", "cls_token"])
def test_embeddings_match(fulmen, bert, pooling):
    tensors = bert(pooling)
    lines = fulmen("embed", "f16.gguf", "--json", input="\n".join(TEXTS)).stdout.splitlines()
    expected = [reference(tensors, pieces, pooling) for pieces in TEXTS.values()]
    np.testing.assert_allclose([json.loads(line) for line in lines], expected, atol=1e-3)


def test_a_line_gives_the_same_however_it_arrives(fulmen, bert):
    bert()
    alone = "".join(fulmen("embed", "f16.gguf", "-p", text, "-t", 1).stdout for text in TEXTS)
    saved = "\ufeff" + "\r\n\r\n".join([*TEXTS] * 200) + "\r\n"
    assert fulmen("embed", "f16.gguf", "-t", 3, input=saved).stdout == alone * 200


def test_misuse_is_named(fulmen, bert, tmp_path):
    bert()
    result = fulmen("embed", "f16.gguf", input="a\n" + "a " * 50, status=1)
    assert "line 2 has 52 tokens" in result.stderr
    assert result.stdout == ""
    assert "no text" in fulmen("embed", "f16.gguf", input="\n \n", status=1).stderr
    assert "fulmen embed" in fulmen("run", "f16.gguf", "-p", "a", status=1).stderr
    decoder = models.write_model(tmp_path / "decoder.gguf")
    assert "only a bert" in fulmen("embed", decoder, "-p", "a", status=1).stderr

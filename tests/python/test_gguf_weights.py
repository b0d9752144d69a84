"""GGUF files, against the gguf package's own reader and decoders."""

import numpy as np
import pytest
from models import Type, tokens_of, write_model

import gguf

NAME = "blk.0.ffn_up.weight"


@pytest.mark.parametrize(
    "kind", [Type.F32, Type.F16, Type.BF16, Type.Q8_0, Type.Q4_0, Type.Q5_1, Type.MXFP4]
)
def test_tensors_are_weights(fulmen, rng, tmp_path, kind):
    path = write_model(tmp_path / "model.gguf", vocabulary=None, layers=1, matrix_type=kind)
    theirs = {tensor.name: tensor for tensor in gguf.GGUFReader(path).tensors}
    with fulmen.GGUF(path) as file:
        assert list(file.tensors) == list(theirs)
        assert file.tensors[NAME] == fulmen.Tensor(kind.name, (96, 64))
        exact, rounded = file.weights(NAME), file.weights(NAME, precision="int8")

    w = gguf.dequantize(theirs[NAME].data, kind).astype("f8")
    x = rng.standard_normal((2, 5, 64), "f4")
    np.testing.assert_allclose(x @ exact, x @ w.T, atol=1e-5)
    bound = abs(x).max() / 254 * abs(w).sum(axis=1) + 1e-5
    assert (abs(x @ rounded - x @ w.T) <= bound).all()


def test_metadata(fulmen, tmp_path):
    values = {"yes": True, "half": 0.5, "text": "naïve", "nested": [[1, 2], [3]]}
    widest = {"u64": (2**64 - 1, gguf.GGUFValueType.UINT64), "i8": (-3, gguf.GGUFValueType.INT8)}
    metadata = fulmen.GGUF(write_model(tmp_path / "m.gguf", metadata=values | widest)).metadata
    assert {key: metadata[key] for key in values} == values and metadata["yes"] is True
    assert (metadata["u64"], metadata["i8"]) == (2**64 - 1, -3)
    assert metadata["tokenizer.ggml.tokens"] == tokens_of("spm")


def test_refusals(fulmen, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.gguf"):
        fulmen.GGUF(tmp_path / "absent.gguf")
    path = write_model(tmp_path / "model.gguf", tensors={"counts": np.ones((2, 2), "i4")})
    (tmp_path / "short.gguf").write_bytes(path.read_bytes()[:1000])
    with pytest.raises(ValueError, match=r"short\.gguf"):
        fulmen.GGUF(tmp_path / "short.gguf")

    with fulmen.GGUF(path) as file:
        for name, message in (("absent", "absent"), ("counts", "I32"), (NAME + "\0", "null")):
            with pytest.raises(ValueError, match=message):
                file.weights(name)
        with pytest.raises(ValueError, match="precision is 'int4'"):
            file.weights(NAME, precision="int4")
    with pytest.raises(ValueError, match="closed"):
        file.weights(NAME)

"""The quantizer gives the bytes of the gguf package, which follows ggml's reference."""

import numpy as np
import pytest

import gguf

each_type = pytest.mark.parametrize("name", ["Q8_0", "Q4_0"])


def hard_blocks(rng, name):
    """Of every size of scale, and with ties in the scales, the extremes and the codes."""
    top = 127 if name == "Q8_0" else 8
    sizes = 2.0 ** rng.uniform(-60, 15, (3000, 1))
    halves = rng.integers(-2 * top, 2 * top + 1, (3000, 32)) / 2
    halves[:, 7], halves[::2, 20] = top, -top
    beside = np.nextafter(halves.astype("f4"), rng.choice([-1e9, 1e9], halves.shape).astype("f4"))
    scales = np.arange(0x7BFF, dtype="u2").view("f2").astype("f8")
    between = (scales[1:] + scales[:-1])[::3, None] / 2 * top * np.linspace(1, -0.9, 32)
    largest = np.full((1, 32), np.nextafter(np.float32(65520 * top), np.float32(0)))
    parts = [rng.standard_normal((3000, 32)) * sizes, halves, beside, between, largest]
    return np.concatenate([*parts, np.zeros((1, 32))]).astype("f4")


@each_type
def test_the_bytes_are_ggmls(fulmen, rng, name):
    kind = gguf.GGMLQuantizationType[name]
    x = hard_blocks(rng, name)
    np.testing.assert_array_equal(fulmen.quantize(x, name), gguf.quantize(x, kind), strict=True)
    x = rng.standard_normal((128, 3, 2)).T[..., ::2]
    expected = gguf.quantize(np.ascontiguousarray(x, "f4"), kind)
    np.testing.assert_array_equal(fulmen.quantize(x, type=name), expected, strict=True)


@each_type
def test_values_too_small_for_a_scale_decode_to_zero(fulmen, name):
    blocks = fulmen.quantize(np.linspace(-1e-38, 1e-39, 32, dtype="f4"), name)
    assert not gguf.dequantize(blocks, gguf.GGMLQuantizationType[name]).any()


@each_type
def test_pack_quantizes_down_the_columns(fulmen, rng, name):
    kind = gguf.GGMLQuantizationType[name]
    b = rng.standard_normal((64, 21), "f4")
    decoded = gguf.dequantize(gguf.quantize(np.ascontiguousarray(b.T), kind), kind).T
    identity = np.eye(64, dtype="f4")
    np.testing.assert_array_equal(identity @ fulmen.pack(b, quantize=name), decoded)
    rounding = fulmen.pack(b, quantize=name, precision="int8")
    np.testing.assert_allclose(identity @ rounding, decoded, rtol=1e-5)


def test_refusals(fulmen):
    x = np.ones((2, 32), "f4")
    with pytest.raises(ValueError, match="type is 'Q4_K'; it must be 'Q8_0' or 'Q4_0'"):
        fulmen.quantize(x, "Q4_K")
    with pytest.raises(TypeError, match="type is None"):
        fulmen.quantize(x, None)
    with pytest.raises(TypeError, match="x is int8"):
        fulmen.quantize(x.astype("i1"), "Q8_0")
    with pytest.raises(ValueError, match="x has 2 values along its last axis"):
        fulmen.quantize(x.T, "Q8_0")
    with pytest.raises(ValueError, match="b has 2 rows"):
        fulmen.pack(x, quantize="Q8_0")
    with pytest.raises(ValueError, match="magnitudes below 8321040"):
        fulmen.quantize(x * 8321040, "Q8_0")

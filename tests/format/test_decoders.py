"""The scalar decoders, bit for bit against those of PyPI's gguf."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import gguf

BUILD = Path(__file__).resolve().parents[2] / os.environ.get("FULMEN_TEST_BUILD", "build")
TYPES = ["Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q8_0", "IQ4_NL", "IQ4_XS", "MXFP4"]
TYPES += ["Q2_K", "Q3_K", "Q4_K", "Q5_K", "Q6_K"]


def decode(name, blocks):
    program = BUILD / "decode_blocks"
    if not program.exists() and os.environ.get("CI") != "true":
        pytest.skip("needs a build with FULMEN_BUILD_TESTS=ON")
    command = [program, name.lower()]
    output = subprocess.run(command, input=blocks.tobytes(), capture_output=True, check=True).stdout
    return np.frombuffer(output, "f4").reshape(len(blocks), -1)


def bits(values):
    return np.where(np.isnan(values), np.float32("nan"), values).view("u4")


@pytest.mark.parametrize("name", TYPES)
def test_any_bytes_decode_as_in_gguf(name):
    kind = gguf.GGMLQuantizationType[name]
    size = gguf.GGML_QUANT_SIZES[kind][1]
    rng = np.random.default_rng(kind.value)
    # Pairs of these make scales that are zero, subnormal, largest, infinite and NaN, of each sign.
    edges = [0x00, 0x01, 0x7B, 0x7C, 0x80, 0xFC, 0xFF]
    blocks = np.vstack([rng.integers(0, 256, (2000, size)), rng.choice(edges, (1000, size))])
    blocks = blocks.astype("u1")
    with np.errstate(all="ignore"):
        expected = gguf.dequantize(blocks, kind)
    assert_array_equal(bits(decode(name, blocks)), bits(expected), strict=True)


@pytest.mark.parametrize(("name", "fifth_bytes", "zero"), [("Q4_0", 0, 8), ("Q5_0", 4, 16)])
def test_byte_j_holds_elements_j_and_j_plus_16(name, fifth_bytes, zero):
    one = list(np.float16(1).tobytes())
    block = one + [0] * fifth_bytes + [j | (15 - j) << 4 for j in range(16)]
    codes = decode(name, np.array([block], "u1"))[0] + zero
    assert codes.tolist() == [*range(16), *reversed(range(16))]

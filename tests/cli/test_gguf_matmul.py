"""`fulmen matmul --tensor`, against NumPy on the weights that PyPI's gguf decodes."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from gguf_files import assemble, random_weights, tensor, u32, write
from numpy.testing import assert_array_equal
from samples import shared_file

import gguf

K_TYPES = ["Q2_K", "Q3_K", "Q4_K", "Q5_K", "Q6_K", "IQ4_XS"]
TYPES = ["F32", "F16", "BF16", "Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q8_0", "IQ4_NL", "MXFP4", *K_TYPES]
W = np.arange(15, dtype="f4").reshape(3, 5)


@pytest.fixture
def layer(fulmen, tmp_path):
    """X·Wᵀ for a tensor of a file, and the messages."""

    def run(x, path, name, *arguments, status=0, env=None):
        np.save(tmp_path / "x.npy", x)
        output = tmp_path / "y.npy"
        output.unlink(missing_ok=True)
        line = ["matmul", "x.npy", path, "--tensor", name, "-o", output, *arguments]
        result = fulmen(*line, status=status, env=env)
        assert output.exists() == (result.returncode == 0)
        return np.load(output) if output.exists() else None, result.stderr

    return run


@pytest.fixture(scope="module")
def mixed_model(tmp_path_factory):
    """One file with every type. As in real ones, rows that 256 does not divide have no K type."""
    made = {name: random_weights(name, 37, 768 if name in K_TYPES else 576) for name in TYPES}
    path = tmp_path_factory.mktemp("gguf") / "mixed.gguf"
    write(path, {name: stored for name, (stored, _) in made.items()})
    return path, {name: values for name, (_, values) in made.items()}


def activations(rows, w):
    return np.random.default_rng(rows).standard_normal((rows, w.shape[1]), "f4")


def assert_close(y, x, w, tolerance=1e-5):
    x, w = x.astype("f8"), w.astype("f8")
    assert (y.dtype, y.shape) == ("f4", (x @ w.T).shape)
    assert (abs(y - x @ w.T) <= tolerance * (abs(x) @ abs(w.T))).all()


def assert_reads(layer, path, name, w):
    """The identity gives back every weight exactly."""
    y, messages = layer(np.eye(w.shape[1], dtype="f4"), path, name)
    assert_array_equal(y, w.T, strict=True)
    assert messages == ""


@pytest.mark.parametrize("name", TYPES)
def test_each_type(layer, mixed_model, name):
    path, weights = mixed_model
    w = weights[name]
    assert_reads(layer, path, name, w)
    for rows, arguments in [(1, []), (19, ["--guard", "full"]), (3, ["--kernel", "reference"])]:
        x = activations(rows, w)
        assert_close(layer(x, path, name, *arguments)[0], x, w)


@pytest.mark.parametrize("name", TYPES)
def test_each_type_with_int8(layer, fulmen, mixed_model, name):
    path, weights = mixed_model
    w = weights[name]
    x = activations(19, w)
    y, _ = layer(x, path, name, "--precision", "int8", "--guard", "full")
    moved = abs(x).reshape(19, -1, 32).max(axis=2).repeat(32, axis=1) / 254
    assert (abs(y - x.astype("f8") @ w.T) <= (moved + 1e-5 * abs(x)) @ abs(w.T)).all()
    if name in ["F32", "F16", "BF16"]:
        assert_close(y, x, w)
    elif "avx2" in json.loads(fulmen("info", "--json").stdout)["cpu"]["features"].lower():
        assert (y != layer(x, path, name)[0]).any()


@pytest.fixture(params=["wgpu", "cuda"])
def gpu(request, build_dir):
    """A back end, and the environment in which it finds lavapipe or the simulated driver."""
    if request.param == "cuda":
        library = build_dir / "ptxsim/libcuda.so.1"
        env = {"LD_LIBRARY_PATH": str(library.parent)}
    else:
        library = Path(__file__).resolve().parents[2] / ".tools/wgpu/lib/libwgpu_native.so"
        env = {
            "FULMEN_WGPU_LIBRARY": str(library),
            "MESA_SHADER_CACHE_DIR": str(build_dir / "tests/wgpu/cache"),
            "NODEVICE_SELECT": "1",
            "LSAN_OPTIONS": "detect_leaks=0",  # the Vulkan driver's, which tests/wgpu tells apart
        }
    if not library.exists() and os.environ.get("CI") != "true":
        pytest.skip(f"needs {library}, which `make test` provides")
    return request.param, env


@pytest.mark.parametrize("name", TYPES)
def test_each_type_on_each_gpu_back_end(layer, mixed_model, gpu, name):
    path, weights = mixed_model
    backend, env = gpu
    x = activations(5, weights[name])
    assert_close(layer(x, path, name, "--backend", backend, env=env)[0], x, weights[name])


def test_a_real_model(layer):
    path = shared_file("models/stories260K.gguf")
    name = "blk.2.ffn_down.weight"
    assert_reads(
        layer, path, name, next(t.data for t in gguf.GGUFReader(path).tensors if t.name == name)
    )


def test_version_2(layer, tmp_path):
    path = tmp_path / "m.gguf"
    path.write_bytes(assemble([], [tensor("w", W.shape)], W.tobytes(), version=2))
    assert_reads(layer, path, "w", W)


# The names' lengths move the end of the header through each part of the alignment.
@pytest.mark.parametrize("name", ["w" * length for length in (1, 17, 33, 49)], ids=len)
@pytest.mark.parametrize("alignment", [16, 64])
def test_alignment(layer, tmp_path, alignment, name):
    tensors = {"before": np.ones(3, "f4"), name: W}
    assert_reads(layer, write(tmp_path / "m.gguf", tensors, alignment=alignment), name, W)

    # gguf pads a later shard as it does the first, without saying so there.
    write(tmp_path / "m.gguf", tensors, alignment=alignment, split_max_tensors=1)
    first = tmp_path / "m-00001-of-00002.gguf"
    assert_reads(layer, first, name, W)

    # A writer that leaves later shards at the default.
    numbering = [u32("split.no", 1), u32("split.count", 2)]
    second = assemble(numbering, [tensor(name, W.shape)], W.tobytes() + bytes(4))
    (tmp_path / "m-00002-of-00002.gguf").write_bytes(second)
    assert_reads(layer, first, name, W)


def test_a_first_shard_without_tensors(layer, tmp_path):
    write(tmp_path / "m.gguf", {"a": -W, "b": W}, split_max_tensors=1, small_first_shard=True)
    assert_reads(layer, tmp_path / "m-00001-of-00003.gguf", "a", -W)
    assert_reads(layer, tmp_path / "m-00001-of-00003.gguf", "b", W)


@pytest.mark.parametrize("x", [W[0], W[:2], W[:0], np.asfortranarray(W), W.astype("f2"), W > 6])
@pytest.mark.parametrize("w", [W, W[1], W.astype("f8")])
def test_shapes_and_types_follow_numpy(layer, tmp_path, x, w):
    y, _ = layer(x, write(tmp_path / "m.gguf", {"w": w}), "w")
    assert_array_equal(y, np.asarray(x @ w.T), strict=True)


def test_float64_is_narrowed_with_a_warning(layer, tmp_path):
    x = np.full((2, 5), 0.1)
    y, messages = layer(x, write(tmp_path / "m.gguf", {"w": W}), "w")
    assert_close(y, x, W)
    assert "float64 to float32 loses precision" in messages


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent", 'm.gguf: has no tensor "absent"'),
        ("iq", 'tensor "iq" is of type IQ2_XXS, which Fulmen cannot decode'),
        ("new", 'tensor "new" is of type 99, which Fulmen cannot decode'),
        ("cube", "tensor 'cube' is [1, 1, 256]; only 1-D and 2-D"),
        ("tall", "x.npy is (2, 256) and tensor 'tall' is [256, 1], so their rows have 256 and 1"),
    ],
)
def test_refusals(layer, tmp_path, name, cause):
    tensors = [
        tensor("iq", [1, 256], gguf.GGMLQuantizationType.IQ2_XXS),
        tensor("new", [1, 256], 99, 1024),
        tensor("cube", [1, 1, 256], offset=2048),
        tensor("tall", [256, 1], offset=3072),
    ]
    (tmp_path / "m.gguf").write_bytes(assemble([], tensors, bytes(4096)))
    assert cause in layer(np.ones((2, 256), "f4"), "m.gguf", name, status=1)[1]


def test_without_a_tensors_name(matmul):
    assert "--tensor NAME" in matmul(W, assemble(), status=1)[1]
    assert "int8 is for quantized weights" in matmul(W, W.T, "--precision", "int8", status=2)[1]

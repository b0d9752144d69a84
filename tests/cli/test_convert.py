"""fulmen convert. The gguf package reads what it writes, and makes the tensors to expect."""

import folders
import models
import numpy as np
import pytest
from models import Type

import gguf


@pytest.fixture
def convert(fulmen, tmp_path):
    def run(files, *arguments, status=0):
        folders.write_folder(tmp_path / "source", files)
        result = fulmen("convert", "source", "-o", "model.gguf", *arguments, status=status)
        assert (
            sorted(path.name for path in tmp_path.iterdir())
            == ["model.gguf", "source"][bool(status) :]
        )
        return result.stderr if status else gguf.GGUFReader(tmp_path / "model.gguf")

    return run


@pytest.mark.parametrize(
    ("model_type", "name"),
    [("llama", "q8_0"), ("llama", "q4_0"), ("qwen2", "f16"), ("qwen3", "bf16")],
)
def test_tensors_and_vocabulary_are_the_standard_ones(convert, fulmen, model_type, name):
    file = convert(folders.decoder_files(model_type), "--type", name)
    expected = models.weights(model_type, models.Shape(), len(models.tokens_of("bpe")), seed=0)
    assert {tensor.name for tensor in file.tensors} == set(expected)
    for tensor in file.tensors:
        values = expected[tensor.name]
        is_spared = name == "q4_0" and not tensor.name.startswith("blk")
        kind = Type.F32 if values.ndim == 1 else Type.Q8_0 if is_spared else Type[name.upper()]
        assert tensor.tensor_type == kind
        assert tensor.data.tobytes() == gguf.quantize(values, kind).tobytes(), tensor.name
    for key, value in (
        models.VOCABULARIES["bpe"] | models.settings(model_type, models.Shape())
    ).items():
        if value is not None:
            assert file.fields[key].contents() == (
                np.float32(value) if type(value) is float else value
            )
    fulmen("run", "model.gguf", "-p", "hello", "-n", 2)


def test_a_bom_and_crlf_make_no_difference(convert, tmp_path):
    files = folders.decoder_files() | {"chat_template.jinja": b"a\nb"}
    convert(files)
    clean = (tmp_path / "model.gguf").read_bytes()
    convert(
        {
            name: b"\xef\xbb\xbf" + folders.as_bytes(text).replace(b"\n", b"\r\n")
            for name, text in files.items()
            if "safe" not in name
        }
    )
    assert (tmp_path / "model.gguf").read_bytes() == clean


def test_llama3_scaling_and_sampling_carry_over(convert):
    files = folders.decoder_files() | {"generation_config.json": {"temperature": 0.5}}
    files["config.json"]["rope_scaling"] = {
        "rope_type": "llama3",
        "factor": 8.0,
        "original_max_position_embeddings": 512,
    }
    file = convert(files)
    # The wavelengths are 2π·10^(i/2); only that of i = 3 lies between 128 and 512.
    assert file.tensors[-1].data.tolist() == pytest.approx([1, 1, 1, 1.70965, 8, 8, 8, 8], rel=1e-4)
    assert file.fields["general.sampling.temp"].contents() == 0.5


def changed(name, **values):
    return lambda files: {name: files[name] | values}


def with_tensors(**more):
    tensors = folders.decoder_tensors("llama", models.Shape(), len(models.tokens_of("bpe"))) | more
    return lambda _: {
        "model.safetensors": folders.safetensors(
            {k: v for k, v in tensors.items() if v is not None}
        )
    }


FAULTS = {
    "'gemma2'": changed("config.json", model_type="gemma2"),
    "hidden_size is missing": changed("config.json", hidden_size=None),
    "hidden_act": changed("config.json", hidden_act="relu"),
    "rope_type": changed("config.json", rope_scaling={"type": "dynamic"}),
    "quantization_config": changed("config.json", quantization_config={}),
    "id is not among": changed("config.json", vocab_size=100),
    "at most 1024 layers": changed("config.json", num_hidden_layers=10**6),
    "normalizer": changed("tokenizer.json", normalizer={"type": "NFKC"}),
    "pre_tokenizer": changed(
        "tokenizer.json", pre_tokenizer={"type": "ByteLevel", "add_prefix_space": True}
    ),
    "as JSON: line 1": lambda _: {"config.json": b"{"},
    "not UTF-8": lambda _: {"config.json": "{}".encode("utf-16")},
    "tokenizer.json: No such file": lambda _: {"tokenizer.json": None},
    "no model.safetensors": lambda _: {"model.safetensors": None},
    "may be cut short": lambda files: {"model.safetensors": files["model.safetensors"][:-1]},
    "at most 16 MiB": lambda _: {"model.safetensors": b"version https://git-lfs"},
    "in another file": lambda files: {"model-1-of-2.safetensors": files["model.safetensors"]},
    "lacks the tensor model.norm": with_tensors(**{"model.norm.weight": None}),
    "has the tensor extra": with_tensors(extra=np.ones(2, np.float32)),
    "'F64'": with_tensors(**{"model.norm.weight": np.ones(64)}),
    "holds nan": with_tensors(**{"model.norm.weight": np.full(64, np.nan, np.float32)}),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_is_named_and_leaves_no_file(convert, cause):
    files = folders.decoder_files()
    assert cause in convert(files | FAULTS[cause](files), status=1)

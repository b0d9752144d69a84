"""`fulmen tokenize`. tests/llm/test_tokenizer.py checks the tokens themselves."""

import models
import pytest
from samples import shared_file

from gguf import GGUFValueType as ValueType


@pytest.fixture
def vocabulary(tmp_path):
    """Writes a file without tensors. Keywords replace the keys under tokenizer.ggml."""

    def write(kind, **values):
        metadata = {f"tokenizer.ggml.{key}": value for key, value in values.items()}
        path = tmp_path / "vocabulary.gguf"
        return models.write_model(path, vocabulary=kind, metadata=metadata, tensors=lambda _: {})

    return write


def test_the_text_comes_from_an_option_a_file_or_standard_input(fulmen, tmp_path):
    model, text = shared_file("models/stories260K.gguf"), "Once upon a time"
    (tmp_path / "text").write_text(text)
    for words in (["-p", text], ["-f", "text"]):
        assert fulmen("tokenize", model, *words).stdout == "1 403 407 261 378\n"
    for words in ([], ["-f", "-"]):
        assert fulmen("tokenize", model, *words, input=text).stdout == "1 403 407 261 378\n"


def test_a_file_is_read_byte_for_byte(fulmen, vocabulary):
    result = fulmen("tokenize", vocabulary("bpe"), input=b"a\0\xff\xf0\x9f\r\n", text=False)
    assert result.stdout == b"97 0 255 240 159 13 10\n"


def test_flags(fulmen, vocabulary):
    model = vocabulary("spm")
    assert fulmen("tokenize", model, "-p", "</s>", "--special").stdout == "1 2\n"
    assert fulmen("tokenize", model, "-p", "</s>", "--special", "--no-bos").stdout == "2\n"
    assert "2" not in fulmen("tokenize", model, "-p", "</s>").stdout.split()
    assert fulmen("tokenize", model, "-p", "", "--no-bos").stdout == "\n"


@pytest.mark.parametrize("kind", ["spm", "bpe"])
def test_ten_megabytes_of_text(fulmen, vocabulary, kind):
    model = vocabulary(kind, add_space_prefix=False)
    ids = fulmen("tokenize", model, "--no-bos", input=" hello world" * 850_000).stdout
    pair = fulmen("tokenize", model, "--no-bos", "-p", " hello world").stdout.strip()
    assert len(pair.split()) == 2
    is_same = ids == " ".join([pair] * 850_000) + "\n"  # pytest would take minutes to show a diff
    assert is_same


@pytest.mark.parametrize("pre", [None, "gpt-2", "qwen2", "falcon"])
@pytest.mark.parametrize(("unit", "tokens"), [("ing", 1), (" ", 1), (" \n", 2), ("7", 1)])
def test_a_word_of_one_megabyte(fulmen, vocabulary, pre, unit, tokens):
    model = vocabulary("bpe" if pre else "spm", pre=pre, add_space_prefix=False)
    count = 2**20 // len(unit)
    ids = fulmen("tokenize", model, "--no-bos", input=unit * count + "x").stdout
    assert ids.count(" ") == count * tokens


SPM_TOKENS = models.tokens_of("spm")
COUNT = len(SPM_TOKENS)
DAMAGE = [
    ("spm", {"model": None}, "tokenizer.ggml.model is missing"),
    ("spm", {"model": "t5"}, 'tokenizer.ggml.model is "t5"'),
    ("spm", {"model": 1}, "tokenizer.ggml.model is not a string"),
    ("bpe", {"pre": "gpt-9"}, 'tokenizer.ggml.pre is "gpt-9"'),
    ("bpe", {"pre": "\x1b[2J"}, "tokenizer.ggml.pre is"),
    ("spm", {"tokens": None}, "no tokenizer.ggml.tokens"),
    ("spm", {"tokens": [1, 2]}, "tokens is not an array of strings"),
    ("spm", {"tokens": [*SPM_TOKENS[:-1], "a"]}, '"a" twice'),
    ("spm", {"tokens": ["x" * 256, *SPM_TOKENS[1:]]}, "token 0 has 256 bytes"),
    ("spm", {"token_type": [1, 1]}, f"token_type has 2 items for {COUNT} tokens"),
    ("spm", {"token_type": [1.0] * COUNT}, "token_type is not an array of 32-bit integers"),
    ("spm", {"scores": [0.0]}, f"scores has 1 items for {COUNT} tokens"),
    ("spm", {"scores": [float("nan")] * COUNT}, "NaN for token 0"),
    ("spm", {"add_bos_token": "yes"}, "add_bos_token is not an integer"),
    ("spm", {"tokens": ["<unk>", "<s>", "</s>", "▁"]}, "needs the token <0x61>"),
    ("bpe", {"merges": None}, "no tokenizer.ggml.merges"),
    ("bpe", {"add_bos_token": True, "bos_token_id": None}, "no tokenizer.ggml.bos_token_id"),
    ("bpe", {"add_eos_token": True, "eos_token_id": None}, "no tokenizer.ggml.eos_token_id"),
]


@pytest.mark.parametrize(("kind", "values", "cause"), DAMAGE, ids=[case[2] for case in DAMAGE])
def test_a_damaged_vocabulary_is_refused(fulmen, vocabulary, kind, values, cause):
    result = fulmen("tokenize", vocabulary(kind, **values), "-p", "a", status=1)
    assert cause in result.stderr
    assert result.stderr[:-1].isprintable()
    assert result.stdout == ""


def test_other_errors(fulmen, vocabulary):
    model = vocabulary("spm")
    assert "cannot open absent" in fulmen("tokenize", model, "-f", "absent", status=1).stderr
    assert "Is a directory" in fulmen("tokenize", model, "-f", ".", status=1).stderr
    assert "absent.gguf" in fulmen("tokenize", "absent.gguf", "-p", "a", status=1).stderr
    assert "one model" in fulmen("tokenize", "-p", "a", status=2).stderr
    assert "one text" in fulmen("tokenize", model, "-p", "a", "-f", "b", status=2).stderr


@pytest.mark.parametrize("number", [COUNT, -2])
def test_an_id_outside_the_vocabulary_gives_way_to_the_default(fulmen, tmp_path, number):
    metadata = {"tokenizer.ggml.bos_token_id": (number, ValueType.INT32)}
    result = fulmen(
        "tokenize", models.write_model(tmp_path / "model.gguf", metadata=metadata), "-p", ""
    )
    assert f"warning: tokenizer.ggml.bos_token_id is {number}" in result.stderr
    assert result.stdout.split() == ["1"]

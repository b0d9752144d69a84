"""fulmen/tokenizer.h, on real vocabularies and against llama.cpp."""

import ctypes as c
import functools
import itertools
import json
import random
import re
from concurrent.futures import ThreadPoolExecutor

import models
import pytest
from commands import BUILD, ROOT
from samples import llama_sample, run_llama, shared_file

NO_BOS, SPECIAL, LITERAL = 1, 2, 4
INVALID_ARGUMENT = 1
SHARED_NAMES = ["falcon", "gpt-2", "llama-spm", "mpt", "phi-3", "starcoder"]
SAMPLE_NAMES = ["bert-bge", "command-r", "gemma-4", "llama-bpe", "qwen2", "qwen35", "refact"]


class TokenInfo(c.Structure):
    _fields_ = (
        *[("size", c.c_size_t), ("is_control", c.c_bool), ("is_end", c.c_bool)],
        *[("text", c.c_void_p), ("bytes", c.c_int64)],
    )


class Tokenizer:
    def __init__(self, path):
        self.library = library = c.CDLL(BUILD / "libfulmen_llm.so")
        library.fulmen_last_error.restype = c.c_char_p
        pointer, size = c.c_void_p, c.c_int64
        library.fulmen_tokenize.argtypes = [
            pointer,
            pointer,
            size,
            c.c_uint,
            pointer,
            size,
            pointer,
        ]
        file, self.handle = pointer(), pointer()
        assert library.fulmen_gguf_open(bytes(path), c.byref(file)) == 0, self.error()
        assert library.fulmen_tokenizer_create(file, c.byref(self.handle)) == 0, self.error()
        library.fulmen_gguf_close(file)

    def error(self):
        return self.library.fulmen_last_error().decode()

    def call(self, *arguments):
        return self.library.fulmen_tokenize(self.handle, *arguments)

    def encode(self, text, flags=NO_BOS):
        text = text if isinstance(text, bytes) else text.encode()
        tokens, count = (c.c_int32 * (3 * len(text) + 8))(), c.c_int64()
        assert self.call(text, len(text), flags, tokens, len(tokens), c.byref(count)) == 0
        return tokens[: count.value]

    def describe(self, token):
        info = TokenInfo(size=c.sizeof(TokenInfo))
        assert self.library.fulmen_get_token(self.handle, token, c.byref(info)) == 0
        return info

    def decode(self, tokens):
        return b"".join(c.string_at(info.text, info.bytes) for info in map(self.describe, tokens))


def path_of(name):
    file = f"ggml-vocab-{name}.gguf"
    return shared_file(f"vocab/{file}") if name in SHARED_NAMES else llama_sample(file)


@functools.cache
def real(name):
    return Tokenizer(path_of(name))


def made(tmp_path, vocabulary, **values):
    metadata = {f"tokenizer.ggml.{key}": value for key, value in values.items()}
    path = models.write_model(tmp_path / "model.gguf", vocabulary=vocabulary, metadata=metadata)
    return Tokenizer(path)


# Each class of character that a pattern tells apart, and each sequence that one names.
FRAGMENTS = [
    *"aZé中Ж17٣½Ⅳ.,!$+<=>^~|`'_-—€🦙\u0301\u200d\x01\x1c\x7f",
    *" \t\n\r\v\x85\xa0\u180e\u2003\u2028\u3000",
    *["'s", "'T", "'re", "'Ve", "'m", "'ll", "'LL", "'d", "  ", "    ", "\r\n", "\n\n", " \n"],
    *["123", "45678", " the", " hello", "World", " ", " ", " "],
]


def mixed_text(seed, count, fragments=FRAGMENTS):
    return "".join(random.Random(seed).choices(fragments, k=count))


def llama_tokenize(model, text, tmp_path, *flags):
    (tmp_path / "text").write_bytes(text.encode())
    words = ["-m", model, "-f", tmp_path / "text", "--ids", "--no-escape", "--log-disable", *flags]
    return json.loads(run_llama("llama-tokenize", *words).stdout)


def assert_same(tokenizer, ours, theirs):
    pairs = enumerate(itertools.zip_longest(ours, theirs))
    place = next((i for i, (a, b) in pairs if a != b), None)
    if place is not None:
        near = slice(max(place - 3, 0), place + 4)
        shown = [[tokenizer.decode([token]) for token in each[near]] for each in (ours, theirs)]
        pytest.fail(f"at token {place}, {shown[0]} should be {shown[1]}")


@pytest.mark.parametrize("name", SHARED_NAMES + SAMPLE_NAMES)
def test_llama_cpps_cases(name):
    path = path_of(name)
    texts = path.with_suffix(".gguf.inp").read_bytes().split(b"\n__ggml_vocab_test__\n")
    lines = path.with_suffix(".gguf.out").read_text().splitlines()
    assert len(lines) >= 46
    for text, line in zip(texts[: len(lines)], lines, strict=True):
        assert real(name).encode(text) == [int(word) for word in line.split()], text


def pattern_names():
    source = (ROOT / "src/llm/tokenizer/patterns.c").read_text()
    return re.findall(r'"([^"]+)"', "".join(re.findall(r'\{\{(".*?")\}', source, re.DOTALL)))


@pytest.fixture(scope="module")
def eager_vocabulary():
    """Any two bytes merge, so a cut in the wrong place shows. No merge leads to "World"."""
    characters = models.byte_characters()
    used = [characters[byte] for byte in sorted(set("".join(FRAGMENTS).encode()))]
    pairs = list(itertools.product(used, used))
    random.Random(1).shuffle(pairs)
    tokens = [*characters, *map("".join, pairs), "World"]
    groups = [(["<s>", "</s>"], models.Kind.CONTROL), (tokens, models.Kind.NORMAL)]
    ends = {"bos_token_id": 0, "eos_token_id": 1}
    return models.vocabulary_metadata(groups, "gpt2", merges=list(map(" ".join, pairs)), **ends)


@pytest.mark.parametrize("name", pattern_names())
def test_each_pattern_cuts_as_llama_cpp_does(name, eager_vocabulary, tmp_path):
    metadata = eager_vocabulary | {"tokenizer.ggml.pre": name}
    path = models.write_model(tmp_path / "model.gguf", vocabulary=None, metadata=metadata)
    tokenizer, text = Tokenizer(path), mixed_text(name, 10000)
    if name in ("tekken", "gpt-4o", "llama4"):
        # llama.cpp's stand-ins for these patterns know neither marks nor case beyond ASCII.
        assert tokenizer.encode("eЖ") == tokenizer.encode("e") + tokenizer.encode("Ж")
        text = re.sub("[\u0301éЖ]", "", text)
    assert_same(tokenizer, tokenizer.encode(text, 0), llama_tokenize(path, text, tmp_path))


@pytest.mark.parametrize("name", ["llama-spm", "phi-3", "mpt", "qwen2"])
@pytest.mark.parametrize(("flags", "words"), [(0, ["--no-parse-special"]), (SPECIAL, [])])
def test_markers_are_found_as_in_llama_cpp(name, flags, words, tmp_path):
    markers = ["<s>", "</s>", "<unk>", "<|end|>", "<|user|>", "<|endoftext|>", "<|im_end|>", "▁"]
    if name == "qwen2":
        markers.remove("</s>")
    text = mixed_text(name, 5000, FRAGMENTS + markers)
    theirs = llama_tokenize(path_of(name), text, tmp_path, *words)
    assert_same(real(name), real(name).encode(text, flags), theirs)


@pytest.mark.parametrize("name", ["llama-spm", "gpt-2", "llama-bpe", "qwen2"])
def test_any_bytes_come_back(name):
    broken = [b"\xff", b"\x80", b"\xc0\xaf", b"\xed\xa0\x80", b"\xf0\x9f\xa6", b"\xf5\x80", b"\0"]
    fragments = [*map(str.encode, FRAGMENTS), *broken]
    chance, prefix = random.Random(name), b" " * (name == "llama-spm")
    for length in range(1, 150):
        for text in (chance.randbytes(length), b"".join(chance.choices(fragments, k=length))):
            assert real(name).decode(real(name).encode(text)) == prefix + text


def test_a_name_that_merges_make_is_no_marker():
    """llama.cpp takes Qwen's </s> for one, but the model's own tokenizer does not."""
    qwen = real("qwen2")
    assert qwen.encode(",</s>'", SPECIAL) == qwen.encode(",</s>'", LITERAL)


def test_nfc_applies_only_if_the_file_asks(tmp_path):
    for asks, expected in ((True, "\xe9"), (False, "e\u0301")):
        tokenizer = made(tmp_path, "bpe", **{"normalizer.nfc": asks})
        assert tokenizer.decode(tokenizer.encode(b"e\xcc\x81\xff")) == expected.encode() + b"\xff"


def test_a_character_without_a_token_is_spelled_in_bytes():
    assert real("llama-spm").encode("🦙") == [29871, 243, 162, 169, 156]
    assert real("gpt-2").encode("🦙") == [8582, 99, 247]


def test_a_model_may_have_several_end_tokens():
    ends = [token for token in range(32064) if real("phi-3").describe(token).is_end]
    assert ends == [2, 32000, 32007]


@pytest.mark.parametrize("vocabulary", ["spm", "bpe"])
def test_the_flags_choose_which_markers_are_matched(vocabulary, tmp_path):
    tokens = models.tokens_of(vocabulary)
    types = list(models.VOCABULARIES[vocabulary]["tokenizer.ggml.token_type"])
    control, user_defined = tokens.index("<|im_start|>"), tokens.index("<|end_header_id|>")
    types[user_defined] = int(models.Kind.USER_DEFINED)
    tokenizer = made(tmp_path, vocabulary, token_type=types, add_space_prefix=False)
    text = b"a<|im_start|><|end_header_id|>b"
    for flags, found in [(SPECIAL, {control, user_defined}), (0, {user_defined}), (LITERAL, set())]:
        ids = tokenizer.encode(text, flags | NO_BOS)
        assert set(ids) & {control, user_defined} == found
        assert tokenizer.decode(ids) == text
    assert tokenizer.describe(control).is_control
    assert not tokenizer.describe(user_defined).is_control


def test_merges_do_not_build_a_marker_in_literal_text(tmp_path):
    groups = [
        (["<unk>", "<s>", "</s>"], models.Kind.CONTROL),
        (["▁", "<", "s", ">", "<s"], models.Kind.NORMAL),
    ]
    metadata = models.vocabulary_metadata(groups, "llama")
    path = models.write_model(tmp_path / "model.gguf", vocabulary=None, metadata=metadata)
    assert Tokenizer(path).encode("<s>", LITERAL | NO_BOS) == [3, 7, 6]


def test_the_file_says_what_surrounds_a_text(tmp_path):
    assert made(tmp_path, "spm").encode("", 0) == [1]
    assert made(tmp_path, "spm", add_bos_token=False).encode("", 0) == []
    both = made(tmp_path, "bpe", add_bos_token=True, add_eos_token=True)
    assert both.encode("a", 0) == [256, ord("a"), 257]
    assert both.encode("a", NO_BOS) == [ord("a")]


def test_a_short_array_gets_the_start_and_the_whole_count(tmp_path):
    tokenizer, count = made(tmp_path, "bpe"), c.c_int64()
    tokens = (c.c_int32 * 3)(-1, -1, -1)
    assert tokenizer.call(b"abcd", 4, 0, tokens, 2, c.byref(count)) == 0
    assert (tokens[:], count.value) == ([97, 98, -1], 4)
    assert tokenizer.call(b"abc", 3, 0, None, 0, c.byref(count)) == 0
    assert count.value == 3


def test_refusals_name_the_argument_and_write_nothing(tmp_path):
    tokenizer, tokens, count = made(tmp_path, "bpe"), (c.c_int32 * 1)(-1), (c.c_int64 * 1)(-1)
    for arguments, cause in [
        ((None, 1, 0, tokens, 1, count), "text is NULL"),
        ((b"a", -1, 0, tokens, 1, count), "bytes is -1"),
        ((b"a", 2**40, 0, tokens, 1, count), f"bytes is {2**40}"),
        ((b"a", 1, 8, tokens, 1, count), "flags is 8"),
        ((b"a", 1, SPECIAL | LITERAL, tokens, 1, count), "both"),
        ((b"a", 1, 0, None, 1, count), "tokens is NULL"),
        ((b"a", 1, 0, tokens, -1, count), "capacity is -1"),
        ((b"a", 1, 0, tokens, 1, None), "count is NULL"),
    ]:
        assert tokenizer.call(*arguments) == INVALID_ARGUMENT
        assert cause in tokenizer.error()
    assert tokens[0] == count[0] == -1
    for token in (-1, len(models.tokens_of("bpe"))):
        info = c.byref(TokenInfo(size=c.sizeof(TokenInfo)))
        assert tokenizer.library.fulmen_get_token(tokenizer.handle, token, info) == INVALID_ARGUMENT
        assert f"token is {token}" in tokenizer.error()


def test_threads_share_a_tokenizer(tmp_path):
    tokenizer = made(tmp_path, "bpe")
    texts = [mixed_text(seed, 10000) for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(tokenizer.encode, texts)) == list(map(tokenizer.encode, texts))

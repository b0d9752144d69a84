"""`fulmen run`, and the options that it shares with the other commands for language models."""

import json
import os
import re
import signal
import subprocess

import models
import numpy as np
import pytest
from models import Type, byte_tokens
from samples import shared_file
from terminal import Terminal

import gguf

STORY = ", there was a little girl named Lily. She loved to play outsid"


@pytest.fixture
def stories():
    return shared_file("models/stories260K.gguf")


def prompt_ids(result):
    return re.search("^Prompt ids: (.*)$", result.stderr, re.MULTILINE)[1]


@pytest.mark.parametrize(
    "words", ["--temp 0", "--temp 0 -t 3 --precision exact", "--top-k 1", "--top-p 0", "--min-p 1"]
)
def test_a_trained_model_tells_its_story(fulmen, stories, words):
    result = fulmen("run", stories, "-p", "Once upon a time", "-n", 20, *words.split())
    assert result.stdout == STORY
    assert re.search(r"prompt: 5 tokens at [\d.]+/s; generated: 20 tokens at", result.stderr)


def test_the_example_tells_it_too(build_dir, stories):
    words = [build_dir / "examples/generate", stories, "Once upon a time"]
    assert subprocess.check_output(words, text=True).startswith(STORY)


def test_the_example_stops_at_the_end_and_names_a_failure(build_dir, model):
    example = build_dir / "examples/generate"
    assert subprocess.check_output([example, model(says=["O", "<s>", "K"]), "a"]) == b"OK\n"
    result = subprocess.run([example, "absent.gguf", "a"], capture_output=True, check=False)
    assert (result.returncode, b"absent.gguf" in result.stderr) == (1, True)


def test_weights_without_an_int8_kernel_are_named(fulmen, model):
    def warning(path, *words, kernel=None):
        env = {"FULMEN_KERNEL": kernel} if kernel else None
        messages = fulmen("run", path, "-p", "a", "-n", 1, *words, env=env).stderr
        return re.findall("warning: the (.*) weights will be slow", messages)

    def stored_as(kind, rows):
        return gguf.quantize(np.ones((rows, 64), "f4"), kind), kind

    info = json.loads(fulmen("info", "--json").stdout)
    portable = next(k["name"] for k in info["kernels"] if "portable" in k["name"])
    embedding = {"token_embd.weight": stored_as(Type.Q8_0, len(models.tokens_of("spm")))}
    up = {"blk.1.ffn_up.weight": stored_as(Type.MXFP4, 96)}
    assert warning(model(), kernel=portable) == []
    assert warning(model(tensors=embedding), kernel=portable) == []
    assert warning(model(tensors=embedding, tied=True), kernel=portable) == ["Q8_0"]
    mixed = model(matrix_type=Type.Q4_0, tensors=up)
    assert warning(mixed, kernel=portable) == ["Q4_0, MXFP4"]
    assert warning(mixed, "--precision", "exact", kernel=portable) == []
    if re.search("avx2|dotprod", info["cpu"]["features"]):
        assert warning(mixed) == []


def test_a_seed_repeats_a_text_on_any_thread_count(fulmen, model):
    words = ["run", model(), "-p", "a", "-n", 30, "--ignore-eos"]

    def text(*more):
        return fulmen(*words, *more, text=False).stdout

    assert text("-s", 0, "-t", 1) == text("-s", 0, "-t", 3) != text("-s", 1)
    assert text() != text()


def test_the_penalty_reaches_back_as_far_as_asked(fulmen, model):
    def b_then_c(tensors):
        tensors = models.recital(["B"], repeats=True)(tensors)
        tensors["output.weight"][models.tokens_of("spm").index("C")] = 9
        return tensors

    words = ["run", model(tensors=b_then_c), "-p", "a", "-n", 5, "--temp", 0]
    assert fulmen(*words).stdout == "BBBBB"
    assert fulmen(*words, "--repeat-penalty", 2).stdout == "BCBBB"
    assert fulmen(*words, "--repeat-penalty", 2, "--repeat-last-n", 1).stdout == "BCBCB"
    assert fulmen(*words, "--repeat-penalty", 2, "--repeat-last-n", 0).stdout == "BBBBB"


def test_the_prompt_comes_from_a_file_or_standard_input(fulmen, model, tmp_path):
    words = ["run", "-m", model(), "-n", 0, "--verbose-prompt"]
    expected = prompt_ids(fulmen(*words, "-p", "hello\n"))
    (tmp_path / "text").write_text("hello\n\n")  # one newline is dropped, as llama.cpp does
    assert prompt_ids(fulmen(*words, "-f", "text")) == expected
    assert prompt_ids(fulmen(*words, "-f", "-", input="hello\n\n")) == expected
    assert prompt_ids(fulmen(*words, input="hello\n\n")) == expected
    assert prompt_ids(fulmen(*words, "-p", "</s>")) == "1 2"


def test_an_empty_prompt_starts_from_bos(fulmen, model):
    words = ["-p", "", "-n", 0, "--verbose-prompt"]
    assert prompt_ids(fulmen("run", model(vocabulary="bpe"), *words)) == "256"
    without = model(vocabulary="bpe", metadata={"tokenizer.ggml.bos_token_id": None})
    assert "the prompt is empty" in fulmen("run", without, *words, status=1).stderr


def test_an_end_token_stops_it_and_markers_are_not_printed(fulmen, model):
    path = model(says=["O", "<|im_start|>", "K", "<|im_end|>", "!"])
    assert fulmen("run", path, "-p", "a").stdout == "OK"
    assert "generated: 9 " in fulmen("run", path, "-p", "a", "-n", 9, "--ignore-eos").stderr


def test_a_prompt_beyond_the_context_is_refused_with_both_sizes(fulmen, model):
    path = model(vocabulary="bpe", context=32)
    for count, advice in ((17, "up to the model's 32"), (33, "trained for only 32")):
        length = count - 1
        result = fulmen("run", path, "-p", "x" * count, "-c", length, status=1)
        assert f"the prompt has {count} tokens, but the context holds {length}" in result.stderr
        assert advice in result.stderr
        assert result.stdout == ""
    assert "generated: 1 " in fulmen("run", path, "-p", "x" * 16, "-c", 16, "--ignore-eos").stderr


def test_a_full_context_ends_the_text_with_a_warning(fulmen, model):
    result = fulmen("run", model(says="AB", repeats=True), "-p", "", "-c", 6)
    assert result.stdout == "ABABAB"
    assert "the context of 6 tokens is full" in result.stderr


def test_the_default_context_is_modest(fulmen, model):
    words = ["run", model(context=131072), "-p", "a", "-n", 1]
    assert "a context of 4096\n" in fulmen(*words).stderr
    assert "a context of 131072\n" in fulmen(*words, "-c", 0).stderr
    assert "exceeds the 131072" in fulmen(*words, "-c", 131073).stderr


def test_characters_are_written_whole(build_dir, model):
    reader, writer = os.pipe2(os.O_DIRECT)  # each write is read on its own
    words = [build_dir / "fulmen", "run", model(says=byte_tokens("é🦙€!".encode())), "-p", "a"]
    subprocess.run(words, stdout=writer, check=True)
    os.close(writer)
    assert [data.decode() for data in iter(lambda: os.read(reader, 4096), b"")] == [*"é🦙€!"]
    os.close(reader)


def test_broken_characters_are_replaced(fulmen, model):
    data = b"\xffA\xe2\x82B\xed\xa0\x80\xc0\xaf\xf4\x90\xe0\x9f\xf0\x8fC"
    path = model(says=byte_tokens(data + b"\xf1\x81"))
    result = fulmen("run", path, "-p", "a", text=False)
    assert result.stdout == data.decode(errors="replace").encode()


def test_a_model_cannot_drive_the_terminal(fulmen, build_dir, model):
    data = "\x1b[2J\r\x07\x08\0\x7f\x9b\u202e\té\n".encode()
    words = ["run", model(says=byte_tokens(data)), "-p", "a"]
    with Terminal(build_dir / "fulmen", *words) as terminal:
        terminal.expect("Loading 100%")
        terminal.expect("\n")
        shown = terminal.expect("\r\n[prompt")
        assert terminal.finish() == 0
    assert shown == r"\x1b[2J\x0d\x07\x08\x00\x7f\xc2\x9b\xe2\x80\xae" + "\té"
    assert fulmen(*words, text=False).stdout == data


def test_ctrl_c_ends_it(build_dir, model):
    words = ["run", model(says="AB", repeats=True), "-p", "a", "-c", 2**20]
    with Terminal(build_dir / "fulmen", *words) as terminal:
        terminal.expect("ABAB")
        terminal.type("\x03")
        assert terminal.finish() == -signal.SIGINT


def test_it_does_not_wait_for_a_prompt_from_the_keyboard(build_dir, model):
    with Terminal(build_dir / "fulmen", "run", model()) as terminal:
        terminal.expect("no text given")
        assert terminal.finish() == 2


def test_a_failed_write_ends_it_with_one_message(fulmen, model):
    with open("/dev/full", "wb") as full:
        result = fulmen("run", model(says="AB", repeats=True), "-p", "a", stdout=full, status=1)
    assert result.stderr.count("fulmen:") == 1
    assert "No space left" in result.stderr


def test_a_model_that_cannot_write_is_refused(fulmen, model):
    def error(path):
        result = fulmen("run", path, "-p", "a", status=1)
        assert result.stdout == ""
        return result.stderr

    assert "absent.gguf" in error("absent.gguf")
    assert "has no vocabulary" in error(model(vocabulary=None))
    assert "mamba" in error(model(architecture="mamba"))
    assert "NaN" in error(model(tensors={"output_norm.weight": np.full(64, np.nan, "f4")}))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run -p a", "no model given"),
        ("run a b", "unexpected argument 'b'"),
        ("run m -p a -f b", "-p and -f both"),
        ("run m -n -2", "--n-predict takes a whole number from -1"),
        ("run m -c 16777217", "--ctx-size takes a whole number from 0 to 16777216"),
        ("run m --temp nan", "--temp takes a number"),
        ("run m --top-p 1.5", "--top-p takes a number from 0 to 1"),
        ("run m --repeat-penalty 0", "--repeat-penalty takes a number"),
        ("run m -sys a", "unknown option '-sys'"),
        ("chat m -sys", "'-sys' needs a value"),
        ("serve m -p a", "unknown option '-p'"),
        ("serve m --port 65536", "--port takes a whole number from 0 to 65535"),
        ("chat m --chat-template gemma", "chatml"),
        ("perplexity m -c 2", "from 3"),
        ("perplexity m --chunks 0", "would score nothing"),
        ("bench --model m -p 0 -n 0", "nothing is timed"),
        ("bench --model m -d 16777216", "the limit is 16777216"),
        ("bench --model m --vs blas", "unknown option '--vs'"),
    ],
)
def test_usage_errors(fulmen, line, cause):
    result = fulmen(*line.split(), status=2)
    assert cause in result.stderr
    assert f"fulmen {line.split()[0]} --help" in result.stderr


def test_unread_input_gets_a_warning_but_is_not_waited_for(fulmen, model):
    reader, writer = os.pipe()
    words = ["run", model(says="OK"), "-p", "a"]
    assert "not read" not in fulmen(*words, stdin=reader).stderr
    os.write(writer, b"a document")
    assert "standard input was not read" in fulmen(*words, stdin=reader).stderr
    os.close(reader), os.close(writer)


def test_a_schema_holds_the_output_to_it(fulmen, model):
    words = ["run", model(), "-p", "a", "--json-schema"]
    assert fulmen(*words, '\ufeff{"const": [1, "é"]}').stdout.strip() == '[1, "é"]'
    assert '"pattern" is not supported' in fulmen(*words, '{"pattern": "a"}', status=1).stderr
    assert "incomplete" in fulmen(*words, '{"minLength": 99}', "-n", 3, status=1).stderr
    assert "is not JSON" in fulmen(*words, "{", status=1).stderr


def test_a_draft_changes_nothing_but_must_fit(fulmen, model, tmp_path):
    words = ["run", model(), "-p", "a", "-n", 40, "--temp", 0, "--ignore-eos"]
    sure = models.write_model(tmp_path / "sure.gguf", tensors=models.recital("AB", repeats=True))
    drafted = fulmen(*words, "-md", sure)
    assert drafted.stdout == fulmen(*words, "--no-speculation").stdout
    assert "guesses right" in drafted.stderr
    other = models.write_model(tmp_path / "other.gguf", vocabulary="bpe")
    assert "another vocabulary" in fulmen(*words, "--draft", other, status=1).stderr

"""What the commands for models share: the pack cache, text input, and llama.cpp's flags."""

import os
import re
import subprocess

import models
import pytest


@pytest.fixture
def model(tmp_path):
    return models.write_model(tmp_path / "model.gguf", matrix_type=models.Type.Q8_0)


@pytest.fixture
def run(fulmen, model, tmp_path):
    env = {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    return lambda *words: (
        fulmen("run", model, "-p", "hello", "-n", 30, "-s", 1, *words, env=env).stdout
    )


def test_a_pack_cache_is_used_again(run, tmp_path):
    assert run("--pack-cache") == run()
    (cache,) = tmp_path.rglob("*.pack")
    before = cache.stat().st_ino
    assert run("--pack-cache") == run()
    assert cache.stat().st_ino == before


DAMAGE = {
    "empty": lambda _: b"",
    "cut": lambda data: data[:-1],
    "foreign": lambda data: b"x" * len(data),
    "one bit": lambda data: data[:-9000] + bytes([data[-9000] ^ 1]) + data[-8999:],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_pack_cache_is_rebuilt(run, tmp_path, damage):
    expected = run("--pack-cache")
    (cache,) = tmp_path.rglob("*.pack")
    damaged = DAMAGE[damage](cache.read_bytes())
    cache.chmod(0o600)
    cache.write_bytes(damaged)
    assert run("--pack-cache") == expected
    assert cache.read_bytes() != damaged


def test_a_stale_pack_cache_is_rebuilt(run, model):
    before = run("--pack-cache")
    models.write_model(model, matrix_type=models.Type.Q8_0, seed=1)
    assert run("--pack-cache") == run() != before


def test_the_file_gives_the_defaults_for_sampling(run, model):
    greedy, drawn = run("--temp", 0), run()
    models.write_model(model, matrix_type=models.Type.Q8_0, metadata={"general.sampling.top_k": 1})
    assert run() == greedy != drawn == run("--top-k", 40)


def test_a_prompt_is_utf8_with_any_line_ends(fulmen, model):
    def ids(data, status=0):
        result = fulmen(
            "run", model, "-n", 1, "--verbose-prompt", input=data, text=False, status=status
        )
        return re.findall(rb"Prompt ids.*|fulmen.*", result.stderr)

    assert ids(b"\xef\xbb\xbfa\r\nb\r\n") == ids(b"a\nb\n") != ids(b"a b\n")
    for data in (b"caf\xe9", "ab".encode("utf-16"), "ab".encode("utf-16-le")):
        assert b"not UTF-8" in ids(data, status=1)[0]
    assert (
        "not UTF-8"
        in fulmen(
            "chat", model, "--chat-template", "chatml", "-sys", b"\xe9", input="", status=1
        ).stderr
    )


@pytest.mark.parametrize("flag", ["-ngl", "-no-cnv", "-ctk", "--flash-attn"])
def test_a_flag_of_llama_cpp_is_named_as_such(fulmen, model, flag):
    assert f"'{flag}' is a flag of llama.cpp" in fulmen("run", model, flag, 9, status=2).stderr
    fulmen("run", model, "-p", flag, "-n", 1)


def test_a_file_that_is_cut_short_while_in_use_gets_a_message(build_dir, model, tmp_path):
    words = [build_dir / "fulmen", "chat", model, "--chat-template", "chatml", "--pack-cache"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    options = {"env": os.environ | {"XDG_CACHE_HOME": str(tmp_path)}, "text": True, **pipes}
    subprocess.run(words, input="", check=True, capture_output=True, env=options["env"])
    with subprocess.Popen(words, **options) as process:
        assert "Loaded" in process.stderr.readline()
        (cache,) = (path for path in (tmp_path / "fulmen/packed").rglob("*") if path.is_file())
        os.truncate(cache, 0)
        assert "was cut short" in process.communicate("hello\n")[1]
    assert process.returncode == 1

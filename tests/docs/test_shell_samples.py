"""Each command in an `sh` block has a check, chosen by its program; one without any fails."""

import re
import shlex
from functools import cache
from pathlib import Path

import pytest
from commands import BUILD, ROOT, need, run
from pages import PAGES, SOURCE_FOLDERS, code_spans, prose_of, samples_in, unknown_names

# Others' programs, which are not run. What they are given of ours must still exist.
FOREIGN = {
    *(
        "apt",
        "apt-get",
        "cat",
        "cd",
        "cmake",
        "cpack",
        "curl",
        "dpkg",
        "echo",
        "export",
        "git",
        "grep",
    ),
    *("head", "jq", "ldd", "man", "mkdir", "mpirun", "pip", "printf", "tar", "update-alternatives"),
}
STAND_INS = {".npy": "matrix.npy", ".gguf": "model.gguf", ".txt": "text.txt", ".raw": "text.txt"}
OUR_FOLDERS = tuple(f"{name}/" for name in SOURCE_FOLDERS)
SHAPE = re.compile(r"\d+x\d+x\S+")


def commands_in(text):
    """The words of each command, without its variables and its redirections."""
    for line in text.replace("\\\n", " ").splitlines():
        lexer = shlex.shlex(re.sub(r"\$\([^()]*\)", "$SUBSTITUTION", line), None, True, True)
        lexer.whitespace_split = True
        words = []
        for word in [*lexer, ";"]:
            if word in ("|", "&&", "||", ";"):
                if words:
                    yield without_redirections(words), line
                words = []
            elif words or not re.fullmatch(r"\w+=.*|sudo|env|time", word):
                words.append(word)


def without_redirections(words):
    return shlex.split(re.sub(r"( 2)? '[<>]+&?' \S+", "", shlex.join(words)))


@cache
def help_of(*words):
    return run(BUILD / "fulmen", *words, "--help")


def check_fulmen(words, folder):
    if any(word.startswith("[") for word in words):
        assert " ".join(["fulmen", *words]) in help_of(words[0]), "the synopsis is not the help's"
    elif words[0] in ("bench", "profile", "pull", "convert") or {"cuda", "wgpu", "-hf"} & {*words}:
        # These are slow, or need a GPU or the hub, so they are only parsed.
        # `plan` reads the same shapes.
        help_of(*words)
        for shape in filter(SHAPE.fullmatch, words):
            run(BUILD / "fulmen", "plan", shape, "--threads", "1")
    else:
        typed = "hello\n" if words[0] == "chat" else (folder / "text.txt").read_text()
        run(BUILD / "fulmen", *map(stand_in_for, words), cwd=folder, input=typed)


def stand_in_for(word):
    if word.startswith("examples/"):
        return ROOT / word
    return STAND_INS.get(Path(word).suffix, word)


def check_make(words):
    makefile = (ROOT / "Makefile").read_text()
    for word in words:
        name, is_variable, _ = word.partition("=")
        known = rf"\b{name}\b" if is_variable else rf"^{re.escape(name)}:"
        assert name == "CC" or re.search(known, makefile, re.MULTILINE), f"make has no {word}"


def check_script(path, words):
    source = (ROOT / path).read_text()
    if path == "tools/setup.sh":
        source += "".join(file.read_text() for file in ROOT.glob("tools/setup/*.sh"))
    prefix = {"tools/setup.sh": "group_", ".ci/run": "stage_"}.get(path)
    for word in words:
        if prefix:
            assert f"{prefix}{word}()" in source, f"{path} has no {word}"
        elif word.startswith("--"):
            assert word.partition("=")[0] in source, f"{path} has no {word}"


def check_ctest(words):
    place = words.index("--test-dir")
    listed = run("ctest", "-N", *words[:place], *words[place + 2 :], cwd=BUILD)
    assert "Total Tests: 0" not in listed


def check_compiler(line, folder, prefix):
    need("pkg-config")
    (library,) = prefix.rglob("libfulmen.so")
    paths = {"PKG_CONFIG_PATH": library.parent / "pkgconfig", "LIBRARY_PATH": library.parent}
    for source in re.findall(r"\S+\.c\b", line):
        line = line.replace(source, str(ROOT / source) if (ROOT / source).exists() else "app.c")
    run("sh", "-c", line, cwd=folder, env=paths | {"CPATH": prefix / "include"})


def check_command(words, line, folder, prefix):
    program, *arguments = words
    name = Path(program).name
    if name == "fulmen":
        check_fulmen(arguments, folder)
    elif program == "make":
        check_make(arguments)
    elif program == "ctest":
        check_ctest(arguments)
    elif program == "cc":
        check_compiler(line, folder, prefix)
    elif program.startswith("build/"):
        assert f"/{name}.dir\n" in (BUILD / "CMakeFiles/TargetDirectories.txt").read_text()
    elif (ROOT / program).is_file() and not program.startswith(("/", ".tools/")):
        check_script(program, arguments)
    elif name in ("python", "python3"):
        if arguments[0].startswith(OUR_FOLDERS):
            check_script(arguments[0], arguments[1:])
    else:
        is_the_readers_own = program.startswith("./")
        assert is_the_readers_own or program in FOREIGN, f"there is no check for {program}"


@pytest.mark.parametrize("sample", samples_in("sh"), ids=str)
def test_sh(sample, folder, prefix):
    run("sh", "-n", "-c", sample.text)
    assert not unknown_names(sample.text)
    for words, line in commands_in(sample.text):
        assert all((ROOT / word).exists() for word in words if word.startswith(OUR_FOLDERS))
        check_command(words, line, folder, prefix)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_commands_in_prose(page):
    for span in code_spans(prose_of(page)):
        program, *words = span.split()
        if program == "make":
            check_make(words)
        elif program == "fulmen" and words and re.fullmatch("[a-z]+", words[0]):
            text = help_of(words[0], *["--model", "m"] * (words[:2] == ["bench", "--model"]))
            assert all(flag in text for flag in re.findall(r"--[\w-]+", span)), span

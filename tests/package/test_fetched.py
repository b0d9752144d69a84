"""FetchContent from a git URL, and the options that leave parts out."""

import json
import shlex

import numpy as np
import pytest
from commands import ROOT, TWIN_FOLDER, cmake_cache, make_repository, need, run, twin_settings

LEFT_OUT = "were left out of this build"


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    need("make")
    return make_repository(tmp_path_factory.mktemp("repository"))


def configure(project, *options, **keywords):
    words = ["-G", "Unix Makefiles", "-B", "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    return run("cmake", *words, *options, cwd=project, **keywords)


def flags_of(project, name):
    entries = json.loads((project / "build/compile_commands.json").read_text())
    (command,) = (entry["command"] for entry in entries if entry["file"].endswith(name))
    return shlex.split(command)


def test_the_parent_keeps_its_settings_and_fulmen_its_speed(url, new_project):
    project = new_project("fetched")
    own = ["-DCMAKE_C_FLAGS=-Og -ffast-math", "-Down_options=$<$<CONFIG:Debug>:-O0>;-Werror"]
    configure(project, f"-Dfulmen_url={url}", "-DCMAKE_BUILD_TYPE=Debug", *own)

    ours = flags_of(project, "src/gemm/gemm.c")
    assert [flag for flag in ours if flag.startswith("-O")] == ["-O2"]
    assert "-g" in ours and "-ffast-math" not in ours and "-Werror" not in ours
    theirs = flags_of(project, f"{project.name}/multiply.c")[
        1:-4
    ]  # without the compiler and the files
    include = f"-I{project}/build/_deps/fulmen-src/include"
    assert theirs == [include, "-Og", "-ffast-math", "-g", "-O0", "-Werror"]

    cache = cmake_cache(project / "build")
    assert cache["CMAKE_C_FLAGS_RELEASE"] == "-O3 -DNDEBUG"
    known = ("CMAKE_", "FETCHCONTENT_", "GIT_", "FULMEN_", "fulmen_url", "own_options")
    assert [name for name in cache if not name.startswith(known)] == []
    assert "CMAKE_INSTALL_LIBDIR" not in cache and "CMAKE_CXX_COMPILER" not in cache
    run("cmake", "--install", "build", "--prefix", "prefix", cwd=project)
    assert not (project / "prefix").exists()

    refusal = configure(project, "-DFULMEN_BUILD_GGUF=OFF", "-DFULMEN_BUILD_LLM=ON", status=1)
    assert "FULMEN_BUILD_LLM needs FULMEN_BUILD_GGUF" in refusal


def build(project):
    run(
        "cmake", "--build", "build", "--parallel", "2", env={"CCACHE_BASEDIR": project}, cwd=project
    )


@pytest.fixture(scope="module")
def fetched(url, new_project):
    """The one fresh compile: the project, and the folder of Fulmen's build within it."""
    project = new_project("fetched")
    sources = project / "fulmen"
    binaries = sources / TWIN_FOLDER
    folders = f"SOURCE_DIR;{sources};BINARY_DIR;{binaries}"
    remake = f"PATCH_COMMAND;mkdir;-p;{binaries}"  # cloning empties the sources' folder
    configure(
        project,
        f"-Dfulmen_url={url};{folders};{remake}",
        *(f"-D{name}={value}" for name, value in twin_settings().items()),
        env={"CXX": "false", "PKG_CONFIG": "false"},
    )
    build(project)
    return project, binaries


@pytest.mark.slow_build
def test_a_c_compiler_is_enough(fetched, version):
    project, binaries = fetched
    assert run(project / "build/app") == f"multiplied with {version}\n"
    assert {file.name.split(".so")[0] for file in binaries.glob("lib*")} == {"libfulmen"}
    assert not (binaries / "fulmen").exists()
    assert cmake_cache(project / "build")["CMAKE_BUILD_TYPE"] == ""
    assert "-O2" in flags_of(project, "src/gemm/gemm.c")


@pytest.fixture(scope="module")
def smallest(fetched):
    """The same build with every part left out, installed. The kernels are not compiled again."""
    need("c++")
    project, _ = fetched
    off = [f"-DFULMEN_BUILD_{part}=OFF" for part in ("GPU", "GGUF", "LLM")]
    configure(project, *off, "-DFULMEN_BUILD_CLI=ON", "-DFULMEN_INSTALL=ON", "-Dwith_cpp=ON")
    build(project)
    run("cmake", "--install", "build", "--prefix", project / "prefix", cwd=project)
    return project / "prefix"


@pytest.mark.slow_build
def test_parts_that_are_left_out_are_gone(smallest, fetched):
    for program in ("app", "app_cpp"):
        assert "multiplied" in run(fetched[0] / "build" / program)
    headers = {file.stem for file in (smallest / "include/fulmen").iterdir()}
    gone = {file.stem for file in (ROOT / "include/fulmen").iterdir()} - headers
    assert gone == {"cuda", "ptx", "generate", "gguf", "llm", "sampler", "tokenizer"}
    run("cc", "-fsyntax-only", "-Iinclude", *smallest.glob("include/fulmen/*"), cwd=smallest)
    symbols = run("nm", "--dynamic", *smallest.rglob("libfulmen.so"))
    assert not any(f" fulmen_{part}_" in symbols for part in gone)
    assert not list(smallest.rglob("*llm*"))


@pytest.mark.slow_build
def test_the_command_says_what_was_left_out(smallest, tmp_path):
    def fulmen(*words, **keywords):
        return run(smallest / "bin/fulmen", *words, cwd=tmp_path, **keywords)

    a = np.ones((600, 600), np.float32)  # large enough for auto to look for a GPU
    np.save(tmp_path / "a.npy", a)
    multiply = ["matmul", "a.npy", "a.npy", "-o", "c.npy"]
    for backend in ("cuda", "wgpu"):
        assert LEFT_OUT in fulmen(*multiply, "--backend", backend, status=1)
    assert "GGUF was left out" in fulmen(*multiply, "--tensor", "w", status=1)
    assert not (tmp_path / "c.npy").exists()
    assert "no GPU is" in fulmen(*multiply, "--backend", "auto", env={"FULMEN_VERBOSE": 1})
    assert np.array_equal(np.load(tmp_path / "c.npy"), a @ a)
    assert fulmen("info").count(LEFT_OUT) == 2
    for command in ("gguf", "ptx", "run"):
        assert "unknown command" in fulmen(command, status=2)

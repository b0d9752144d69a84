"""The package as users get it: installed by pip, and seen by a type checker."""

import re
import sys

import pytest
from commands import (
    TWIN_FOLDER,
    copy_sources,
    make_repository,
    python_package,
    run,
    twin_settings,
)

PROGRAM = """
import importlib.metadata, numpy as np, fulmen
assert fulmen.__version__ == importlib.metadata.version("fulmen")
print(fulmen.__file__, np.ones((1, 3)) @ fulmen.pack(np.ones((3, 1))))
"""

# With --strict, mypy also fails on a `type: ignore` that was not needed.
TYPED_PROGRAM = """
import numpy as np
from numpy.typing import NDArray
import fulmen
from fulmen.llm import Model

def answer(model: Model) -> str:
    model.chat("a", temprature=1)  # type: ignore[call-overload]
    return model.generate("a", seed=1).text + next(model.chat("a", stream=True)).text

def layer(x: NDArray[np.float32], out: NDArray[np.float32]) -> NDArray[np.float32]:
    with fulmen.GGUF("model.gguf") as file:
        weights: fulmen.Packed = file.weights("w", precision="int8")
    (x @ weights).sum()
    fulmen.matmul(x, x, activation="tanh")  # type: ignore[call-overload]
    weights.shape.upper()  # type: ignore[attr-defined]
    return fulmen.matmul(x, weights, out=out, guard="fast")
"""


@pytest.mark.slow_build
@pytest.mark.parametrize("route", ["folder", "git"])
def test_pip_installs_it(route, tmp_path):
    python_package()  # skips without Python's headers
    sources, target = tmp_path / "sources", tmp_path / "site"
    sources.mkdir()
    if route == "git":
        wanted = f"git+{make_repository(sources)}"
    else:
        copy_sources(sources)
        wanted = "."
    settings = twin_settings()
    environment = {
        "SKBUILD_CMAKE_DEFINE": ";".join(f"{name}={value}" for name, value in settings.items()),
        "SKBUILD_BUILD_DIR": TWIN_FOLDER,
        "TMPDIR": tmp_path,  # where pip clones
        "CCACHE_BASEDIR": tmp_path,
    }
    if route == "git":  # this one also stands for a machine without the libraries for text
        environment["PKG_CONFIG_LIBDIR"] = tmp_path
    offline = ["--no-build-isolation", "--no-deps", "--no-index", "--no-cache-dir", "--no-compile"]
    pip = [sys.executable, "-m", "pip", "install", *offline, "--target", target]
    run(*pip, wanted, cwd=sources, env=environment)

    printed = run(sys.executable, "-B", "-c", PROGRAM, cwd=target)
    assert printed == f"{target}/fulmen/__init__.py [[3.]]\n"
    use = [sys.executable, "-B", "-c", "import fulmen.llm"]
    assert route != "git" or "apt install" in run(*use, cwd=target, status=1)
    assert route == "git" or run(*use, cwd=target) == ""
    assert {path.name.split("-")[0] for path in target.iterdir()} == {"fulmen"}
    assert {"py.typed", "_core.pyi"} < {path.name for path in (target / "fulmen").iterdir()}
    (module,) = target.glob("fulmen/_core*.so")
    exported = run("nm", "-D", "--defined-only", "-j", module).split()
    assert {name for name in exported if not re.search(r"cblas_|_$|FULMEN_PYTHON$", name)} == {
        "PyInit__core"
    }


def test_the_stubs_match_the_module(tmp_path):
    path = {"PYTHONPATH": python_package()}
    run(sys.executable, "-m", "mypy.stubtest", "fulmen._core", env=path, cwd=tmp_path)


def test_a_users_program_is_checked(tmp_path):
    path = {"PYTHONPATH": python_package()}
    run(sys.executable, "-m", "mypy", "--strict", "-c", TYPED_PROGRAM, env=path, cwd=tmp_path)

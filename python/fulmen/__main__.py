"""Runs a Python program with Fulmen as the BLAS of NumPy, SciPy, scikit-learn and PyTorch.

usage: python -m fulmen SCRIPT [ARGUMENT...]
       python -m fulmen -m MODULE [ARGUMENT...]
       python -m fulmen -c CODE [ARGUMENT...]
"""

import importlib.util
import os
import runpy
import sys
from types import ModuleType
from typing import NoReturn

from . import accelerate


def _refuse(message: str) -> NoReturn:
    print(f"fulmen: {message}; see python -m fulmen --help", file=sys.stderr)
    sys.exit(2)


def _run_script(path: str) -> None:
    if not os.path.exists(path):
        _refuse(f"there is no file {path!r}")
    # As Python would, put the script's folder first on the path, in place of the current one.
    if not getattr(sys.flags, "safe_path", sys.flags.isolated):
        sys.path[0] = os.path.dirname(os.path.realpath(path))
    runpy.run_path(path, run_name="__main__")


def _run_module(name: str) -> None:
    if not importlib.util.find_spec(name.partition(".")[0]):
        _refuse(f"there is no module {name!r}")
    runpy.run_module(name, run_name="__main__", alter_sys=True)


def _run_code(code: str) -> None:
    program = sys.modules["__main__"] = ModuleType("__main__")
    exec(compile(code, "<string>", "exec"), vars(program))


def _main(arguments: list[str]) -> None:
    if not arguments:
        _refuse("name a script, or a module after -m")
    first, *rest = arguments
    if first in ("-h", "--help"):
        print(__doc__, end="")
        return
    if first in ("-m", "-c") and not rest:
        _refuse(f"{first} needs a value")
    if first.startswith("-") and first not in ("-m", "-c"):
        _refuse(f"unknown option {first!r} (Python's own go before -m fulmen)")
    try:
        accelerate()
    except NotImplementedError as error:
        _refuse(str(error))
    except RuntimeError:
        _refuse("NumPy was imported as Python started, by sitecustomize or a .pth file")
    if first in ("-m", "-c"):
        sys.argv = [first, *rest[1:]]
        (_run_module if first == "-m" else _run_code)(rest[0])
    else:
        sys.argv = arguments
        _run_script(first)


if __name__ == "__main__":
    _main(sys.argv[1:])

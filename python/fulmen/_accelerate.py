"""Puts Fulmen's BLAS ahead of those that NumPy, SciPy and PyTorch bring with them.

Their extension modules import BLAS symbols by name, and the loader looks for those among the
libraries that were loaded globally before it looks in a module's own dependencies. That
is ELF's rule: on macOS each import names the library that it comes from.
"""

import ctypes
import functools
import importlib.abc
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType

from . import _library

# The other BLAS stays for the rest of LAPACK. By default its idle threads spin for a tenth of a
# second, and take the CPUs from ours. This makes it 2**21 clock ticks, under a millisecond.
# With less they would sleep between the many short calls within one eigh or QR.
_SPIN_VARIABLE, _SPIN_EXPONENT = "OPENBLAS_THREAD_TIMEOUT", "21"

# PyTorch's OpenMP threads likewise spin for milliseconds after each of its own operations, which is
# just when a product starts. They get this many turns of their loop, in place of 300,000.
_OPENMP_SPIN_VARIABLE, _OPENMP_SPINS = "GOMP_SPINCOUNT", "1000"

_is_on = False


def accelerate() -> None:
    """Routes the BLAS calls of NumPy, SciPy, scikit-learn and PyTorch to Fulmen.

    It must come before they are imported, and lasts for the life of the process.
    """
    global _is_on
    if _is_on:
        return
    if sys.platform == "darwin":
        raise NotImplementedError(
            "on macOS a module's BLAS cannot be replaced from outside; call fulmen.matmul instead"
        )
    for name in ("numpy", "torch"):
        if name in sys.modules:
            raise RuntimeError(
                f"{name} is imported already, and has chosen its BLAS. Call fulmen.accelerate() "
                "before any other import, or run the program with `python -m fulmen script.py`"
            )
    os.environ.setdefault(_SPIN_VARIABLE, _SPIN_EXPONENT)
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault(_OPENMP_SPIN_VARIABLE, _OPENMP_SPINS)
    _library.load(ctypes.RTLD_GLOBAL)
    sys.meta_path.insert(0, _TorchWatcher())
    _is_on = True


def _follow_threads(torch: ModuleType) -> None:
    original = torch.set_num_threads

    @functools.wraps(original)
    def set_num_threads(count: int, /) -> None:
        original(count)
        _library.set_threads(_library.load(), count)

    vars(torch)["set_num_threads"] = set_num_threads


class _TorchWatcher(importlib.abc.MetaPathFinder):
    """Has torch.set_num_threads set ours too, from the moment that the program has imported it."""

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if fullname != "torch":
            return None
        others = (finder for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, (other.find_spec(fullname, path) for other in others)), None)
        if spec and isinstance(spec.loader, SourceFileLoader):
            execute = spec.loader.exec_module

            def execute_and_follow(module: ModuleType) -> None:
                execute(module)
                _follow_threads(module)

            vars(spec.loader)["exec_module"] = execute_and_follow
        return spec

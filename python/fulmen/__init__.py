"""Matrix multiplication for NumPy's arrays, and a faster BLAS for the packages that use one.

Importing it does not import NumPy, so that `accelerate()` can come first.
"""

import importlib
from typing import TYPE_CHECKING

from . import _library, _threadpoolctl
from ._accelerate import accelerate

__all__ = ["GGUF", "GuardError", "Packed", "Tensor", "accelerate", "matmul", "pack", "quantize"]
__version__: str = _library.version(_library.load())

if TYPE_CHECKING:
    from ._core import Packed, matmul, pack, quantize
    from ._gguf import GGUF, Tensor
    from ._guard import GuardError
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = {"GGUF": "._gguf", "Tensor": "._gguf", "GuardError": "._guard"}.get(name, "._core")
        value = globals()[name] = getattr(importlib.import_module(home, __name__), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


_threadpoolctl.register()

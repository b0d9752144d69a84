"""Matrix multiplication for NumPy's arrays, with prepacked weights and GGUF tensors."""

from . import _core
from ._core import Packed, matmul, pack, quantize
from ._gguf import GGUF, Tensor
from ._guard import GuardError

__all__ = ["GGUF", "GuardError", "Packed", "Tensor", "matmul", "pack", "quantize"]
__version__: str = _core.version

# Tracebacks and pickles then use the public names.
GGUF.__module__ = GuardError.__module__ = Tensor.__module__ = __name__

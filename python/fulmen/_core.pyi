import os
from typing import (
    Any,
    ClassVar,
    Literal,
    NoReturn,
    SupportsIndex,
    TypeAlias,
    TypeVar,
    final,
    overload,
)

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Out = TypeVar("_Out", bound=NDArray[np.number[Any]])
_Activation: TypeAlias = Literal["relu", "gelu", "silu"]
_BlockType: TypeAlias = Literal["Q8_0", "Q4_0"]
_Guard: TypeAlias = Literal["off", "fast", "full"]

version: str

@final
class Packed:
    __array_ufunc__: ClassVar[None]
    @property
    def shape(self) -> tuple[int, int]: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    def __matmul__(self, b: NoReturn, /) -> NoReturn: ...  # weights go on the right
    def __rmatmul__(self, a: ArrayLike, /) -> NDArray[Any]: ...

@overload
def matmul(
    a: ArrayLike,
    b: ArrayLike | Packed,
    /,
    out: _Out,
    *,
    bias: ArrayLike | None = None,
    activation: _Activation | None = None,
    guard: _Guard | None = None,
    threads: int | None = None,
    a_zero_point: SupportsIndex | None = None,
    b_zero_points: ArrayLike | None = None,
    b_scales: ArrayLike | None = None,
    alpha: float = 1.0,
    beta: float = 0.0,
) -> _Out: ...

# Two vectors give a scalar, and types do not tell a vector from a matrix.
@overload
def matmul(
    a: ArrayLike,
    b: ArrayLike | Packed,
    /,
    out: None = None,
    *,
    bias: ArrayLike | None = None,
    activation: _Activation | None = None,
    guard: _Guard | None = None,
    threads: int | None = None,
    a_zero_point: SupportsIndex | None = None,
    b_zero_points: ArrayLike | None = None,
    b_scales: ArrayLike | None = None,
    alpha: float = 1.0,
    beta: float = 0.0,
) -> NDArray[Any] | Any: ...
def pack(
    b: ArrayLike,
    /,
    *,
    quantize: _BlockType | None = None,
    precision: Literal["exact", "int8"] = "exact",
) -> Packed: ...
def quantize(x: ArrayLike, /, type: _BlockType) -> NDArray[np.uint8]: ...
def gguf_open(path: str | bytes | os.PathLike[str] | os.PathLike[bytes], /) -> object: ...
def gguf_metadata(file: object, /) -> dict[str, Any]: ...
def gguf_tensors(file: object, /) -> dict[str, tuple[str, tuple[int, ...]]]: ...
def gguf_weights(file: object, name: bytes, precision: str, /) -> Packed: ...

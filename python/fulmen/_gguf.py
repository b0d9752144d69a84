"""GGUF files."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from . import _core


@dataclass(frozen=True)
class Tensor:
    """What a GGUF file says of a tensor."""

    type: str
    """Such as "F16" or "Q4_K"."""
    shape: tuple[int, ...]
    """Row-major, so a layer's is outputs, then inputs."""


class GGUF:
    """An open GGUF file, or the first shard of a split model. Threads may share it.

    Nobody may shorten or overwrite the file until it is closed.
    """

    def __init__(self, path: str | bytes | os.PathLike[str] | os.PathLike[bytes]) -> None:
        self._file: object = _core.gguf_open(path)

    def _open_file(self) -> object:
        file = self._file
        if file is None:
            raise ValueError("the GGUF file is closed")
        return file

    @cached_property
    def metadata(self) -> dict[str, Any]:
        """Each key's number, bool, string or list, in the file's order. Read on first use."""
        return _core.gguf_metadata(self._open_file())

    @cached_property
    def tensors(self) -> dict[str, Tensor]:
        """The tensors by name, in the file's order. Read on first use."""
        listed = _core.gguf_tensors(self._open_file())
        return {name: Tensor(*fields) for name, fields in listed.items()}

    def weights(self, name: str, *, precision: Literal["exact", "int8"] = "exact") -> _core.Packed:
        """A tensor W, prepacked so that `x @ weights` is x·Wᵀ. The copy outlives the file.

        "int8" allows x to be rounded to int8, where W's type and the CPU have a kernel for that.
        """
        encoded = str.encode(name, errors="surrogateescape")
        return _core.gguf_weights(self._open_file(), encoded, precision)

    def close(self) -> None:
        """Unmaps the file, as soon as no other thread is reading it."""
        self._file = None

    def __enter__(self) -> "GGUF":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


# Tracebacks and pickles then use the public names.
GGUF.__module__ = Tensor.__module__ = "fulmen"

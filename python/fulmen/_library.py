"""The extension module as a plain C library, which can be used before NumPy is imported."""

import ctypes
import importlib.util

MOST_THREADS = 256


class _CpuInfo(ctypes.Structure):
    """fulmen_cpu_info, as far as its thread count."""

    _fields_ = (
        ("size", ctypes.c_size_t),
        ("texts", ctypes.c_char_p * 2),
        ("cache_bytes", ctypes.c_int64 * 3),
        ("threads", ctypes.c_int),
    )


def load(mode: int = ctypes.RTLD_LOCAL) -> ctypes.CDLL:
    spec = importlib.util.find_spec("._core", __package__)
    if not spec or not spec.origin:
        raise ImportError("fulmen's extension module is missing; install the package with pip")
    return ctypes.CDLL(spec.origin, mode)


def version(library: ctypes.CDLL) -> str:
    library.fulmen_version.restype = ctypes.c_char_p
    return str(library.fulmen_version(), "ascii")


def threads(library: ctypes.CDLL) -> int:
    info = _CpuInfo(size=ctypes.sizeof(_CpuInfo))
    library.fulmen_get_cpu(ctypes.byref(info))
    return int(info.threads)


def set_threads(library: ctypes.CDLL, count: int) -> None:
    library.fulmen_set_threads(max(0, min(int(count), MOST_THREADS)))

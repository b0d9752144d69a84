"""Races u8 times s8 into s32 against oneDNN's dnnl_gemm_u8s8s32, in interleaved rounds.

That function takes no prepacked operand, so the ratio to compare is the plain one. Where the CPU
lacks VNNI it saturates, and the last column counts the elements that it gets wrong.
"""

import argparse
import ctypes as c
import functools
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from quantized import INT, INT64, POINTER, Library, Matrix, Options
from races import BUILD, ROOT

U8, S8, S32 = 17, 18, 19
# m, n, k, and whether B is transposed, as a layer's weights are.
SHAPES = [
    *("128x128x128:N", "256x256x256:T", "1000x1000x1000:N", "2048x2048x2048:T"),
    *("128x1536x384:N", "128x1536x384:T", "512x768x3072:N", "512x768x3072:T"),
    *("3136x64x576:N", "4096x1024x64:N", "64x4096x1024:T"),
    *("16x2048x2048:N", "16x2048x2048:T", "4x1024x1024:T", "1x4096x4096:N", "1x4096x4096:T"),
]

Call = Callable[[], int]


def view(x: NDArray[Any], type_number: int) -> Any:
    strides = (stride // x.itemsize for stride in x.strides)
    return c.byref(Matrix(x.ctypes.data, type_number, *x.shape, *strides))


def fulmen_call(fulmen: Library, a: Any, b: Any, out: Any, packed: c.c_void_p | None) -> Call:
    options = Options(size=c.sizeof(Options), packed_b=packed)
    operands = (view(a, U8), None if packed else view(b, S8), c.c_double(0), view(out, S32))
    return functools.partial(
        fulmen.handle.fulmen_matmul, c.c_double(1), *operands, c.byref(options)
    )


def onednn_call(onednn: Library, a: Any, b: Any, out: Any) -> Call:
    (m, k), n = a.shape, b.shape[1]
    layout, ldb = (b"N", n) if b.flags.c_contiguous else (b"T", k)
    return functools.partial(
        onednn.handle.dnnl_gemm_u8s8s32,
        *(c.c_char(letter) for letter in (b"N", layout, b"F")),
        *(INT64(m), INT64(n), INT64(k), c.c_float(1)),
        *(POINTER(a.ctypes.data), INT64(k), c.c_uint8(0)),
        *(POINTER(b.ctypes.data), INT64(ldb), c.c_int8(0)),
        *(c.c_float(0), POINTER(out.ctypes.data), INT64(n), c.byref(c.c_int32(0))),
    )


def seconds_of(call: Call, seconds: float, rest: float) -> float:
    """The median time of a call, over so many seconds."""
    time.sleep(rest)  # the other side's threads stop spinning
    times: list[float] = []
    end = time.perf_counter() + seconds
    while not times or time.perf_counter() < end:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def race(fulmen: Library, onednn: Library, shape: str, arguments: Any) -> Sequence[float]:
    """Fulmen's GOP/s, its speed over oneDNN's plain and prepacked, and oneDNN's share of errors."""
    m, n, k = map(int, shape[:-2].split("x"))
    rng = np.random.default_rng(0)
    a = rng.integers(0, 256, (m, k), np.uint8)
    b = np.asarray(rng.integers(-128, 128, (k, n), np.int8), order="F" if "T" in shape else "C")
    out, packed = np.empty((m, n), np.int32), POINTER()
    if fulmen("fulmen_pack", view(b, S8), None, c.byref(packed), returns=INT):
        raise RuntimeError(fulmen("fulmen_last_error", returns=c.c_char_p).decode())
    calls = [fulmen_call(fulmen, a, b, out, handle) for handle in (None, packed)]
    calls.append(onednn_call(onednn, a, b, out))
    rows = slice(0, m, max(m // 4, 1))
    expected = np.einsum("ik,kj->ij", a[rows], b, dtype=np.int32)
    for call in calls:
        out.fill(0)
        if call() or (call is not calls[-1] and not np.array_equal(out[rows], expected)):
            raise RuntimeError(f"a call failed at {shape}, or Fulmen's result is wrong")
    wrong = float(np.mean(out[rows] != expected))
    rest = 0.02 if arguments.threads[0] > 1 else 0
    rounds = [
        [seconds_of(call, arguments.seconds, rest) for call in calls]
        for _ in range(arguments.rounds)
    ]
    fulmen("fulmen_packed_free", packed)
    rate = 2e-9 * m * n * k / statistics.median(times[0] for times in rounds)
    ratios = [statistics.median(times[2] / times[side] for times in rounds) for side in (0, 1)]
    return rate, *ratios, wrong


def print_table(arguments: Any) -> None:
    fulmen, onednn = Library(arguments.build / "libfulmen.so"), Library(arguments.onednn)
    print(f"Threads: {arguments.threads[0]}. A ratio is oneDNN's time over Fulmen's.\n")
    print("| m×n×k, B | Fulmen, GOP/s | Ratio | Prepacked | oneDNN's errors |\n|" + " --- |" * 5)
    ratios = []
    for shape in arguments.shapes:
        rate, plain, prepacked, wrong = race(fulmen, onednn, shape, arguments)
        title = shape.replace("x", "×").replace(":", ", ")
        print(f"| {title} | {rate:.0f} | {plain:.2f} | {prepacked:.2f} | {wrong:.0%} |", flush=True)
        ratios.append(plain)
    print(f"\nGeometric mean {statistics.geometric_mean(ratios):.2f}, lowest {min(ratios):.2f}.\n")


def checked_shape(text: str) -> str:
    if not re.fullmatch(r"([1-9]\d*x){2}[1-9]\d*:[NT]", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not like 128x1536x384:T")
    return text


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=BUILD, help="Fulmen's build folder")
    parser.add_argument("--onednn", type=Path, default=ROOT / ".tools/rivals/intel/lib/libdnnl.so")
    parser.add_argument("--shapes", nargs="+", type=checked_shape, default=SHAPES)
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--rounds", type=int, choices=range(1, 100), default=5, metavar="N")
    parser.add_argument("--seconds", type=float, default=0.03, help="of each measurement")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not all(1 <= count <= 256 for count in arguments.threads):
        parser.error("--threads takes numbers from 1 to 256")
    if arguments.child:
        try:
            print_table(arguments)
        except (OSError, RuntimeError) as error:
            print(f"{parser.prog}: {error}", file=sys.stderr)
            return 1
        return 0
    # Both libraries read their thread count once, and oneDNN needs the C++ library beside it.
    for count in map(str, arguments.threads):
        settings = {"OMP_NUM_THREADS": count, "FULMEN_NUM_THREADS": count}
        settings["KMP_BLOCKTIME"] = "5"  # ms; by default its threads would spin through our turn
        settings["LD_LIBRARY_PATH"] = str(arguments.onednn.parent)
        command = [sys.executable, *sys.argv, "--threads", count, "--child"]
        if subprocess.run(command, env=os.environ | settings, check=False).returncode:
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

"""Races Fulmen's int8 kernels against ggml's on the same quantized weights, in interleaved rounds.

Each side lays the weights out as it likes beforehand, and rounds the activations on the clock.
ggml runs all the products of a turn as one graph, as it does in llama.cpp.
"""

import argparse
import ctypes as c
import os
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from races import BUILD, ROOT

# Each type's number in Fulmen and in ggml.
TYPES = {
    "Q4_0": (4, 2),
    "Q5_0": (6, 6),
    "Q8_0": (8, 8),
    "Q2_K": (9, 10),
    "Q3_K": (10, 11),
    "Q4_K": (11, 12),
    "Q5_K": (12, 13),
    "Q6_K": (13, 14),
    "IQ4_NL": (14, 20),
    "IQ4_XS": (15, 23),
    "MXFP4": (16, 39),
}
SHAPES = [(4096, 4096), (8192, 2048)]  # outputs, inputs
ROWS = [1, 8, 32, 512]
COLD_BYTES = 256 << 20
POINTER, INT, INT64, SIZE = c.c_void_p, c.c_int, c.c_int64, c.c_size_t
QUIET = c.CFUNCTYPE(None, INT, POINTER, POINTER)(lambda *_: None)

Floats = NDArray[np.float32]
Bytes = NDArray[np.uint8]
Turn = Callable[[], object]


def struct(**fields: Any) -> Any:
    return type("Struct", (c.Structure,), {"_fields_": list(fields.items())})


Matrix = struct(data=POINTER, type=INT, rows=INT64, cols=INT64, row_stride=INT64, col_stride=INT64)
Options = struct(
    size=SIZE,
    threads=INT,
    activation=INT,
    bias=POINTER,
    packed_b=POINTER,
    precision=INT,
    batch=INT64 * 4,
    kernel=c.c_char_p,
    blocks=INT64 * 3,
    parallel=POINTER * 2,
    backend=INT,
    guard=INT,
    guard_tolerance=c.c_double,
    handles=POINTER * 3,
    algorithm=INT,
    a_zero_point=c.c_int32,
)
ContextParameters = struct(bytes=SIZE, buffer=POINTER, no_alloc=c.c_bool)


class Library:
    """Calls C functions. Integers go as 64 bits, which suits every parameter that is used here."""

    def __init__(self, path: Path) -> None:
        self.handle = c.CDLL(str(path))

    def __call__(self, name: str, *arguments: Any, returns: Any = POINTER) -> Any:
        function = getattr(self.handle, name)
        function.restype = returns
        return function(*(INT64(x) if isinstance(x, int) else x for x in arguments))


class FulmenWeights:
    def __init__(self, library: Library, type_number: int, blocks: Bytes, k: int, copies: int):
        self.library = library
        options = Options(size=c.sizeof(Options), precision=2)
        view = Matrix(blocks.ctypes.data, type_number, k, len(blocks), 1, k)
        self.handles = [POINTER() for _ in range(copies)]
        for handle in self.handles:
            self.call("fulmen_pack", c.byref(view), c.byref(options), c.byref(handle))

    def call(self, name: str, *arguments: Any) -> None:
        if self.library(name, *arguments, returns=INT):
            raise RuntimeError(self.library("fulmen_last_error", returns=c.c_char_p).decode())

    def turn(self, x: Floats, y: Floats, copies: int, threads: int) -> Turn:
        sizes = [INT64(size) for size in (*y.shape, x.shape[1])]
        a, out = POINTER(x.ctypes.data), POINTER(y.ctypes.data)
        multiply = self.library.handle.fulmen_gemm_parallel
        self.call("fulmen_gemm_parallel", *sizes, a, self.handles[0], out, threads)
        return lambda: [multiply(*sizes, a, b, out, threads) for b in self.handles[:copies]]

    def free(self) -> None:
        for handle in self.handles:
            self.library("fulmen_packed_free", handle)


class GgmlWeights:
    def __init__(self, ggml: Library, type_number: int, blocks: Bytes, k: int, copies: int):
        self.ggml, self.k = ggml, k
        self.backend = ggml("ggml_backend_cpu_init")
        self.contexts: list[int] = []
        self.buffers: list[int] = []
        device = ggml("ggml_backend_get_device", self.backend)
        for buffer_type in self.buffer_types(device):
            context = self.new_context()
            shape = (type_number, k, len(blocks))
            self.tensors = [ggml("ggml_new_tensor_2d", context, *shape) for _ in range(copies)]
            self.allocate(context, buffer_type)
            x = ggml("ggml_new_tensor_2d", context, 0, k, 8)
            product = ggml("ggml_mul_mat", context, self.tensors[0], x)
            if ggml("ggml_backend_dev_supports_op", device, product, returns=c.c_bool):
                break
        self.layout = ggml("ggml_backend_buft_name", buffer_type, returns=c.c_char_p).decode()
        for tensor in self.tensors:
            ggml("ggml_backend_tensor_set", tensor, blocks.ctypes.data, 0, blocks.nbytes)

    def buffer_types(self, device: int) -> list[int]:
        """Those that repack weights first, as llama.cpp tries them."""
        registry = self.ggml("ggml_backend_cpu_reg")
        name = b"ggml_backend_dev_get_extra_bufts"
        address = self.ggml("ggml_backend_reg_get_proc_address", registry, name)
        extras, found = c.CFUNCTYPE(c.POINTER(POINTER), POINTER)(address)(device), list[int]()
        while extras[len(found)]:
            found.append(extras[len(found)])
        return [*found, self.ggml("ggml_backend_cpu_buffer_type")]

    def new_context(self) -> int:
        self.contexts.append(self.ggml("ggml_init", ContextParameters(4 << 20, None, True)))
        return self.contexts[-1]

    def allocate(self, context: int, buffer_type: int) -> None:
        allocate = "ggml_backend_alloc_ctx_tensors_from_buft"
        self.buffers.append(self.ggml(allocate, context, buffer_type))

    def turn(self, x: Floats, y: Floats, copies: int, threads: int) -> Turn:
        ggml, context = self.ggml, self.new_context()
        inputs = ggml("ggml_new_tensor_2d", context, 0, self.k, len(x))
        graph = ggml("ggml_new_graph", context)
        for tensor in self.tensors[:copies]:
            product = ggml("ggml_mul_mat", context, tensor, inputs)
            ggml("ggml_build_forward_expand", graph, product)
        self.allocate(context, ggml("ggml_backend_cpu_buffer_type"))
        ggml("ggml_backend_tensor_set", inputs, x.ctypes.data, 0, x.nbytes)
        ggml("ggml_backend_cpu_set_n_threads", self.backend, threads)
        ggml("ggml_backend_graph_compute", self.backend, graph)
        ggml("ggml_backend_tensor_get", product, y.ctypes.data, 0, y.nbytes)
        return lambda: ggml("ggml_backend_graph_compute", self.backend, graph)

    def free(self) -> None:
        for buffer in self.buffers:
            self.ggml("ggml_backend_buffer_free", buffer)
        for context in self.contexts:
            self.ggml("ggml_free", context)
        self.ggml("ggml_backend_free", self.backend)


def random_blocks(ggml: Library, type_number: int, n: int, k: int) -> Bytes:
    values = np.random.default_rng(1).standard_normal((64, k), dtype=np.float32)
    blocks = np.empty((64, ggml("ggml_row_size", type_number, k, returns=SIZE)), np.uint8)
    ggml("ggml_quantize_chunk", type_number, values.ctypes.data, blocks.ctypes.data, 0, 64, k, None)
    return np.tile(blocks, (n // 64, 1))


def seconds_of(turn: Turn) -> float:
    time.sleep(0.015)  # the other side's threads stop spinning
    turn()
    start = time.perf_counter()
    turn()
    return time.perf_counter() - start


def race(
    sides: tuple[FulmenWeights, GgmlWeights], shape: Sequence[int], threads: int, rounds: int
) -> tuple[float, float]:
    """Fulmen's seconds for one product, and its speed over ggml's."""
    rows, n, k = shape
    copies = min(len(sides[0].handles), max(64 // rows, 1) * (4 if rows <= 8 else 1))
    x = np.random.default_rng(2).standard_normal((rows, k), dtype=np.float32)
    results = [np.empty((rows, n), np.float32) for _ in sides]
    turns = [sides[0].turn(x, results[0], copies, threads)]
    turns += [sides[1].turn(x, results[1], copies, threads)]
    if not np.linalg.norm(results[0] - results[1]) < 0.02 * np.linalg.norm(results[1]):
        raise RuntimeError(f"the two results differ at {rows}x{n}x{k}")
    times = [[seconds_of(turn) for turn in turns] for _ in range(rounds)]
    ours = statistics.median(mine for mine, _ in times) / copies
    return ours, statistics.median(theirs / mine for mine, theirs in times)


def memory_bandwidth(fulmen: Library, threads: int) -> float:
    """The rate at which one row meets f32 weights, which takes little but reading them."""
    k = 4096
    values = np.ones((COLD_BYTES // (4 * k), k), np.float32)
    weights = FulmenWeights(fulmen, 0, values.view(np.uint8), k, 1)
    result = np.empty((1, len(values)), np.float32)
    turn = weights.turn(values[:1], result, 1, threads)
    seconds = statistics.median(seconds_of(turn) for _ in range(15))
    weights.free()
    return COLD_BYTES / seconds


def compare(fulmen: Library, ggml: Library, types: Sequence[str], rounds: int) -> None:
    bandwidths = {threads: memory_bandwidth(fulmen, threads) for threads in (1, 2)}
    print(f"Memory gives {bandwidths[1] / 1e9:.1f} GB/s to one thread", end="")
    print(f" and {bandwidths[2] / 1e9:.1f} to two.\n")
    heading = ["Type", "Weights", "ggml's layout", "Threads", "1 row", "GB/s", "Of memory's"]
    heading += [*(f"{rows} rows" for rows in ROWS[1:]), f"GOP/s at {ROWS[-1]}"]
    print(f"| {' | '.join(heading)} |\n|{' --- |' * len(heading)}")
    ratios: dict[bool, list[float]] = {False: [], True: []}
    for name, (n, k) in ((name, shape) for name in types for shape in SHAPES):
        ours, theirs = TYPES[name]
        blocks = random_blocks(ggml, theirs, n, k)
        copies = COLD_BYTES // blocks.nbytes + 1
        sides = (
            FulmenWeights(fulmen, ours, blocks, k, copies),
            GgmlWeights(ggml, theirs, blocks, k, copies),
        )
        for threads in (1, 2):
            found = [race(sides, (rows, n, k), threads, rounds) for rows in ROWS]
            rate = blocks.nbytes / found[0][0]
            cells = [name, f"{n}×{k}", sides[1].layout, str(threads), f"{found[0][1]:.2f}"]
            cells += [f"{rate / 1e9:.1f}", f"{rate / bandwidths[threads]:.0%}"]
            cells += [f"{ratio:.2f}" for _, ratio in found[1:]]
            print(
                f"| {' | '.join(cells)} | {2e-9 * ROWS[-1] * n * k / found[-1][0]:.0f} |",
                flush=True,
            )
            for rows, (_, ratio) in zip(ROWS, found, strict=True):
                ratios[rows > 1].append(ratio)
        for side in sides:
            side.free()
    print()
    for title, values in (("One row", ratios[False]), ("More rows", ratios[True])):
        mean = statistics.geometric_mean(values)
        print(f"{title}: geometric mean {mean:.2f}, lowest {min(values):.2f}.")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=BUILD, help="Fulmen's build folder")
    parser.add_argument("--ggml", type=Path, default=ROOT / ".tools/llama/bin", help="its folder")
    parser.add_argument("--types", nargs="+", choices=TYPES, default=list(TYPES))
    parser.add_argument("--rounds", type=int, choices=range(1, 100), default=5, metavar="N")
    arguments = parser.parse_args()
    os.environ.pop("OMP_NUM_THREADS", None)
    try:
        fulmen = Library(arguments.build.resolve() / "libfulmen.so")
        ggml = Library(arguments.ggml.resolve() / "libggml-cpu.so")
        ggml("ggml_log_set", QUIET, None)
        ggml("ggml_cpu_init")
        features = ("avx2", "avx512", "avx512_vnni", "dotprod", "llamafile")
        found = [name for name in features if ggml(f"ggml_cpu_has_{name}", returns=INT)]
        version = ggml("ggml_version", returns=c.c_char_p).decode()
        print(f"Fulmen's speed over that of ggml {version}, built with: {', '.join(found)}.\n")
        compare(fulmen, ggml, arguments.types, arguments.rounds)
    except (OSError, RuntimeError) as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

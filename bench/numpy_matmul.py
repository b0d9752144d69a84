"""Races fulmen.matmul against numpy.matmul as Python calls them, and prints a Markdown table."""

import argparse
import os
import statistics
import sys
import time
import timeit
from collections.abc import Callable, Iterator
from typing import Any

import fulmen
import numpy as np

Operands = Callable[[Any, Any], tuple[Any, Any]]


def plain(a: Any, b: Any) -> tuple[Any, Any]:
    return a, b


def transposed(a: Any, b: Any) -> tuple[Any, Any]:
    """As a layer's weights are."""
    return a, b.swapaxes(-1, -2)


# A title, the shapes of two arrays, and the views of them that are multiplied.
CASES: list[tuple[str, tuple[int, ...], tuple[int, ...], Operands]] = [
    ("2×2×2", (2, 2), (2, 2), plain),
    ("16×16×16", (16, 16), (16, 16), plain),
    ("64×64×64", (64, 64), (64, 64), plain),
    ("256×256×256", (256, 256), (256, 256), plain),
    ("1024×1024×1024", (1024, 1024), (1024, 1024), plain),
    ("Two vectors of 100", (100,), (100,), plain),
    ("1×2048×2048, `w.T`", (1, 2048), (2048, 2048), transposed),
    ("128×768×768, `w.T`", (128, 768), (768, 768), transposed),
    ("1000×1000×1000, `x @ x.T`", (1000, 1000), (), lambda x, _: (x, x.T)),
    ("256×256×256, both reversed", (256, 256), (256, 256), lambda a, b: (np.flip(a), np.flip(b))),
    ("1000×1×1000, a strided column", (1000, 1000), (1000, 64), lambda a, b: (a, b[:, 0])),
    ("1000 of 4×4×4", (1000, 4, 4), (1000, 4, 4), plain),
    ("10000 of 1×1×32", (10000, 1, 32), (10000, 32, 1), plain),
    ("12 of 128×128×64, `k.T`", (12, 128, 64), (12, 128, 64), transposed),
]
ROUNDS = 5
# OpenBLAS's idle threads spin for about 0.1 s, on cores that the next contender needs.
REST_SHARE = 1.5


def seconds_per_call(statement: str, names: dict[str, Any], seconds: float) -> float:
    """The median of batches of calls, each long enough to hide the clock's own cost."""
    time.sleep(REST_SHARE * seconds)
    timer = timeit.Timer(statement, globals=names)
    calls = 1
    while timer.timeit(calls) < seconds / 50:
        calls *= 2
    samples: list[float] = []
    while sum(samples) < seconds:
        samples.append(timer.timeit(calls))
    return statistics.median(samples) / calls


def race(a: Any, b: Any, seconds: float) -> list[float]:
    """The times of NumPy, of Fulmen, and of prepacked weights if b is a matrix."""
    names = {"a": a, "b": b, "theirs": np.matmul, "ours": fulmen.matmul}
    statements = ["theirs(a, b)", "ours(a, b)"]
    if b.ndim == 2:
        names["packed"] = fulmen.pack(b)
        statements.append("a @ packed")
    for statement in statements:
        np.testing.assert_allclose(eval(statement, names), a @ b, atol=1e-2)
    rounds = [[seconds_per_call(s, names, seconds) for s in statements] for _ in range(ROUNDS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def rows(dtype: str, seconds: float) -> Iterator[list[str]]:
    rng = np.random.default_rng(0)
    yield ["m×n×k", "NumPy, µs", "Fulmen, µs", "Ratio", "Prepacked, µs", "Ratio"]
    yield ["---"] * 6
    for title, a_shape, b_shape, views in CASES:
        a, b = (rng.standard_normal(shape).astype(dtype) for shape in (a_shape, b_shape))
        theirs, *ours = race(*views(a, b), seconds)
        row = [title, f"{theirs * 1e6:.2f}"]
        for each in ours:
            row += [f"{each * 1e6:.2f}", f"{theirs / each:.2f}"]
        yield row + [""] * (6 - len(row))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="OMP_NUM_THREADS sets the threads of both."
    )
    parser.add_argument("--type", choices=["float32", "float64"], default="float32")
    parser.add_argument("--seconds", type=float, default=0.1, help="of each measurement")
    arguments = parser.parse_args()
    if not 0 < arguments.seconds <= 60:
        parser.error("--seconds takes a number above 0 and up to 60")
    threads = os.environ.get("OMP_NUM_THREADS", "default")
    print(
        f"Fulmen {fulmen.__version__}, NumPy {np.__version__}, Python {sys.version.split()[0]};"
        f" {arguments.type}; threads: {threads}. A ratio is NumPy's time over Fulmen's.\n"
    )
    for row in rows(arguments.type, arguments.seconds):
        print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()

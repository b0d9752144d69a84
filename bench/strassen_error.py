"""Prints the error of Strassen's algorithm beside that of the classical one, in Markdown.

An element's error is divided by the norms of its row of A and its column of B, and by the unit
roundoff. The table has the largest such error in a sample of rows, against sums in long double.
"""

import argparse
import ctypes as c
from typing import Any

import numpy as np
from integers import view
from numpy.typing import NDArray
from quantized import INT, Library, Options
from races import BUILD, markdown_table

CLASSICAL, STRASSEN = 1, 2
TYPES: dict[str, tuple[Any, int]] = {"f32": (np.float32, 0), "f64": (np.float64, 1)}
# The rows of A differ in scale by up to this factor.
SPREADS = (1, 100, 10**4, 10**6)
SAMPLED_ROWS = 8


def errors(fulmen: Library, side: int, type_name: str, spread: int) -> list[float]:
    dtype, number = TYPES[type_name]
    rng = np.random.default_rng(0)
    scales = np.exp(rng.uniform(0, np.log(spread), (side, 1)))
    a = (rng.uniform(-1, 1, (side, side)) * scales).astype(dtype)
    b = rng.uniform(-1, 1, (side, side)).astype(dtype)
    out: NDArray[Any] = np.empty_like(a)
    # The smallest row of each band suffers most, and the bands cover every quadrant.
    bands = np.array_split(np.arange(side), SAMPLED_ROWS)
    rows = [band[np.argmin(scales[band])] for band in bands]
    exact = np.einsum("ik,kj->ij", a[rows], b, dtype=np.longdouble)
    norms = np.linalg.norm(a[rows], axis=1, keepdims=True) * np.linalg.norm(b, axis=0)
    found = []
    for algorithm in (CLASSICAL, STRASSEN):
        options = Options(size=c.sizeof(Options), algorithm=algorithm)
        operands = (view(a, number), view(b, number), c.c_double(0), view(out, number))
        if fulmen("fulmen_matmul", c.c_double(1), *operands, c.byref(options), returns=INT):
            raise RuntimeError(fulmen("fulmen_last_error", returns=c.c_char_p).decode())
        found.append(float(np.max(abs(out[rows] - exact) / norms) / (np.finfo(dtype).eps / 2)))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sides", nargs="+", type=int, default=[2400, 4096])
    sides = parser.parse_args().sides
    if not all(SAMPLED_ROWS <= side <= 16384 for side in sides):
        parser.error(f"--sides takes numbers from {SAMPLED_ROWS} to 16384")
    fulmen, rows = Library(BUILD / "libfulmen.so"), []
    for name, side in ((name, side) for name in TYPES for side in sides):
        classical, strassen = zip(*(errors(fulmen, side, name, x) for x in SPREADS), strict=True)
        cells = [f"{x:,.1f}" if x < 100 else f"{x:,.0f}" for x in (max(classical), *strassen)]
        rows.append([f"{side}³, {name}", *cells])
    spreads = [f"Rows {spread:,} times apart" for spread in SPREADS[1:]]
    print(markdown_table(["Product", "Classical, any scales", "Strassen", *spreads], rows))


if __name__ == "__main__":
    main()

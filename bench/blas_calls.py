"""The calls that blas.py races, and their arguments for the BLAS's Fortran symbols."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

Array = np.ndarray[Any, Any]
TYPES = {"s": "f4", "d": "f8", "c": "c8", "z": "c16"}

# What follows the flags. m, n and k are sizes; a and b are alpha and beta; A and B are read, and C
# is written; L is the leading dimension of the array before it; 1 is an increment; P takes the
# pivots, and i takes `info`.
PATTERNS = {
    "axpy": "naA1C1",
    "scal": "naC1",
    "gemv": "mnaALB1bC1",
    "symv": "naALB1bC1",
    "hemv": "naALB1bC1",
    "trsv": "nALC1",
    "trmv": "nALC1",
    "ger": "mnaA1B1CL",
    "gerc": "mnaA1B1CL",
    "syr2": "naA1B1CL",
    "gemm": "mnkaALBLbCL",
    "symm": "mnaALBLbCL",
    "hemm": "mnaALBLbCL",
    "syrk": "nkaALbCL",
    "herk": "nkaALbCL",
    "syr2k": "nkaALBLbCL",
    "trsm": "mnaALCL",
    "trmm": "mnaALCL",
    "getrf": "mnCLPi",
    "potrf": "nCLi",
}

# By class: routines, their flags, and their sizes. Each combination of the three is a call.
CALLS = {
    "level 1": [("daxpy caxpy sscal", "-", "100 3000 1000000")],
    "gemv": [
        ("sgemv dgemv", "N T", "16x16 128x128 500x500 2000x2000 24x1000 1000x24 100000x8 100x20000")
    ],
    "level 2": [
        ("cgemv zgemv", "N C", "60x60 900x900 5000x40"),
        ("ssymv dsymv zhemv", "L U", "50 300 2000"),
        ("dtrsv strmv ztrsv", "LNN UTN", "50 300 2000"),
        ("dger zgerc", "-", "50x50 300x300 1400x1400 16x3000"),
        ("dsyr2", "L", "50 1200"),
    ],
    "complex": [
        ("cgemm zgemm", "NN CN NT", "8x8x8 40x40x40 150x150x150 900x900x900"),
        ("cgemm zgemm", "NN", "1200x12x1200 12x1200x1200 1200x1200x24"),
        ("cherk zherk", "LN UC", "100x100 700x400"),
        ("zhemm", "LL RU", "500x500"),
        ("ztrsm ctrmm", "LLNN RUCN", "60x60 600x600"),
    ],
    "level 3": [
        ("ssyrk dsyrk", "LN UT", "24x24 128x128 1000x1000 100x10000 2000x64"),
        ("ssymm dsymm", "LL RU", "60x60 900x900"),
        ("dsymm", "LU", "1200x24"),
        ("dsyr2k", "LN UT", "100x100 1200x48 700x700"),
        ("strsm dtrsm dtrmm", "LLNN LUTU RLTN", "16x16 120x120 900x900 900x8 40x1500"),
    ],
    "LAPACK": [
        ("sgetrf dgetrf zgetrf", "-", "12x12 60x60 300x300 1200x1200 4000x100"),
        ("spotrf dpotrf zpotrf", "L U", "12 60 300 1200"),
    ],
}


class Call(NamedTuple):
    kind: str
    routine: str
    flags: str
    sizes: str

    def __str__(self) -> str:
        return f"{self.routine} {self.flags} {self.sizes}".replace(" - ", " ")

    @property
    def is_in_place(self) -> bool:
        """Whether repeating it would drive C out of range, unless C is restored each time."""
        return self.routine[1:3] in ("tr", "po") or self.routine[1:] == "getrf"

    def _shapes(self, m: int, n: int, k: int) -> dict[str, tuple[int, int]]:
        name, flags = self.routine[1:], self.flags

        def turned(rows: int, cols: int, flag: str) -> tuple[int, int]:
            return (rows, cols) if flag == "N" else (cols, rows)

        if name == "gemm":
            return {"A": turned(m, k, flags[0]), "B": turned(k, n, flags[1]), "C": (m, n)}
        if name == "gemv":
            outputs, inputs = turned(m, n, flags[0])
            return {"A": (m, n), "B": (inputs, 1), "C": (outputs, 1)}
        if name.endswith("k"):
            return {"A": turned(n, k, flags[1]), "B": turned(n, k, flags[1]), "C": (n, n)}
        if name.endswith("m"):
            return {"A": (m, m) if flags[0] == "L" else (n, n), "B": (m, n), "C": (m, n)}
        if name.endswith("v"):
            return {"A": (n, n), "B": (n, 1), "C": (n, 1)}
        return {"A": (m, 1), "B": (n, 1), "C": (n, 1) if self.kind == "level 1" else (m, n)}

    def arguments(self) -> tuple[list[Array], int]:
        """Each argument's value, and the place of C among them."""
        pattern, dtype = PATTERNS[self.routine[1:]], np.dtype(TYPES[self.routine[0]])
        names = [letter for letter in pattern if letter in "mnk"]
        size = dict(zip(names, map(int, self.sizes.split("x")), strict=True))
        shapes = self._shapes(size.get("m", size["n"]), size["n"], size.get("k", 0))
        random = np.random.default_rng(0)
        values = [np.array([ord(flag)], "u1") for flag in self.flags.strip("-")]
        for letter in pattern:
            if letter in "ABC":
                rows, cols = shapes[letter]
                x = random.uniform(-1, 1, (cols, rows * (1 + (dtype.kind == "c"))))
                x = x.view("c16") if dtype.kind == "c" else x
                if self.routine[1:] == "potrf" or (self.is_in_place and letter == "A"):
                    x = x / rows + 3 * np.eye(rows)
                values.append(x.astype(dtype).ravel())
            elif letter in "ab":
                values.append(np.array([-1 if letter == "a" else 0], dtype))
            elif letter == "P":
                values.append(np.zeros(size["n"], "i4"))
            else:
                number = rows if letter == "L" else size.get(letter, 1)
                values.append(np.array([number], "i4"))
        return values, len(self.flags.strip("-")) + pattern.index("C")


def all_calls() -> Iterator[Call]:
    for kind, groups in CALLS.items():
        for routines, flags, sizes in groups:
            for routine in routines.split():
                for flag in flags.split():
                    yield from (Call(kind, routine, flag, size) for size in sizes.split())

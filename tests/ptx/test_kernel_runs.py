"""Each kernel in the interpreter, launched as docs/ptx.md says: its results and its traffic."""

import itertools
import re
from functools import cache

import kernel_report as report
import numpy as np
import pytest
from ptxsim import Simulator

LAYOUTS = ["nn", "nt", "tn", "tt", "nn_few_rows", "nt_few_rows"]
KINDS = [("f32", 70), ("f16", 75), ("f16", 80), ("bf16", 80)]
each_kernel = pytest.mark.parametrize(
    ("element", "sm", "layout"), [(*kind, layout) for kind in KINDS for layout in LAYOUTS]
)


@cache
def generate(command, name, sm):
    return report.run(command, "ptx", name, "--target", f"sm_{sm}").stdout


def encode(values, element):
    if element == "bf16":
        return (values.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)
    return values.astype({"f32": np.float32, "f16": np.float16}[element])


def lay_out(values, letter, align, gap):
    """Memory that ends with the last element and has NaN between elements, and the strides."""
    rows, cols = values.shape
    step = 1 + gap
    line = -(-(cols if letter == "n" else rows) * step // align) * align
    strides = (line, step) if letter == "n" else (step, line)
    where = np.add.outer(np.arange(rows) * strides[0], np.arange(cols) * strides[1])
    memory = np.full(where.max() + 1, np.nan)
    memory[where] = values
    return memory, strides, where


class Kernel:
    def __init__(self, command, element, sm, layout):
        self.element, self.layout, self.name = element, layout, f"gemm_{element}_{layout}"
        self.few_rows = layout.endswith("few_rows")
        self.text = generate(command, self.name, sm)
        self.sim = Simulator(command.parent, f"capability={sm}")
        self.module = self.sim.load(self.text)

    def check(self, m, n, k, *, alpha=1, beta=0, letters=None, align=16, gap=0):
        """Small integers make every sum exact, so the result must match to the bit."""
        letters = letters or self.layout[:2] + "n"
        random = np.random.default_rng([m, n, k])
        a, b, c = (random.integers(-4, 5, shape) for shape in [(m, k), (k, n), (m, n)])
        matrices = [a, b, c if beta else np.full((m, n), np.nan)]
        arguments = []
        for x, letter, element in zip(matrices, letters, [self.element] * 2 + ["f32"], strict=True):
            memory, strides, where = lay_out(x, letter, align, gap)
            arguments += [encode(memory, element), *np.int64([*strides, 0])]
        result = arguments[8]
        expected = result.copy()
        expected[where] = alpha * (a @ b) + beta * c

        wide = self.element != "f32"
        rows, cols, threads = 128, 128, 128 if wide else 256
        if self.few_rows:
            rows, cols, threads = 4, 32 if wide and self.layout[1] == "n" else 16, 256
        blocks = -(-m // rows) * -(-n // cols)
        scalars = [*np.uint32([m, n, k]), *np.float32([alpha, beta])]
        self.sim.run(self.module, self.name, blocks, threads, *arguments, *scalars)
        np.testing.assert_array_equal(result, expected)

    def main_loop(self):
        """The counters of the loop that has vector loads from global memory."""
        for loop in re.finditer(r"^(\$loop\d+):.*?bra \1;", self.text, re.MULTILINE | re.DOTALL):
            if re.search(r"ld\.global\.v4|cp\.async", loop[0]):
                return self.sim.counters(*(self.text.count("\n", 0, at) + 1 for at in loop.span()))
        raise AssertionError("there is no main loop")


@each_kernel
def test_results(command, element, sm, layout):
    kernel = Kernel(command, element, sm, layout)
    m, k = (5, 531) if kernel.few_rows else (136, 107)
    kernel.check(m, 40, k, alpha=-2, beta=0.5)  # vectors, in ragged tiles, and an end of k
    kernel.check(3, 131, 35, beta=1)  # an edge that would split a vector
    kernel.check(7, 9, 37, align=1)  # odd strides
    opposite = "".join("nt"[letter == "n"] for letter in layout[:2])
    kernel.check(6, 5, 33, letters=opposite + "t", gap=1, beta=-1)


@each_kernel
def test_main_loop_is_coalesced_and_nothing_has_bank_conflicts(command, element, sm, layout):
    kernel = Kernel(command, element, sm, layout)
    kernel.check(*((4, 32, 1024) if kernel.few_rows else (128, 128, 128)))
    loop, whole = kernel.main_loop(), kernel.sim.counters()
    assert loop.fmas + loop.mmas > 0.9 * (whole.fmas + whole.mmas)
    assert loop.load_bytes == 32 * loop.load_sectors > 0
    assert whole.store_bytes == 32 * whole.store_sectors > 0
    assert whole.shared_requests > 0
    assert whole.bank_conflicts == 0


@pytest.mark.parametrize(("element", "sm"), KINDS[:3])
def test_every_number_of_slabs_around_the_depth_of_the_pipeline(command, element, sm):
    kernel = Kernel(command, element, sm, "nn")
    slab = 8 if element == "f32" else 32
    for slabs, extra in itertools.product([1, 2, 4], [0, 1]):
        kernel.check(8, 8, slabs * slab + extra)


def test_blocks_cover_c_when_the_last_band_is_short(command):
    Kernel(command, "f32", 70, "nt_few_rows").check(4 * 11 - 1, 16 * 3 - 1, 4)


@pytest.mark.parametrize("sm", [75, 80])
def test_a_ragged_edge_keeps_the_pipelined_loop(command, sm):
    kernel = Kernel(command, "f16", sm, "tn")
    kernel.check(21, 37, 128)
    assert kernel.main_loop().mmas == kernel.sim.counters().mmas > 0


@pytest.mark.parametrize("layout", ["nn", "nn_few_rows"])
def test_the_grid_takes_a_batch(command, layout):
    kernel = Kernel(command, "f32", 80, layout)
    items, m, n, k = 3, 2, 11, 13
    random = np.random.default_rng(1)
    a, b = (random.integers(-4, 5, (items, *x)).astype(np.float32) for x in [(m, k), (k, n)])
    c = np.full((items, m, n), np.nan, np.float32)
    views = [(x, *np.int64([x.shape[2], 1, x[0].size])) for x in (a, b, c)]
    scalars = [*np.uint32([m, n, k]), *np.float32([1, 0])]
    arguments = [*itertools.chain(*views), *scalars]
    kernel.sim.run(kernel.module, kernel.name, (1, items), 256, *arguments)
    np.testing.assert_array_equal(c, a @ b)

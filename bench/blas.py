"""Races libfulmen_blas's gemv and syrk against OpenBLAS, BLIS and MKL, then times a NumPy program
on Debian's OpenBLAS with and without it. Prints Markdown tables."""

import argparse
import json
import math
import mmap
import os
import platform
import random
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any, NamedTuple

import numpy as np
from races import BUILD, RIVALS, ROOT, TUNING_PREFIXES, CompareError, markdown_table

# Rows and columns of a row-major A. The largest is 128 MB or more in either precision.
GEMV_SHAPES = [
    *[(side, side) for side in (4, 16, 50, 128, 256, 500, 1024, 2000, 5800)],
    *[(1000, 24), (100000, 8), (20000, 100), (24, 1000), (8, 100000), (100, 20000)],
]
# n and k
SYRK_SHAPES = [
    *[(side, side) for side in (8, 24, 64, 128, 256, 500, 1000, 2000)],
    *[(16, 10000), (100, 10000), (1000, 16), (2000, 128)],
]
THREAD_VARIABLES = [f"{x}_NUM_THREADS" for x in ("FULMEN", "OMP", "OPENBLAS", "BLIS", "MKL")]
PAGE, MALLOC_OFFSET = 4096, 16

Array = np.ndarray[Any, Any]


class Call(NamedTuple):
    routine: str
    transposed: bool
    rows: int
    cols: int

    @property
    def is_gemv(self) -> bool:
        return self.routine.endswith("gemv")

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype("f4" if self.routine[0] == "s" else "f8")

    @property
    def sides(self) -> tuple[int, int]:
        """Those of op(A)."""
        return (self.cols, self.rows) if self.transposed else (self.rows, self.cols)

    @property
    def flops(self) -> int:
        n, k = self.sides
        return 2 * n * k if self.is_gemv else n * (n + 1) * k

    @property
    def kind(self) -> str:
        return f"{self.routine} {'T' if self.transposed else 'N'}"

    def __str__(self) -> str:
        return f"{self.kind} {self.rows}x{self.cols}"

    def spans(self, offset: int) -> list[range]:
        """The bytes of A, x and the output. No two start alike within a page."""
        n, k = self.sides
        spans: list[range] = []
        for index, count in enumerate((n * k, k, n if self.is_gemv else n * n)):
            start = -(-spans[-1].stop // PAGE) * PAGE if spans else 0
            start += 1024 * index + offset
            spans.append(range(start, start + count * self.dtype.itemsize))
        return spans


def all_calls() -> Iterator[Call]:
    for precision in "sd":
        for transposed in (False, True):
            for rows, cols in GEMV_SHAPES:
                yield Call(f"{precision}gemv", transposed, rows, cols)
            for n, k in SYRK_SHAPES:
                yield Call(f"{precision}syrk", transposed, *((k, n) if transposed else (n, k)))


def environment(threads: int) -> dict[str, str]:
    unfair = (*TUNING_PREFIXES, "LD_PRELOAD")
    fair = {name: text for name, text in os.environ.items() if not name.startswith(unfair)}
    return fair | dict.fromkeys(THREAD_VARIABLES, str(threads))


@contextmanager
def confined_to(count: int) -> Iterator[None]:
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


class Contender:
    """A process that is stopped between its turns, since idle BLAS threads spin."""

    def __init__(self, title: str, command: Sequence[object], memory: int, threads: int) -> None:
        self.title = title
        self.process = subprocess.Popen(
            [*map(str, command), str(memory)],
            env=environment(threads),
            pass_fds=[memory],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()

    def time(self, call: Call, spans: Sequence[range], seconds: float) -> float:
        assert self.process.stdin and self.process.stdout
        words = [call.routine, int(call.transposed), call.rows, call.cols]
        line = " ".join(map(str, [*words, *(span.start for span in spans), seconds]))
        self.process.send_signal(signal.SIGCONT)
        try:
            self.process.stdin.write(f"{line}\n".encode())
            return float(self.process.stdout.readline())
        except (BrokenPipeError, ValueError):
            raise CompareError(f"{self.title} ended during {call}") from None
        finally:
            self.process.send_signal(signal.SIGSTOP)


def is_right(call: Call, a: Array, x: Array, out: Array) -> bool:
    """Checks three elements, with no BLAS."""
    n, _ = call.sides
    left = a.reshape(call.rows, call.cols).T if call.transposed else a.reshape(call.rows, call.cols)
    for i in {0, n // 2, n - 1}:
        terms = left[i].astype("f8") * (x if call.is_gemv else left[n - 1])
        got = out[i if call.is_gemv else i * n + n - 1]
        if not abs(got - terms.sum()) <= 1e-4 * abs(terms).sum():
            return False
    return True


def race(
    call: Call, contenders: Sequence[Contender], memory: mmap.mmap, options: argparse.Namespace
) -> dict[str, list[float]]:
    """Each contender's seconds a call, in each round."""
    spans = call.spans(options.offset)
    a, x, out = (np.frombuffer(memoryview(memory)[s.start : s.stop], call.dtype) for s in spans)
    for operand in (a, x):
        operand[:] = np.resize(
            np.random.default_rng(0).uniform(-1, 1, 10007).astype(a.dtype), len(operand)
        )
    times: dict[str, list[float]] = {contender.title: [] for contender in contenders}
    for contender in contenders:
        out[:] = np.nan
        contender.time(call, spans, 0)
        if not is_right(call, a, x, out):
            raise CompareError(f"{contender.title} gave a wrong result for {call}")
    for _ in range(options.rounds):
        for contender in random.sample(contenders, len(contenders)):
            times[contender.title].append(contender.time(call, spans, options.turn / 1000))
    return times


def race_all(
    calls: Sequence[Call],
    libraries: dict[str, Path],
    worker: Path,
    threads: int,
    options: argparse.Namespace,
) -> None:
    size = max(call.spans(options.offset)[-1].stop for call in calls)
    rows = []
    ratios: dict[str, list[float]] = {}
    with ExitStack() as stack:
        stack.enter_context(confined_to(threads))
        file = os.memfd_create("operands")
        stack.callback(os.close, file)
        os.ftruncate(file, size)
        memory = mmap.mmap(file, size)
        contenders = []
        for title, library in libraries.items():
            contenders.append(Contender(title, [worker, library], file, threads))
            stack.callback(contenders[-1].close)
        for call in calls:
            times = race(call, contenders, memory, options)
            speeds = [f"{call.flops / median(each) / 1e9:.1f}" for each in times.values()]
            ours = times.pop("Fulmen")
            ratio = min(
                median(rival / own for rival, own in zip(theirs, ours, strict=True))
                for theirs in times.values()
            )
            ratios.setdefault(call.kind, []).append(ratio)
            rows.append([f"`{call}`", *speeds, f"{ratio:.2f}"])
    print(f"\nOn {threads} thread{'s' * (threads > 1)}:\n")
    if not options.brief:
        print("GFLOP/s, and the ratio to the best rival:\n")
        print(markdown_table(["Call", *libraries, "Ratio"], rows), end="\n\n")
    means = [[kind, f"{geometric_mean(x):.2f}", f"{min(x):.2f}"] for kind, x in ratios.items()]
    print(markdown_table(["Routine", "Geometric mean", "Worst"], means), flush=True)


def time_program(ours: Path, clients: Path, threads: int, options: argparse.Namespace) -> None:
    openblas = clients / f"usr/lib/{platform.machine()}-linux-gnu/openblas-pthread"
    if not openblas.exists():
        raise CompareError(f"there is no {str(openblas)!r}; `make bench-blas` unpacks it")
    before = environment(threads) | {
        "PYTHONPATH": str(clients / "usr/lib/python3/dist-packages"),
        "LD_LIBRARY_PATH": str(openblas),
    }
    after = before | {"LD_PRELOAD": str(ours)}
    settings = {"OpenBLAS": before, "Preloaded": after}
    if threads > 1:
        settings["Preloaded, `OPENBLAS_NUM_THREADS=1`"] = after | {"OPENBLAS_NUM_THREADS": "1"}
    command = ["/usr/bin/python3", str(ROOT / "bench/blas_program.py"), str(options.rows)]
    runs: dict[str, list[dict[str, list[float]]]] = {title: [] for title in settings}
    with confined_to(threads):
        for title in list(settings) * min(options.rounds, 3):
            runs[title].append(json.loads(subprocess.check_output(command, env=settings[title])))
    rows = []
    for stage, (_, expected) in runs["OpenBLAS"][0].items():
        if not all(math.isclose(x[0][stage][1], expected, rel_tol=1e-3) for x in runs.values()):
            raise CompareError(f"preloading changed the result of the program's stage {stage!r}")
        rows.append([stage, *(f"{median(run[stage][0] for run in x):.3f}" for x in runs.values())])
    print(f"\nSeconds of `bench/blas_program.py {options.rows}`, threads {threads}:\n")
    print(markdown_table(["Stage", *settings], rows), flush=True)


def find_libraries(ours: Path, folder: Path) -> dict[str, Path]:
    libraries = {"Fulmen": ours}
    for name in ("openblas", "blis", "mkl_rt"):
        title, relative = RIVALS[name]
        if (folder / relative).exists():
            libraries[title] = (folder / relative).resolve()
        else:
            print(f"blas.py: skipping {title}: it is not under {str(folder)!r}", file=sys.stderr)
    if len(libraries) == 1:
        raise CompareError(f"no rival is under {str(folder)!r}; `make bench-blas` installs them")
    return libraries


def benchmark(options: argparse.Namespace) -> None:
    ours = (options.build / "libfulmen_blas.so").resolve(strict=True)
    calls = [call for call in all_calls() if options.only.search(str(call))]
    runs_program = options.only.search("program")
    if not calls and not runs_program:
        raise CompareError(f"no call matches {options.only.pattern!r}")
    with tempfile.TemporaryDirectory() as folder:
        worker = Path(folder) / "blas_worker"
        source = ROOT / "bench/blas_worker.c"
        subprocess.check_call([os.environ.get("CC", "cc"), "-O2", source, "-o", worker, "-ldl"])
        for threads in options.threads:
            if calls:
                race_all(calls, find_libraries(ours, options.rivals), worker, threads, options)
            if runs_program:
                time_program(ours, (ROOT / ".tools/blas-clients").resolve(), threads, options)


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--build", type=Path, default=BUILD, help="the folder of libfulmen_blas.so")
    add("--rivals", type=Path, default=ROOT / ".tools/rivals", help="as for compare.py")
    add("--only", type=pattern, default=".", help="a regex: 'dgemv T 500x', 'syrk' or 'program'")
    add("--threads", type=positive, nargs="+", default=[1, 2], help="the thread counts")
    add("--rounds", type=positive, default=5, help="turns for each contender and call")
    add("--turn", type=positive, default=10, help="milliseconds")
    add(
        "--offset",
        type=int,
        choices=range(0, 64, 8),
        default=MALLOC_OFFSET,
        help="of each operand in its cache line",
    )
    add("--brief", action="store_true", help="print the means, and not each call")
    add("--rows", type=positive, default=20000, help="of the program's table")
    try:
        benchmark(parser.parse_args())
    except (CompareError, OSError, subprocess.CalledProcessError) as error:
        print(f"blas.py: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

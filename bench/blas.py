"""Races libfulmen_blas against OpenBLAS, BLIS and MKL, and prints Markdown tables."""

import argparse
import mmap
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np
from blas_calls import Call, all_calls
from races import (
    BUILD,
    RIVALS,
    ROOT,
    CompareError,
    confined_to,
    fair_environment,
    markdown_table,
    positive,
)

PAGE, MALLOC_OFFSET, MEMORY_BYTES = 4096, 16, 256 << 20


class Contender:
    """A process that is stopped between its turns, since idle BLAS threads spin."""

    def __init__(self, title: str, command: Sequence[object], memory: int, threads: int) -> None:
        self.title = title
        self.process = subprocess.Popen(
            [*map(str, command), str(memory)],
            env=fair_environment(threads),
            pass_fds=[memory],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()

    def time(self, call: Call, places: Sequence[int], seconds: float) -> float:
        """0 if the library lacks the routine. `places` are as blas_worker.c wants them."""
        assert self.process.stdin and self.process.stdout
        line = " ".join(map(str, [f"{call.routine}_", seconds, *places]))
        self.process.send_signal(signal.SIGCONT)
        try:
            self.process.stdin.write(f"{line}\n".encode())
            return float(self.process.stdout.readline())
        except (BrokenPipeError, ValueError):
            raise CompareError(f"{self.title} ended during {call}") from None
        finally:
            self.process.send_signal(signal.SIGSTOP)


def race(
    call: Call, contenders: Sequence[Contender], memory: mmap.mmap, options: argparse.Namespace
) -> dict[str, list[float]]:
    """The seconds of a call in each round, for each contender that has the routine."""
    values, c = call.arguments()
    starts: list[int] = []
    views, end = [], 0
    for value in [*values, values[c]]:  # no two start alike within a page
        starts.append(-(-end // PAGE) * PAGE + 320 * len(starts) % PAGE + options.offset)
        end = starts[-1] + value.nbytes
        views.append(np.frombuffer(memoryview(memory)[starts[-1] : end], value.dtype))
        views[-1][:] = value
    restored = values[c].nbytes
    results = {}
    for contender in contenders:
        if contender.time(call, [starts[c], starts[-1], restored, *starts[:-1]], 0):
            results[contender] = views[c].copy()
    ours = results[contenders[0]]
    for contender, theirs in results.items():
        if not abs(ours - theirs).max() <= 0.02 * abs(theirs).max():
            raise CompareError(f"Fulmen and {contender.title} disagree on {call}")
    if len(results) == 1:
        raise CompareError(f"no rival has {call.routine}")
    places = [starts[c], starts[-1], restored * call.is_in_place, *starts[:-1]]
    times: dict[str, list[float]] = {contender.title: [] for contender in results}
    for _ in range(options.rounds):
        for contender in random.sample(list(results), len(results)):
            times[contender.title].append(contender.time(call, places, options.turn / 1000))
    return times


def race_all(
    calls: Sequence[Call],
    libraries: dict[str, Path],
    worker: Path,
    threads: int,
    options: argparse.Namespace,
) -> None:
    rows = []
    ratios: dict[str, dict[Call, float]] = {}
    with ExitStack() as stack:
        stack.enter_context(confined_to(threads))
        file = os.memfd_create("operands")
        stack.callback(os.close, file)
        os.ftruncate(file, MEMORY_BYTES)
        memory = mmap.mmap(file, MEMORY_BYTES)
        contenders = []
        for title, library in libraries.items():
            contenders.append(Contender(title, [worker, library], file, threads))
            stack.callback(contenders[-1].close)
        for call in calls:
            times = race(call, contenders, memory, options)
            cells = [f"{median(times[x]) * 1e6:.2f}" if x in times else "" for x in libraries]
            ours = times.pop("Fulmen")
            ratio = min(
                median(rival / own for rival, own in zip(theirs, ours, strict=True))
                for theirs in times.values()
            )
            ratios.setdefault(call.kind, {})[call] = ratio
            rows.append([f"`{call}`", *cells, f"{ratio:.2f}"])
    print(f"\nOn {threads} thread{'s' * (threads > 1)}:\n")
    if not options.brief:
        print("Microseconds, and the ratio to the best rival:\n")
        print(markdown_table(["Call", *libraries, "Ratio"], rows), end="\n\n")
    means = []
    for kind, each in ratios.items():
        worst, below = min(each, key=each.__getitem__), sum(x < 0.85 for x in each.values())
        mean = f"{geometric_mean(each.values()):.2f}"
        means.append([kind, str(len(each)), mean, str(below), f"{each[worst]:.2f}, `{worst}`"])
    heading = ["Class", "Calls", "Geometric mean", "Below 0.85", "Worst"]
    print(markdown_table(heading, means), flush=True)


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
    calls = [call for call in all_calls() if options.only.search(f"{call.kind}: {call}")]
    if not calls:
        raise CompareError(f"no call matches {options.only.pattern!r}")
    with tempfile.TemporaryDirectory() as folder:
        worker = Path(folder) / "blas_worker"
        source = ROOT / "bench/blas_worker.c"
        subprocess.check_call([os.environ.get("CC", "cc"), "-O2", source, "-o", worker, "-ldl"])
        for threads in options.threads:
            race_all(calls, find_libraries(ours, options.rivals), worker, threads, options)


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
    add("--only", type=pattern, default=".", help="a regex: 'dgemv T 500x', 'trsm' or 'level 2'")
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
    try:
        benchmark(parser.parse_args())
    except (CompareError, OSError, subprocess.CalledProcessError) as error:
        print(f"blas.py: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

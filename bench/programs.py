"""Races whole Python programs with and without `python -m fulmen`, and prints a Markdown table.

Each way has a process, which is stopped during the others' turns. One baseline has the wheels as
they come, and in the other their OpenBLAS is told not to spin at all.
"""

import argparse
import math
import random
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from statistics import geometric_mean, median

from program_worker import PROGRAMS
from races import BUILD, ROOT, CompareError, confined_to, fair_environment, markdown_table, positive

WAYS: dict[str, tuple[list[str], dict[str, str]]] = {
    "Fulmen": (["-m", "fulmen"], {}),
    "the wheels": ([], {}),
    "the wheels, not spinning": ([], {"OPENBLAS_THREAD_TIMEOUT": "4"}),
}
QUIET = {"TRANSFORMERS_VERBOSITY": "error", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}


def start(way: str, options: argparse.Namespace) -> subprocess.Popen[str]:
    words, variables = WAYS[way]
    path = {"PYTHONPATH": str(options.package.resolve()), "PYTHONUTF8": "1"}
    return subprocess.Popen(
        [options.python, *words, ROOT / "bench/program_worker.py"],
        env=fair_environment(options.threads) | QUIET | path | variables,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    )


def run(worker: subprocess.Popen[str], name: str) -> tuple[float, float]:
    """The seconds, and the number that stands for the result."""
    assert worker.stdin and worker.stdout
    worker.send_signal(signal.SIGCONT)
    try:
        print(name, file=worker.stdin, flush=True)
        seconds, result = map(float, worker.stdout.readline().split())
    except (BrokenPipeError, ValueError):
        raise CompareError(f"the program {name!r} failed") from None
    worker.send_signal(signal.SIGSTOP)
    return seconds, result


def race(workers: list[subprocess.Popen[str]], name: str, rounds: int) -> list[list[float]]:
    results = [run(worker, name)[1] for worker in workers]
    if not math.isclose(min(results), max(results), rel_tol=0.02):
        raise CompareError(f"the results of {name!r} differ: {results}")
    times: dict[subprocess.Popen[str], list[float]] = {worker: [] for worker in workers}
    for _ in range(rounds):
        for worker in random.sample(workers, len(workers)):
            times[worker].append(run(worker, name)[0])
    return list(times.values())


def benchmark(options: argparse.Namespace) -> None:
    rows, all_ratios = [], []
    with ExitStack() as stack:
        stack.enter_context(confined_to(options.threads))
        workers = [stack.enter_context(start(way, options)) for way in WAYS]
        for worker in workers:
            stack.callback(worker.kill)
        for name in options.programs or PROGRAMS:
            ours, *theirs = race(workers, name, options.rounds)
            ratios = [median(y / x for x, y in zip(ours, each, strict=True)) for each in theirs]
            all_ratios.append(ratios)
            rows.append([name, f"{median(ours) * 1000:.1f}", *(f"{x:.2f}" for x in ratios)])
    means = [f"{geometric_mean(column):.2f}" for column in zip(*all_ratios, strict=True)]
    heading = ["Program", "Fulmen, ms", *(f"Over {way}" for way in list(WAYS)[1:])]
    print(markdown_table(heading, [*rows, ["Geometric mean", "", *means]]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--programs", nargs="+", choices=PROGRAMS, metavar="NAME", help="all by default")
    add("--python", type=Path, default=ROOT / ".tools/programs/bin/python", help="with the wheels")
    add("--package", type=Path, default=BUILD / "test/python", help="the folder that holds fulmen")
    add("--threads", type=positive, default=2)
    add("--rounds", type=positive, default=7)
    try:
        benchmark(parser.parse_args())
    except (CompareError, OSError) as error:
        print(f"programs.py: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

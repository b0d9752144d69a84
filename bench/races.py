"""Runs `fulmen bench` against the installed rivals, for the scripts that print its figures."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / os.environ.get("FULMEN_TEST_BUILD", "build")
THREAD_COUNTS = (1, 2)

# By the name that `fulmen bench` gives each: its title, and its path under the rivals' folder.
RIVALS = {
    "openblas": ("OpenBLAS", "blas/lib/libopenblas.so.0"),
    "blis": ("BLIS", "blas/lib/libblis.so"),
    "mkl_rt": ("MKL", "intel/lib/libmkl_rt.so"),
    "dnnl": ("oneDNN", "intel/lib/libdnnl.so"),
}
# Variables with these prefixes override a rival's own choice of kernels, blocks or threads.
TUNING_PREFIXES = ("OPENBLAS_", "GOTO_", "BLIS_", "MKL_", "ONEDNN_", "DNNL_")

# One output of `fulmen bench --json`.
Run = dict[str, Any]


class CompareError(Exception):
    """A failure whose message is all that the user needs."""


def find_rivals(folder: Path) -> list[Path]:
    found = []
    for title, relative in RIVALS.values():
        path = folder / relative
        if path.exists():
            found.append(path)
        else:
            print(f"skipping {title}: there is no {str(path)!r}", file=sys.stderr)
    if not found:
        raise CompareError(f"no rival is under {str(folder)!r}; `make bench` installs them")
    return found


def race(arguments: Sequence[str], rivals: Sequence[Path]) -> list[Run]:
    """One run for each of THREAD_COUNTS."""
    words = [str(BUILD / "fulmen"), "bench", "--json", *arguments]
    for rival in rivals:
        words += ["--vs", str(rival)]
    fair = {name: text for name, text in os.environ.items() if not name.startswith(TUNING_PREFIXES)}
    runs = []
    for threads in THREAD_COUNTS:
        command = [*words, "--threads", str(threads)]
        result = subprocess.run(command, env=fair, stdout=subprocess.PIPE, check=False)
        if result.returncode != 0:
            raise CompareError(f"fulmen bench ended with status {result.returncode}")
        runs.append(json.loads(result.stdout))
    return runs


def fair_environment(threads: int) -> dict[str, str]:
    """For a contender's process: every library gets so many threads, and no other advice."""
    unfair = (*TUNING_PREFIXES, "LD_PRELOAD")
    fair = {name: text for name, text in os.environ.items() if not name.startswith(unfair)}
    libraries = ("FULMEN", "OMP", "OPENBLAS", "BLIS", "MKL")
    return fair | {f"{library}_NUM_THREADS": str(threads) for library in libraries}


@contextmanager
def confined_to(count: int) -> Iterator[None]:
    """Keeps this process, and those that it starts, to so many CPUs."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def threads_title(run: Run) -> str:
    return "1 thread" if run["threads"] == 1 else f"{run['threads']} threads"


def rival_titles(run: Run) -> str:
    return ", ".join(RIVALS[name][0] for name in run["rivals"])


def markdown_table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)

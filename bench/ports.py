"""Races the builds for Windows and WebAssembly against that for Linux, and prints Markdown.

The contenders take turns in each round, and a ratio is the median of those of the rounds.
"""

import argparse
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from races import ROOT, fair_environment, markdown_table, positive

# The large class of `fulmen bench`: a side, and the layouts of A and B.
SHAPES = ("512:NN", "999:TN", "1024:NN", "1536:NT")

# The script that runs each system's worker, and where that lies under the build's folder.
WORKERS = {
    "linux": (None, "test/ports_worker"),
    "windows": ("wine.sh", "ports/windows/test/ports_worker.exe"),
    "wasi": ("wasi.sh", "ports/wasi/test/ports_worker.wasm"),
}


@dataclass(frozen=True)
class Contender:
    system: str
    threads: int = 1
    kernel: str = "default"


@dataclass(frozen=True)
class Turn:
    kernel: str
    gflops: float  # the geometric mean over the shapes


RACES = (
    ("Windows under wine, to Linux; 1 thread", Contender("windows"), Contender("linux")),
    ("Windows under wine, to Linux; 2 threads", Contender("windows", 2), Contender("linux", 2)),
    ("WebAssembly, SIMD128 to scalar", Contender("wasi"), Contender("wasi", 1, "5x8_portable")),
    ("WebAssembly, to Linux", Contender("wasi"), Contender("linux")),
    (
        "WebAssembly, to Linux's 128-bit kernel",
        Contender("wasi"),
        Contender("linux", 1, "5x8_portable"),
    ),
)


def take_turn(who: Contender, build: Path) -> Turn:
    script, worker = WORKERS[who.system]
    launcher = [ROOT / "tools/ports" / script] if script else []
    words = [*map(str, [*launcher, build / worker]), who.kernel, str(who.threads), *SHAPES]
    output = subprocess.check_output(words, env=fair_environment(who.threads), text=True)
    kernel, *figures = output.split()
    return Turn(kernel, statistics.geometric_mean(map(float, figures)))


def describe(turns: list[Turn]) -> str:
    return f"{statistics.median(turn.gflops for turn in turns):.1f} (`{turns[0].kernel}`)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--rounds", type=positive, default=7)
    arguments = parser.parse_args()

    turns: dict[Contender, list[Turn]] = {who: [] for _, *pair in RACES for who in pair}
    for number in range(arguments.rounds):
        print(f"round {number + 1} of {arguments.rounds}", file=sys.stderr)
        for who in list(turns)[:: -1 if number % 2 else 1]:
            turns[who].append(take_turn(who, arguments.build.resolve()))

    rows = []
    for title, ours, theirs in RACES:
        ratios = [x.gflops / y.gflops for x, y in zip(turns[ours], turns[theirs], strict=True)]
        ratio = f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        rows.append([title, ratio, describe(turns[ours]), describe(turns[theirs])])
    print(markdown_table(["Large f32 products", "Ratio (range)", "GFLOP/s", "Against"], rows))


if __name__ == "__main__":
    main()

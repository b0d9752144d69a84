"""Races a prepared call against LIBXSMM's fetched kernel on cubes of f32, and prints Markdown."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean, median

from races import BUILD, ROOT, markdown_table

SHOWN = (2, 3, 4, 6, 8, 12, 16, 20, 24, 28, 32)


def measure(library: Path, rounds: int) -> dict[int, tuple[float, float]]:
    """By side: Fulmen's nanoseconds, and its speed over LIBXSMM's."""
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "race")
        flags = [f"-I{ROOT}/include", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lfulmen", "-ldl"]
        source = ROOT / "bench/prepared_race.c"
        subprocess.check_call([os.environ.get("CC", "cc"), "-O2", source, "-o", program, *flags])
        words = map(str, [program, library, rounds, *range(2, 33)])
        lines = subprocess.check_output(list(words), text=True).splitlines()
    found = {}
    for side, *times in (map(float, line.split()) for line in lines):
        ours, theirs = times[::2], times[1::2]
        found[int(side)] = median(ours), median(y / x for x, y in zip(ours, theirs, strict=True))
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--libxsmm", type=Path, default=ROOT / ".tools/rivals/xsmm/lib/libxsmm.so")
    parser.add_argument("--rounds", type=int, choices=range(1, 100), default=41, metavar="N")
    arguments = parser.parse_args()
    try:
        found = measure(arguments.libxsmm, arguments.rounds)
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"prepared.py: {error}", file=sys.stderr)
        return 1
    rows = [["Fulmen, ns", *(f"{found[side][0]:.0f}" for side in SHOWN)]]
    rows += [["Ratio", *(f"{found[side][1]:.2f}" for side in SHOWN)]]
    print(markdown_table(["Side", *map(str, SHOWN)], rows))
    mean = geometric_mean(ratio for _, ratio in found.values())
    losses = [f"{side} ({ratio:.2f})" for side, (_, ratio) in found.items() if ratio < 0.995]
    print(f"\nOver all sides from 2 to 32 the geometric mean is {mean:.2f}.", end=" ")
    print(f"It loses at: {', '.join(losses) or 'none'}.")
    return 0


if __name__ == "__main__":
    sys.exit(main())

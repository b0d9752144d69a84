"""Races Fulmen against OpenBLAS, BLIS, MKL and oneDNN on 1 and 2 threads, and prints Markdown.

Any other arguments go to `fulmen bench`.
"""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from chart import render_chart
from races import RIVALS, ROOT, CompareError, Run, find_rivals, markdown_table, race, threads_title


def table_of_classes(runs: Sequence[Run]) -> str:
    rows = []
    for run in runs:
        ratios = [call["best_ratio"] for call in run["calls"]]
        worst = min(run["calls"], key=lambda call: call["best_ratio"])
        rows.append(
            [
                str(run["threads"]),
                *(f"{figures['best_ratio']:.2f}" for figures in run["classes"].values()),
                *(str(sum(ratio < limit for ratio in ratios)) for limit in (0.95, 0.8)),
                f"{worst['best_ratio']:.2f}, `{worst['shape']}`",
            ]
        )
    return markdown_table(
        ["Threads", *runs[0]["classes"], "Below 0.95", "Below 0.8", "Worst"], rows
    )


def table_of_calls(runs: Sequence[Run]) -> str:
    """A variant, such as --strassen, is also held against Fulmen's plain call."""
    has_baseline = "baseline" in runs[0]["calls"][0]["vs"]
    heading = ["Shape"]
    rows = [[f"`{call['shape']}`"] for call in runs[0]["calls"]]
    for run in runs:
        heading += [f"GFLOP/s, {threads_title(run)}", "Of peak", "Ratio", "Best rival"]
        heading += ["Over our default"] * has_baseline
        for row, call in zip(rows, run["calls"], strict=True):
            row += [f"{call['gflops']:.1f}", f"{call['peak_share']:.0%}"]
            row += [f"{call['best_ratio']:.2f}", RIVALS[call["best"]][0]]
            if has_baseline:
                row.append(f"{call['vs']['baseline']['ratio']:.2f}")
    return markdown_table(heading, rows)


TABLES = {"classes": table_of_classes, "calls": table_of_calls}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument(
        "--rivals",
        type=Path,
        default=ROOT / ".tools/rivals",
        help="the folder that holds blas/lib and intel/lib (default: .tools/rivals)",
    )
    parser.add_argument("--only", choices=TABLES, help="print just this table")
    parser.add_argument("--chart", type=Path, help="also draw the ratios, in this SVG file")
    arguments, for_bench = parser.parse_known_args()
    try:
        rivals = find_rivals(arguments.rivals)
        if "f64" in for_bench:
            rivals = [rival for rival in rivals if "dnnl" not in rival.name]  # it has no dgemm
        runs = race(for_bench, rivals)
        if arguments.chart:
            arguments.chart.write_text(render_chart(runs), encoding="utf-8")
    except (CompareError, OSError, json.JSONDecodeError) as error:
        print(f"compare.py: {error}", file=sys.stderr)
        return 1
    print("\n\n".join(TABLES[name](runs) for name in TABLES if arguments.only in (None, name)))
    return 0


if __name__ == "__main__":
    sys.exit(main())

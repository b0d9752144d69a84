"""Prints what each of Fulmen's options gains or costs, as its speed over the call without it."""

import argparse
import json
import sys

from races import CompareError, markdown_table, race

# Each is a command line for `fulmen bench`.
VARIANTS = [
    "1024x1024x1024 --guard fast",
    "1x4096x4096:NT --guard fast --prepacked",
    "1x768x768:NT --guard fast --prepacked",
    "1x4096x4096:NT --guard fast",
    "512x512x512 --guard full",
    "512x512x512 --profiled",
    "1x768x768:NT --prepacked",
    "8x3072x768 --prepacked",
    "32x4096x4096:NT --prepacked",
    "512x768x768:NT --prepacked",
    "1024x1024x1024 --type f16",
    "1024x1024x1024 --type bf16",
    "1x4096x4096:NT --type f16 --prepacked --cold",
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variants", nargs="*", default=VARIANTS, help="such as '8x8x8 --profiled'")
    parser.add_argument("--rounds", default="21")
    arguments = parser.parse_args()
    rows = []
    try:
        for variant in arguments.variants:
            runs = race([*variant.split(), "--rounds", arguments.rounds], [])
            against = [run["calls"][0]["vs"] for run in runs]
            if "baseline" not in against[0]:
                raise CompareError(f"{variant!r} is the plain call")
            rows.append([f"`{variant}`", *(f"{x['baseline']['ratio']:.2f}" for x in against)])
    except (CompareError, OSError, json.JSONDecodeError) as error:
        print(f"variants.py: {error}", file=sys.stderr)
        return 1
    print(markdown_table(["Arguments of `fulmen bench`", "1 thread", "2 threads"], rows))
    return 0


if __name__ == "__main__":
    sys.exit(main())

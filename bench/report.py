"""Measures every figure in docs/performance.md, and rewrites the page.

The page names a command of this folder before each table, as in `<!-- bench: compare.py -->`.
What the command prints replaces the text from there to `<!-- bench:end -->`, and files that it
leaves in its working folder go beside the page. If any command fails, nothing changes.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from races import ROOT, CompareError

END = "<!-- bench:end -->"
PART = re.compile(rf"(<!-- bench: ([^\n]+?) -->)(?:(?!<!-- bench).)*{END}", re.DOTALL)


def output_of(command: str, scripts: Path, folder: Path) -> str:
    print(f"== {command}", flush=True)
    script, *words = shlex.split(command)
    result = subprocess.run(
        [sys.executable, scripts / script, *words],
        cwd=folder,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=False,
    )
    print(result.stdout, flush=True)
    if result.returncode:
        raise CompareError(f"{command!r} ended with status {result.returncode}; docs are unchanged")
    return result.stdout.strip()


def rewrite(page: Path, scripts: Path) -> None:
    text = page.read_text(encoding="utf-8-sig")
    parts = len(PART.findall(text))
    if not parts or text.count("<!-- bench") != 2 * parts:
        raise CompareError(f"{str(page)!r} needs marks of <!-- bench: COMMAND -->, each with {END}")
    with tempfile.TemporaryDirectory(dir=page.parent, prefix=".") as name:
        folder = Path(name)
        text = PART.sub(lambda x: f"{x[1]}\n\n{output_of(x[2], scripts, folder)}\n\n{END}", text)
        (folder / page.name).write_text(text, encoding="utf-8")
        os.sync()
        for draft in folder.iterdir():
            draft.replace(page.parent / draft.name)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--page", type=Path, default=ROOT / "docs/performance.md")
    parser.add_argument("--scripts", type=Path, default=ROOT / "bench", help="their folder")
    arguments = parser.parse_args()
    try:
        rewrite(arguments.page, arguments.scripts.resolve())
    except (CompareError, OSError, ValueError) as error:
        print(f"report.py: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

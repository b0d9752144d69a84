"""Fails if a C file breaks the layout that docs/architecture.md describes.

- A folder of src/ includes only the public headers, itself and the folders before it in LAYERS.
- The public headers, the command, the examples and python/ include nothing from src/, except that
  the command includes the one header that src/os/ has for it.
- Within src/, intrinsics stay in kernel/.
- OS conditionals stay in src/os/, and so do the headers and the calls that only Linux has.
"""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Folders on one line are peers, and do not include each other.
LAYERS = [
    ["base"],
    ["os"],
    ["format"],
    ["pool"],
    ["kernel"],
    ["plan"],
    ["profile", "guard"],
    ["gemm"],
    ["ptx"],
    ["gpu"],
    ["api"],
    ["gguf", "blas", "llm"],
]
RANK = {folder: rank for rank, peers in enumerate(LAYERS) for folder in peers}
CLIENTS = ["include", "cli", "examples", "python"]
FOR_THE_COMMAND = ("src", "os", "racing.h")

INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)[>"]')
INTRINSIC = re.compile(
    r"\w*intrin\.h|\barm_(neon|sve)\.h|\bsimde/|\b_mm(256|512)?_\w+|\b__m(128|256|512)"
)
OS_CONDITIONAL = re.compile(
    r"^\s*#\s*(if|elif).*\b(_WIN32|_WIN64|__(linux|unix|APPLE|MACH|ANDROID|CYGWIN|wasi|\w+BSD)(__)?)\b"
)
LINUX_ONLY = re.compile(
    r'<(linux/\w+|link|sys/(auxv|epoll|eventfd|prctl|syscall))\.h>|"/(proc|sys)/'
    r"|\b(cpu_set_t|sched_[gs]etaffinity|dlmopen|secure_getenv|TEMP_FAILURE_RETRY|SOCK_CLOEXEC)\b"
)


def code_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Numbered lines without comments; a continued line is joined to its first."""
    text = re.sub(
        r'"(?:\\.|[^"\\\n])*"|(/\*.*?\*/|//[^\n]*)',
        lambda match: "\n" * match[0].count("\n") if match[1] else match[0],
        path.read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )
    number = 1
    for line in re.split(r"(?<!\\)\n", text):
        yield number, line.replace("\\\n", " ")
        number += 1 + line.count("\n")


def locate(name: str, includer: Path, root: Path) -> tuple[str, ...] | None:
    """The path of an included header below the root, or None for a system header."""
    for folder in (includer.parent, root / "include", root / "src"):
        header = (folder / name).resolve()
        if header.is_file() and header.is_relative_to(root):
            return header.relative_to(root).parts
    return None


def may_include(source: tuple[str, ...], header: tuple[str, ...]) -> bool:
    if header[0] == "include" or (source[0] == "cli" and header == FOR_THE_COMMAND):
        return True
    if source[0] != "src" or header[0] != "src":
        return source[0] == header[0]
    return source[1] == header[1] or RANK.get(header[1], len(LAYERS)) < RANK[source[1]]


def check_file(path: Path, root: Path) -> Iterator[str]:
    name = path.relative_to(root)
    layer = name.parts[1] if name.parts[0] == "src" else None
    if layer and layer not in RANK:
        yield f"{name}: its folder is not among the LAYERS of tools/check_layers.py"
        return
    for number, line in code_lines(path):
        include = INCLUDE.search(line)
        header = locate(include[1], path, root) if include else None
        if header and not may_include(name.parts, header):
            yield f"{name}:{number}: may not include {'/'.join(header)}"
        if layer and layer != "kernel" and INTRINSIC.search(line):
            yield f"{name}:{number}: intrinsics belong in src/kernel"
        if layer != "os" and OS_CONDITIONAL.search(line):
            yield f"{name}:{number}: OS conditionals belong in src/os"
        if layer != "os" and LINUX_ONLY.search(line):
            yield f"{name}:{number}: what only Linux has belongs in src/os"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="the top of the source tree")
    root = parser.parse_args().root.resolve()

    files = sorted(path for top in ["src", *CLIENTS] for path in (root / top).rglob("*.[ch]"))
    faults = [fault for path in files for fault in check_file(path, root)]
    if not files:
        faults.append(f"{root}: found no C files")
    print("\n".join(faults) or f"{len(files)} files keep to their layers")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())

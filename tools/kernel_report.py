"""Assembles the GPU kernels, and prints the table of docs/ptx.md from what ptxas made of them.

It needs the built command, and the tools that `tools/setup.sh cuda` installs; no GPU.
"""

import argparse
import hashlib
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from os import cpu_count
from pathlib import Path

TOOLS = Path(__file__).resolve().parents[1] / ".tools/cuda"
PTXAS_12 = TOOLS / "bin/ptxas-12.9"  # pinned, so the table is the same on every machine
PTXAS_CURRENT = TOOLS / "toolkit/bin/ptxas"
NVDISASM = TOOLS / "bin/nvdisasm"
CACHE = TOOLS / "assembled"
TABLE_TARGET = "sm_80"


@dataclass(frozen=True)
class Assembly:
    registers: int
    spilled_bytes: int
    cubin: Path


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{result.stderr}")
    return result


def kernel_names(fulmen: Path, target: str) -> list[str]:
    return run(fulmen, "ptx", "--list", "--target", target).stdout.split()


@cache
def version_of(ptxas: Path) -> str:
    return run(ptxas, "--version").stdout


def assemble(fulmen: Path, name: str, target: str, ptxas: Path) -> Assembly:
    """All the kernels on all the targets take ptxas a minute, so its output is kept by content."""
    text = run(fulmen, "ptx", name, "--target", target).stdout
    key = hashlib.sha256((version_of(ptxas) + text).encode()).hexdigest()
    cubin, log = CACHE / f"{key}.cubin", CACHE / f"{key}.log"
    if not log.exists():
        CACHE.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            source, new_cubin, new_log = (Path(folder, x) for x in (f"{name}.ptx", "cubin", "log"))
            source.write_text(text, encoding="ascii")
            result = run(ptxas, "-v", "-Werror", "-arch", target, source, "-o", new_cubin)
            new_log.write_text(result.stderr, encoding="utf-8")
            new_cubin.replace(cubin)
            new_log.replace(log)

    def figure(pattern: str) -> int:
        return int(re.findall(pattern, log.read_text(encoding="utf-8"))[0])

    return Assembly(
        figure(r"Used (\d+) registers"),
        figure(r"(\d+) bytes stack frame"),
        cubin,
    )


@cache
def main_loop(assembly: Assembly) -> list[str]:
    """The opcodes of the longest loop that reads global memory 128 bits at a time."""
    sass = run(NVDISASM, "--print-code", "--no-dataflow", assembly.cubin).stdout
    opcodes: list[str] = []
    labels: dict[str, int] = {}
    loops = []
    for line in sass.splitlines():
        if label := re.match(r"(\.L\w+):", line):
            labels[label[1]] = len(opcodes)
        elif instruction := re.match(r"\s*/\*\w+\*/\s+(?:@\S+\s+)?([A-Z][\w.]*)", line):
            opcodes.append(instruction[1])
            branch = re.search(r"\bBRA\b.*(\.L\w+)", line)
            if branch and branch[1] in labels:
                loops.append(opcodes[labels[branch[1]] :])
    return max((x for x in loops if any(re.match(r"LDG.*\.128", op) for op in x)), key=len)


def arithmetic(loop: list[str]) -> tuple[str, int]:
    """The instruction that does a loop's multiplying, and how many there are."""
    counts = {name: sum(op.split(".")[0] == name for op in loop) for name in ("FFMA", "HMMA")}
    return max(counts.items(), key=lambda item: item[1])


def table(fulmen: Path) -> str:
    def row(name: str) -> str:
        assembly = assemble(fulmen, name, TABLE_TARGET, PTXAS_12)
        loop = main_loop(assembly)
        opcode, count = arithmetic(loop)
        return (
            f"| `{name}` | {assembly.registers} | {count} {opcode} of {len(loop)} "
            f"| {count / len(loop):.0%} |\n"
        )

    with ThreadPoolExecutor(cpu_count()) as pool:
        names = kernel_names(fulmen, TABLE_TARGET)
        rows = pool.map(row, [name for name in names if re.match(r"gemm_f(16|32)_n", name)])
    return "| Kernel | Registers | Main loop's SASS | Share |\n|---|--:|---|--:|\n" + "".join(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fulmen", type=Path, help="the command, such as build/fulmen")
    print(table(parser.parse_args().fulmen.resolve()), end="")


if __name__ == "__main__":
    main()

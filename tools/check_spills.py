"""Fails if a kernel's inner loop moves a vector register to or from the stack.

A kernel is a function named tile_* or dot_* in an object built from src/kernel/x86 or
src/kernel/arm. The baseline kernels are exempt, because none of them is a default.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

Graph = dict[int, set[int]]
"""Each instruction's address, with the addresses that can run next."""

Code = dict[int, str]
"""A function's instructions by address."""


@dataclass(frozen=True)
class Syntax:
    """Patterns for one architecture's instructions, as GNU objdump prints them."""

    fma: str
    branch: str
    no_fall_through: str
    vector_register: str
    stack_operand: str
    sets_frame_pointer: str
    frame_operand: str


SYNTAXES = {
    "elf64-x86-64": Syntax(
        fma=r"^(vfn?m(add|sub)|vpmaddwd|vpdpbusd)",
        branch=r"^j",
        no_fall_through=r"^((notrack |repz )?(jmp|ret)|ud2)",
        vector_register=r"%[xyz]mm\d",
        stack_operand=r"\(%rsp\b",
        sets_frame_pointer=r"^mov %rsp,%rbp",
        frame_operand=r"\(%rbp\b",
    ),
    "elf64-littleaarch64": Syntax(
        fma=r"^(fml[as]|fn?madd|sdot)",
        branch=r"^(b |b\.|cbn?z |tbn?z )",
        no_fall_through=r"^(b |br |ret)",
        vector_register=r"\b[bhsdqv]\d+\b",
        stack_operand=r"\[sp\b",
        sets_frame_pointer=r"^(mov|add) x29, sp",
        frame_operand=r"\[x29\b",
    ),
}


def parse_kernels(listing: str) -> dict[str, Code]:
    functions: dict[str, Code] = {}
    code: Code = {}
    for line in listing.splitlines():
        if label := re.fullmatch(r"[0-9a-f]+ <(.+)>:", line):
            code = functions[label[1]] = {}
        elif instruction := re.fullmatch(r"\s*([0-9a-f]+):\s+(.+)", line):
            code[int(instruction[1], 16)] = " ".join(instruction[2].split())
    return {name: code for name, code in functions.items() if name.startswith(("tile_", "dot_"))}


def control_flow(code: Code, syntax: Syntax) -> Graph:
    graph: Graph = {address: set() for address in code}
    addresses = list(code)
    for address, following in zip(addresses, [*addresses[1:], -1], strict=True):
        text = code[address]
        if not re.search(syntax.no_fall_through, text):
            graph[address].add(following)
        if re.search(syntax.branch, text) and (target := re.search(r" ([0-9a-f]+) <", text)):
            graph[address].add(int(target[1], 16))
    return {address: {n for n in successors if n in code} for address, successors in graph.items()}


def postorder(graph: Graph, start: int, seen: set[int]) -> list[int]:
    """The nodes that `start` reaches and `seen` lacks, which it then gains."""
    order = []
    stack = [(start, False)]
    while stack:
        node, finished = stack.pop()
        if finished:
            order.append(node)
        elif node not in seen:
            seen.add(node)
            stack.append((node, True))
            stack.extend((successor, False) for successor in graph[node])
    return order


def outermost_loops(graph: Graph) -> Iterator[tuple[set[int], set[int]]]:
    """Each loop and its entry points: strongly connected components, by Kosaraju's method.

    Backward jumps alone would mislead, since compilers also use them to return from cold code.
    """
    reverse: Graph = {node: set() for node in graph}
    for node, successors in graph.items():
        for successor in successors:
            reverse[successor].add(node)
    seen: set[int] = set()
    order = [node for start in graph for node in postorder(graph, start, seen)]
    seen.clear()
    for start in reversed(order):
        loop = set(postorder(reverse, start, seen))
        if len(loop) > 1:
            yield loop, {node for node in loop if reverse[node] - loop} or {min(loop)}


def innermost_loops(graph: Graph, fmas: set[int]) -> list[set[int]]:
    """The loops that hold an FMA, and no smaller loop that does."""
    found = []
    for loop, entries in outermost_loops(graph):
        if loop & fmas:
            body = {node: (graph[node] & loop) - entries for node in loop}
            found += innermost_loops(body, fmas) or [loop]
    return found


def spills_by_loop(code: Code, syntax: Syntax) -> list[list[str]]:
    """For each innermost FMA loop, the instructions that pair a vector with the stack."""
    stack = syntax.stack_operand
    if any(re.search(syntax.sets_frame_pointer, text) for text in code.values()):
        stack += "|" + syntax.frame_operand
    fmas = {address for address, text in code.items() if re.search(syntax.fma, text)}
    return [
        [
            f"{address:x}: {code[address]}"
            for address in sorted(loop)
            if re.search(stack, code[address]) and re.search(syntax.vector_register, code[address])
        ]
        for loop in innermost_loops(control_flow(code, syntax), fmas)
    ]


def check_listing(name: str, listing: str) -> tuple[int, list[str]]:
    """The number of inner loops in one object's disassembly, and the faults found in it."""
    syntax = next((s for form, s in SYNTAXES.items() if f"file format {form}" in listing), None)
    if syntax is None:
        return 0, [f"{name}: not an object for x86-64 or aarch64"]
    count = 0
    faults = []
    for kernel, code in parse_kernels(listing).items():
        loops = spills_by_loop(code, syntax)
        count += len(loops)
        faults += [
            f"{name}: {kernel}: {len(spills)} vector stack accesses in a loop, first at {spills[0]}"
            for spills in loops
            if spills
        ]
    return count, faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a CMake build folder")
    parser.add_argument("--objdump", default="objdump", help="GNU objdump for the build's target")
    arguments = parser.parse_args()

    total = 0
    faults = []
    for path in sorted(arguments.build.glob("CMakeFiles/*/src/kernel/*/*.o")):
        if path.parent.name in ("x86", "arm") and "baseline" not in path.name:
            command = [arguments.objdump, "--disassemble", "--no-show-raw-insn", str(path)]
            count, found = check_listing(path.name, subprocess.check_output(command, text=True))
            total += count
            faults += found
    if total == 0:
        faults.append(f"{arguments.build}: found no kernel with an FMA loop")
    print("\n".join(faults) or f"No spills in {total} inner loops")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())

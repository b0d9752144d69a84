"""Prints, in Markdown, the commit and the machine that figures come from."""

import os
import subprocess

from races import ROOT, race


def markdown_text(text: str) -> str:
    plain = "".join(char if char.isprintable() else " " for char in text)
    return "".join(f"\\{char}" if char in "\\`*_[]<>|&~" else char for char in plain)


def first_line(*command: str) -> str:
    return subprocess.check_output(command, cwd=ROOT, text=True).splitlines()[0]


def main() -> None:
    run = race(["64x64x64"], [])[0]
    commit = first_line("git", "describe", "--always", "--dirty")
    compiler = first_line(os.environ.get("CC", "cc"), "--version")
    print(
        markdown_text(
            f"Fulmen {run['version']} at commit {commit}, built by {compiler}. The machine:"
            f" {run['cpu']}, {os.cpu_count()} CPUs, with an f32 peak of"
            f" {run['calls'][0]['peak_gflops']:.0f} GFLOP/s on each."
        )
    )


if __name__ == "__main__":
    main()

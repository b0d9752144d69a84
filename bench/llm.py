"""Races Fulmen against llama.cpp on whole models, in interleaved rounds.

By default llama.cpp runs with and without flash attention, and each figure is held against the
faster.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from llm_engines import FEED, RESTORE, SAVE, Engine, fulmen_driver, llama_driver
from races import BUILD, ROOT

MODELS, LLAMA = ROOT / ".tools/models", ROOT / ".tools/llama"
TYPES = ["q8_0", "q4_0", "q4_k_m"]  # those that are raced by default
FAMILIES = ["smollm2-135m-instruct", "shaped-1b"]
ATTENTION = ["plain", "flash"]  # llama.cpp's two ways
PREFILL, DECODE, DEPTH = 512, 32, 2048
TEXT = Path("/usr/share/common-licenses/GPL-3")
MIB = 1 << 20


@dataclass(frozen=True)
class Setup:
    build: Path
    folder: Path
    threads: int
    rounds: int
    prefill: int
    decode: int
    depths: Sequence[int]
    attention: Sequence[str]


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def race(
    engines: Sequence[Engine], depth: int, tokens: Sequence[int], step: int, rounds: int
) -> tuple[float, float]:
    """The first engine's tokens a second, and its speed over the best of the others."""
    times: list[list[float]] = [[] for _ in engines]
    for _ in range(rounds):
        for engine, seconds in zip(engines, times, strict=True):
            time.sleep(0.05)  # the other side's threads stop spinning
            seconds.append(engine.request(FEED, depth, tokens, step, 1)[0])
    ours, *theirs = map(statistics.median, times)
    return len(tokens) / ours, min(theirs) / ours


def fill(engine: Engine, tokens: Sequence[int]) -> None:
    """llama.cpp takes long over this, and any cache of the right shape does for timing."""
    if engine.cache_file.is_file():
        engine.request(RESTORE)
        return
    engine.request(FEED, 0, tokens, PREFILL, 1)
    if engine.cache_file != Path(os.devnull):
        engine.request(SAVE)


def speeds(setup: Setup, drivers: Sequence[Path], model: Path) -> Iterator[tuple[float, float]]:
    length = max(setup.depths) + max(setup.prefill, setup.decode, 16)
    family = model.stem.rpartition("-")[0]
    with ExitStack() as stack:
        engines = [stack.enter_context(Engine(drivers[0], model, "int8", length, setup.threads))]
        for mode in setup.attention:
            cache = setup.folder / f"{family}.{mode}"
            rival = Engine(drivers[1], model, mode, length, setup.threads, cache)
            engines.append(stack.enter_context(rival))
        tokens = np.random.default_rng(1).integers(engines[0].row_length, size=length).tolist()
        for depth in setup.depths:
            for engine in engines:
                if depth:
                    fill(engine, tokens[:depth])
                else:
                    engine.request(FEED, 0, tokens[:16], 8, 1)  # touches the weights
            yield race(engines, depth, tokens[: setup.prefill], setup.prefill, setup.rounds)
            yield race(engines, depth, tokens[: setup.decode], 1, setup.rounds + 2)


def compare_speed(setup: Setup, models: Sequence[Path]) -> None:
    drivers = [fulmen_driver(setup.build, setup.folder), llama_driver(LLAMA, setup.folder)]
    with Engine(drivers[1], models[0], "plain", 256) as rival:
        print(f"llama.cpp reports: {rival.description}", file=sys.stderr)
    places = [f" at {depth:,}" if depth else "" for depth in setup.depths]
    titles = [phase + place for place in places for phase in ("Prefill", "Decode")]
    print_heading("Model", *titles)
    ratios = []
    for model in models:
        found = list(speeds(setup, drivers, model))
        # A pulled model's file is named for its type alone.
        name = model.stem if "-" in model.stem else f"{model.parent.name}-{model.stem}"
        print_row(name, *(f"{ratio:.2f} ({rate:.0f}/s)" for rate, ratio in found))
        ratios.append([ratio for _, ratio in found])
    means = (statistics.geometric_mean(column) for column in zip(*ratios, strict=True))
    print_row("Geometric mean", *(f"{mean:.2f}" for mean in means))


def watch(command: Sequence[object]) -> tuple[float, float]:
    """The seconds until a command's first byte of output, and its peak memory in MiB."""
    start = time.perf_counter()
    with subprocess.Popen(
        [str(word) for word in command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as process:
        assert process.stdout
        process.stdout.read(1)
        seconds = time.perf_counter() - start
        process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"this failed: {' '.join(map(str, command))}")
    return seconds, usage.ru_maxrss / 1024


def compare_start(setup: Setup, models: Sequence[Path]) -> None:
    programs: list[list[object]] = [
        [setup.build / "fulmen", "run"],
        [setup.build / "fulmen", "run", "--pack-cache"],
        [LLAMA / "bin/llama-completion", "-no-cnv", "--no-warmup", "--no-display-prompt", "-m"],
    ]
    os.environ["XDG_CACHE_HOME"] = str(setup.folder)  # the first round writes the pack cache there
    others = ["With `--pack-cache`", "llama.cpp"]
    print_heading("Model", "First token, s", *others, "Peak MiB", *others, "File's MiB")
    flags = ["-t", setup.threads, "--temp", 0, "-c", 1024, "-n", 2, "-p"]
    text = TEXT.read_text()
    for model in models:
        commands = [[*program, model, *flags] for program in programs]
        runs = [[watch([*c, "Once upon a time"])[0] for c in commands] for _ in range(5)]
        seconds = map(statistics.median, zip(*runs, strict=True))
        memory = [watch([*command, text[:900]])[1] for command in commands]
        cells = [f"{size:.0f}" for size in (*memory, model.stat().st_size / MIB)]
        print_row(model.stem, *(f"{value:.2f}" for value in seconds), *cells)


def perplexity(*command: object) -> float:
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    found = re.findall(r"PPL = ([\d.]+)", result.stdout + result.stderr)
    if result.returncode or not found:
        raise RuntimeError(f"{command[0]} gave no perplexity:\n{result.stderr[-1000:]}")
    return float(found[-1])


def compare_quality(setup: Setup, models: Sequence[Path]) -> None:
    flags = ["-f", TEXT, "-c", 512, "-t", setup.threads]
    print_heading("Model", "Perplexity", "llama.cpp", "Difference")
    worst = 0.0
    for model in models:
        ours = perplexity(setup.build / "fulmen", "perplexity", model, *flags)
        theirs = perplexity(LLAMA / "bin/llama-perplexity", "--no-escape", "-m", model, *flags)
        print_row(model.stem, f"{ours:.4f}", f"{theirs:.4f}", f"{ours / theirs - 1:+.2%}")
        worst = max(worst, ours / theirs - 1)
    if worst > 0.005:
        raise RuntimeError("a perplexity is more than 0.5% above llama.cpp's")


def pull(build: Path, name: str) -> Path:
    result = subprocess.run([build / "fulmen", "pull", name], stdout=subprocess.PIPE, text=True)
    if result.returncode:
        raise RuntimeError(f"cannot pull {name}")
    return Path(result.stdout.strip())


def main() -> int:
    parts = {"speed": compare_speed, "start": compare_start, "quality": compare_quality}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, help="by default, those that make fetches")
    parser.add_argument("--pull", nargs="+", default=[], metavar="NAME", help="or for fulmen pull")
    parser.add_argument("--build", type=Path, default=BUILD, help="Fulmen's build folder")
    parser.add_argument("--parts", nargs="+", choices=parts, default=["speed", "start"])
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=FAMILIES)
    parser.add_argument("--types", nargs="+", help="of those models, as llama-quantize names them")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, choices=range(1, 100), default=5, metavar="N")
    lengths = range(1, DEPTH + 1)
    parser.add_argument("--prefill", type=int, choices=lengths, default=PREFILL, metavar="TOKENS")
    parser.add_argument("--decode", type=int, choices=lengths, default=DECODE, metavar="TOKENS")
    parser.add_argument("--shallow", action="store_true", help=f"skip the races at {DEPTH} tokens")
    parser.add_argument("--attention", nargs="+", choices=ATTENTION, default=ATTENTION)
    arguments = parser.parse_args()
    types = arguments.types or TYPES
    timed = [MODELS / f"{family}-{name}.gguf" for family in arguments.families for name in types]
    trained = [MODELS / f"{FAMILIES[0]}-{name}.gguf" for name in arguments.types or ("f16", *TYPES)]
    try:
        given = arguments.models + [pull(arguments.build, name) for name in arguments.pull]
        with tempfile.TemporaryDirectory() as folder:
            setup = Setup(
                arguments.build,
                Path(folder),
                arguments.threads,
                arguments.rounds,
                arguments.prefill,
                arguments.decode,
                [0] if arguments.shallow else [0, DEPTH],
                arguments.attention,
            )
            for part in arguments.parts:
                parts[part](setup, given or (trained if part == "quality" else timed))
    except (OSError, RuntimeError) as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

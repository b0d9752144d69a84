"""Times `fulmen serve`: under load against llama-server, with speculation, and with a schema."""

import argparse
import http.client
import json
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from races import BUILD

from llm import LLAMA, MODELS, TEXT, print_heading, print_row, pull

CLIENTS = 8
CODE = """\
def read_scores(path):
    scores = {}
    with open(path, encoding="utf-8") as file:
        for line in file:
            name, _, value = line.strip().partition(",")
            if name and value:
                scores[name] = scores.get(name, 0) + float(value)
    ranked = sorted(scores.items(), key=lambda item: item[1], reverse=True)
    return [name for name, total in ranked if total > 0]
"""
QUESTIONS = {
    "Editing code": f"Rename the function to best, and give all the code:\n```python\n{CODE}```",
    "A story": "Write a long story about a lighthouse keeper.",
    "An explanation": "Explain in detail how a bicycle's gears work.",
    "A summary": "Summarize this licence:\n{licence}",
}
PERSON = {
    "type": "object",
    "properties": {
        "name": {"type": "string"},
        "age": {"type": "integer"},
        "job": {"type": "string"},
    },
    "required": ["name", "age", "job"],
}
PEOPLE = {"type": "array", "items": PERSON, "minItems": 20}


@dataclass(frozen=True)
class Timing:
    first: float  # the seconds until the first token, and until the last
    last: float
    tokens: int
    text: str

    @property
    def decode_speed(self) -> float:
        return (self.tokens - 1) / (self.last - self.first)


@contextmanager
def serving(*command: object) -> Iterator[int]:
    """Yields the port, once the server is ready."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port: int = probe.getsockname()[1]
    words = [*map(str, command), "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while not is_ready(port):
                if process.poll() is not None:
                    raise RuntimeError(f"this failed: {' '.join(words)}")
                time.sleep(0.1)
            yield port
        finally:
            process.kill()


def is_ready(port: int) -> bool:
    connection = http.client.HTTPConnection("127.0.0.1", port)
    try:
        connection.request("GET", "/health")
        return connection.getresponse().status == http.client.OK
    except ConnectionError:
        return False
    finally:
        connection.close()


def ask(port: int, body: dict[str, Any]) -> Timing:
    connection = http.client.HTTPConnection("127.0.0.1", port)
    path = "/v1/chat/completions" if "messages" in body else "/v1/completions"
    body = body | {"stream": True, "stream_options": {"include_usage": True}}
    start, first, tokens, text = time.perf_counter(), 0.0, 0, ""
    connection.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
    for line in connection.getresponse():
        chunk = json.loads(line[6:]) if line.startswith(b"data: {") else {}
        for choice in chunk.get("choices", ()):
            text += choice.get("text") or choice.get("delta", {}).get("content") or ""
        first = first or (time.perf_counter() - start if text else 0)
        tokens = (chunk.get("usage") or {}).get("completion_tokens", tokens)
    connection.close()
    if not first or not tokens:
        raise RuntimeError(f"a server gave no answer to {str(body)[:200]}")
    return Timing(first, time.perf_counter() - start, tokens, text)


def run_clients(port: int, prompts: Sequence[list[int]], tokens: int) -> tuple[float, float]:
    """All ask at once. Returns the answers' tokens a second, and the mean wait for a first one."""
    # Random weights draw bytes that form no character, for which llama-server would wait.
    fixed = {"max_tokens": tokens, "ignore_eos": True, "temperature": 1, "top_k": 0, "seed": 1}
    bodies = [
        fixed | {"prompt": prompt, "logit_bias": dict.fromkeys(range(256), -100)}
        for prompt in prompts
    ]
    start = time.perf_counter()
    with ThreadPoolExecutor(len(prompts)) as clients:
        timings = list(clients.map(ask, [port] * len(prompts), bodies))
    speed = sum(timing.tokens for timing in timings) / (time.perf_counter() - start)
    return speed, statistics.mean(timing.first for timing in timings)


def compare_load(arguments: argparse.Namespace) -> None:
    print_heading(
        "Model",
        "Tokens a second",
        "llama-server",
        "Ratio",
        "First token, s",
        "llama-server",
        "Ratio",
    )
    random = np.random.default_rng(1)
    for model in (MODELS / f"shaped-1b-{name}.gguf" for name in arguments.types):
        flags = ["-m", model, "-t", arguments.threads, "-np", CLIENTS, "-c", 4096]
        # Random weights repeat themselves, which would flatter speculation.
        with (
            serving(arguments.build / "fulmen", "serve", *flags, "--no-speculation") as ours,
            serving(LLAMA / "bin/llama-server", *flags, "-fa", arguments.flash_attention) as theirs,
        ):
            rounds = []
            for size in [(1, 8)] + [(CLIENTS, arguments.prompt)] * arguments.rounds:
                prompts = random.integers(256, 100000, size).tolist()
                rounds.append(
                    [run_clients(port, prompts, arguments.tokens) for port in (ours, theirs)]
                )
        (speed, wait), (their_speed, their_wait) = np.median(rounds[1:], axis=0)
        speeds = f"{speed:.1f}", f"{their_speed:.1f}", f"{speed / their_speed:.2f}"
        print_row(
            model.stem, *speeds, f"{wait:.1f}", f"{their_wait:.1f}", f"{their_wait / wait:.2f}"
        )


def chat_body(question: str) -> dict[str, Any]:
    content = question.replace("{licence}", TEXT.read_text()[:2000])
    return {"messages": [{"role": "user", "content": content}], "temperature": 0, "max_tokens": 96}


def print_race(title: str, runs: Sequence[Callable[[], Timing]], rounds: int) -> list[Timing]:
    """The second way's speed of decoding over the first's, round by round."""
    timings = [[run() for run in runs] for _ in range(rounds)]
    ratio = statistics.median(b.decode_speed / a.decode_speed for a, b in timings)
    plain = statistics.median(a.decode_speed for a, _ in timings)
    print_row(title, f"{plain:.1f}", f"{ratio:.2f}")
    return timings[0]


def compare_decoding(arguments: argparse.Namespace) -> None:
    model = pull(arguments.build, arguments.pull)
    command = [arguments.build / "fulmen", "serve", model, "-t", arguments.threads, "--no-think"]
    draft = ["--draft", pull(arguments.build, arguments.draft)] if arguments.draft else []
    with serving(*command, "--no-speculation") as plain, serving(*command, *draft) as guessing:
        print_heading("Answer", "Plain tokens a second", "Ratio")
        for title, question in QUESTIONS.items():
            runs = [partial(ask, port, chat_body(question)) for port in (plain, guessing)]
            without, with_guesses = print_race(f"{title}, with speculation", runs, arguments.rounds)
            if without.text != with_guesses.text:
                raise RuntimeError("speculation changed an answer")
        free = chat_body("Invent 20 people, as JSON with name, age and job.")
        held = free | {
            "response_format": {"type": "json_schema", "json_schema": {"schema": PEOPLE}}
        }
        runs = [partial(ask, plain, body) for body in (free, held)]
        print_race("JSON, held to a schema", runs, arguments.rounds)


def main() -> int:
    parts = {"load": compare_load, "decoding": compare_decoding}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=BUILD, help="Fulmen's build folder")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, choices=range(1, 100), default=5, metavar="N")
    parser.add_argument("--types", nargs="+", default=["q8_0", "q4_k_m"], help="of the 1B shape")
    parser.add_argument("--prompt", type=int, default=64, help="the tokens of each client's")
    parser.add_argument("--tokens", type=int, default=32, help="of each client's answer")
    parser.add_argument(
        "--flash-attention", choices=["on", "off"], default="off", help="llama-server's"
    )
    parser.add_argument(
        "--pull", default="ibm-granite/granite-4.0-350m", help="a model for decoding"
    )
    parser.add_argument("--draft", help="another, to guess for it")
    arguments = parser.parse_args()
    try:
        for part in arguments.parts:
            parts[part](arguments)
    except (OSError, RuntimeError) as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

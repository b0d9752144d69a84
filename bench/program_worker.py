"""The programs that programs.py races. They are what users write, and know nothing of Fulmen.

Each line of input names one. The answer is the seconds of one run, and a number from its result.
"""

import functools
import importlib
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]
Program = Callable[[], Any]


def normal(*shape: int) -> Array:
    return np.random.default_rng(sum(shape)).standard_normal(shape)


def positive_definite(n: int) -> Array:
    x = normal(n, n)
    return np.asarray(x + x.T + 4 * np.sqrt(n) * np.eye(n))


def learn(name: str) -> Any:
    module, _, member = name.partition(".")
    return getattr(importlib.import_module(f"sklearn.{module}"), member)


def solve() -> Program:
    a, b = normal(2000, 2000), normal(2000, 50)
    return lambda: np.linalg.solve(a, b)


def cholesky() -> Program:
    return functools.partial(np.linalg.cholesky, positive_definite(2500))


def qr() -> Program:
    a = normal(2000, 800)
    return lambda: np.linalg.qr(a)[1]


def eigh() -> Program:
    a = positive_definite(1000)
    return lambda: np.linalg.eigh(a)[0]


def svd() -> Program:
    a = normal(1500, 600)
    return lambda: np.linalg.svd(a, full_matrices=False)[1]


def complex_matmul() -> Program:
    a = normal(1000, 2000).view(complex)
    return lambda: a @ a.conj().T


def pca() -> Program:
    x, model = normal(8000, 1000), learn("decomposition.PCA")
    return lambda: model(50, random_state=0).fit(x).singular_values_


def kmeans() -> Program:
    x, model = normal(30000, 100), learn("cluster.KMeans")
    return lambda: model(64, max_iter=20, n_init=1, random_state=0).fit(x).inertia_


def gaussian_process() -> Program:
    x, new = normal(2000, 6), normal(1000, 6)
    model = learn("gaussian_process.GaussianProcessRegressor")(alpha=0.01, optimizer=None)
    return lambda: model.fit(x, np.sin(x.sum(1))).predict(new, return_std=True)[1]


def mlp() -> Program:
    x, model = normal(6000, 300).astype("f4"), learn("neural_network.MLPClassifier")
    return lambda: model((512, 256), max_iter=3, random_state=0).fit(x, x[:, 0] > 0).loss_


def transformer(kind: str, name: str, *shape: int) -> tuple[Any, Any]:
    torch = importlib.import_module("torch")
    torch.set_grad_enabled(False)
    model = getattr(importlib.import_module("transformers"), kind).from_pretrained(name).eval()
    return model, torch.from_numpy(np.random.default_rng(0).integers(1000, 20000, shape))


def minilm(*shape: int) -> Program:
    model, tokens = transformer("AutoModel", "sentence-transformers/all-MiniLM-L6-v2", *shape)
    return lambda: model(tokens).last_hidden_state.numpy()


def gpt2_prefill() -> Program:
    model, tokens = transformer("AutoModelForCausalLM", "distilbert/distilgpt2", 1, 256)
    return lambda: model(tokens).logits[0, -1].numpy()


def gpt2_generation() -> Program:
    model, tokens = transformer("AutoModelForCausalLM", "distilbert/distilgpt2", 1, 16)
    return lambda: model.generate(tokens, max_new_tokens=16, min_new_tokens=16, pad_token_id=0)


PROGRAMS: dict[str, Callable[[], Program]] = {
    "solve": solve,
    "Cholesky": cholesky,
    "QR": qr,
    "eigh": eigh,
    "SVD": svd,
    "complex matmul": complex_matmul,
    "PCA": pca,
    "KMeans": kmeans,
    "Gaussian process": gaussian_process,
    "MLP": mlp,
    "MiniLM, 16 tokens": lambda: minilm(1, 16),
    "MiniLM, 8×128 tokens": lambda: minilm(8, 128),
    "distilgpt2, prefill": gpt2_prefill,
    "distilgpt2, generation": gpt2_generation,
}


def main() -> None:
    warnings.simplefilter("ignore")
    prepared = functools.lru_cache(1)(lambda name: PROGRAMS[name]())
    for line in sys.stdin:
        program = prepared(line.strip())
        start, runs = time.perf_counter(), 0
        while not runs or time.perf_counter() < start + 0.1:
            result, runs = program(), runs + 1
        seconds = (time.perf_counter() - start) / runs
        print(seconds, float(np.abs(np.asarray(result)).mean()), flush=True)


if __name__ == "__main__":
    main()

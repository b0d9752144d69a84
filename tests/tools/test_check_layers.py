import subprocess
import sys
from pathlib import Path

import pytest

CHECKER = Path(__file__).parents[2] / "tools/check_layers.py"
HEADERS = ["include/fulmen/a.h", "src/base/a.h", "src/guard/a.h", "src/gemm/a.h", "cli/a.h"]
HEADERS += ["src/os/racing.h", "src/os/thread.h"]


def run(root):
    return subprocess.run([sys.executable, CHECKER, root], capture_output=True, text=True)


def check(root, name, text):
    for path, content in [*((header, "") for header in HEADERS), (name, text)]:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(content)
    return run(root)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("src/gemm/x.c", '#include "base/a.h"\n#include "gemm/a.h"\n#include <fulmen/a.h>'),
        ("src/base/x.c", '#include <stdio.h>\n/*\n#include "gemm/a.h"\n_mm_pause() */'),
        ("src/kernel/x86/x.c", "#include <immintrin.h>\n__m256 v;"),
        ("src/os/x.c", "#ifdef __linux__"),
        ("src/os/linux/x.c", '#include <sys/prctl.h>\nf("/proc/stat");'),
        ("cli/x.c", '#include "os/racing.h"'),
        ("src/pool/x.c", "#if defined(__x86_64__)"),
        ("cli/bench/x.c", '#include "../a.h"\n#include <fulmen/a.h>'),
    ],
)
def test_accepts(tmp_path, name, text):
    result = check(tmp_path, name, text)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        ("src/base/x.c", '/*\n*/\n#include "gemm/a.h"', ":3: may not include src/gemm/a.h"),
        ("src/base/x.h", '#  include "../gemm/a.h"', ":1: may not include src/gemm/a.h"),
        ("src/base/x.c", "#include <gemm/a.h>", ":1: may not include src/gemm/a.h"),
        ("src/profile/x.c", '#include "guard/a.h"', ":1: may not include src/guard/a.h"),
        ("src/api/x.c", '#include "../../cli/a.h"', ":1: may not include cli/a.h"),
        ("cli/x.c", '#include "../src/base/a.h"', ":1: may not include src/base/a.h"),
        ("examples/x.c", '#include "base/a.h"', ":1: may not include src/base/a.h"),
        ("include/fulmen/x.h", '#include "base/a.h"', ":1: may not include src/base/a.h"),
        ("src/gemm/x.c", "#include <arm_neon.h>", ":1: intrinsics"),
        ("src/pool/x.c", 'f("/*");\n_mm_pause(); /* */', ":2: intrinsics"),
        ("src/pool/x.c", "#if A || \\\n defined(_WIN32)", ":1: OS conditionals"),
        ("src/kernel/x.c", "#define A \\\n 1\n#ifdef __APPLE__", ":3: OS conditionals"),
        ("cli/x.c", "#ifdef __wasi__", ":1: OS conditionals"),
        ("cli/x.c", '#include "os/thread.h"', ":1: may not include src/os/thread.h"),
        ("examples/x.c", '#include "os/racing.h"', ":1: may not include src/os/racing.h"),
        ("cli/x.c", "#include <sys/prctl.h>", ":1: what only Linux has"),
        ("src/llm/x.c", 'fopen("/proc/stat", "r");', ":1: what only Linux has"),
        ("python/src/x.c", "cpu_set_t cpus;", ":1: what only Linux has"),
        ("src/new/x.c", "", ": its folder is not among"),
    ],
)
def test_refuses(tmp_path, name, text, fault):
    result = check(tmp_path, name, text)
    assert result.returncode == 1
    assert name + fault in result.stdout


def test_an_empty_tree_does_not_pass(tmp_path):
    result = run(tmp_path)
    assert result.returncode == 1
    assert "no C files" in result.stdout

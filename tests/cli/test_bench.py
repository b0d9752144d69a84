"""fulmen bench, against mock libraries. Nothing here depends on how fast anything is."""

import json
import os
import runpy
import shutil
import subprocess
from pathlib import Path
from statistics import geometric_mean

import pytest

ROOT = Path(__file__).resolve().parents[2]
MOCK = ROOT / "tests/bench/mock_blas.c"
LAYOUTS = [
    f"9x5x11:{transposes}{rest}"
    for transposes in ("NN", "NT", "TN", "TT")
    for rest in ("", ":col:beta1:off1:pad3", ":beta1:ld16")
]


@pytest.fixture
def library(tmp_path):
    """Compiles a shared library into tmp_path, and returns its path."""
    if not shutil.which("cc"):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("there is no cc")

    def build(name, *flags, source=MOCK):
        path = tmp_path / name
        subprocess.run(["cc", "-O1", "-shared", "-fPIC", "-o", path, source, *flags], check=True)
        return path

    return build


@pytest.fixture
def bench(fulmen):
    """Runs one round, and returns the JSON with the messages under "stderr"."""

    def run(*arguments, **options):
        result = fulmen("bench", "--json", "--rounds", 1, "--threads", 1, *arguments, **options)
        return json.loads(result.stdout) | {"stderr": result.stderr}

    return run


def shapes(run):
    return [call["shape"] for call in run["calls"]]


def test_figures_agree_with_each_other(bench, library):
    run = bench(*LAYOUTS, "2x200x3", "--vs", library("liba.so"), "--vs", library("b.so", "-DDNNL"))
    assert run["ok"]
    assert shapes(run) == [*LAYOUTS, "2x200x3:NN"]
    for call in run["calls"]:
        ratios = {name: other["ratio"] for name, other in call["vs"].items()}
        assert list(ratios) == ["a", "b"]
        assert ratios["a"] == pytest.approx(call["gflops"] / call["vs"]["a"]["gflops"])
        assert call["best_ratio"] == ratios[call["best"]] == min(ratios.values())
        assert call["peak_share"] == pytest.approx(call["gflops"] / call["peak_gflops"])
    counts = {name: means["calls"] for name, means in run["classes"].items()}
    assert counts == {"tiny": 12, "skinny": 1, "all": 13}
    tiny = geometric_mean(call["best_ratio"] for call in run["calls"][:12])
    assert run["classes"]["tiny"]["best_ratio"] == pytest.approx(tiny)
    ranked = sorted(run["calls"], key=lambda call: call["best_ratio"])
    assert run["worst"] == [call["shape"] for call in ranked[:5]]


def test_table(fulmen, library):
    library("libmock.so.1")
    lines = fulmen("bench", *LAYOUTS[:6], "--rounds", 2, "--vs", "libmock.so.1").stdout.splitlines()
    assert lines[3].split() == ["class", "shape", "GFLOP/s", "%", "peak", "mock", "best"]
    assert [line.split()[1] for line in lines[4:10]] == LAYOUTS[:6]
    assert "Geometric means" in lines
    assert lines[-6] == "Worst calls"


@pytest.mark.parametrize(
    ("shape", "seen"),
    [
        ("3x5x9", "rows=111 ld=9,5,5 offset=0 beta=0"),
        ("3x5x9:NT:pad2", "rows=101 ld=11,11,7 offset=0 beta=0"),
        ("3x5x9:NT:col:beta1:off3:ld4", "rows=010 ld=4,8,4 offset=12 beta=1"),
    ],
)
def test_a_rival_gets_the_call_that_was_named(bench, library, tmp_path, shape, seen):
    bench(shape, "--threads", 2, "--vs", library("mock.so"), env={"MOCK_LOG": "log"})
    assert (tmp_path / "log").read_text() == f"{seen} threads=2\n"


@pytest.mark.parametrize(
    ("fault", "kind", "message"),
    [
        ("WRONG", "f32", "wrong result: C[6, 4]"),
        ("WRONG", "f64", "wrong result: C[6, 4]"),
        ("CRASH", "f32", "it crashed"),
        ("EXIT", "f32", "it exited with status 5"),
    ],
)
def test_a_faulty_rival_sits_out_that_call(bench, library, fault, kind, message):
    rivals = ["--vs", library("bad.so", f"-DFAULT={fault}"), "--vs", library("good.so")]
    run = bench("7x5x3", "6x5x3", "--type", kind, *rivals, status=1)
    assert not run["ok"]
    assert f"bad failed on 7x5x3:NN: {message}" in run["stderr"]
    assert run["calls"][0]["vs"]["bad"] == {"gflops": None, "ratio": None}
    assert run["calls"][0]["best"] == "good"
    assert run["calls"][1]["vs"]["bad"]["ratio"] > 0


def test_a_rival_cannot_write_to_the_inputs(bench, library):
    # A sanitizer would otherwise report the fault in the mock.
    quiet = dict.fromkeys(("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"), "handle_segv=0")
    run = bench("7x5x3", "--vs", library("bad.so", "-DFAULT=SCRIBBLE"), status=1, env=quiet)
    assert "it crashed (Segmentation fault)" in run["stderr"]


def test_what_a_rival_prints_stays_out_of_the_json(bench, library):
    assert "chatter" in bench("7x99x99", "--vs", library("m.so", "-DFAULT=CHATTY"))["stderr"]


@pytest.mark.parametrize(
    ("flag", "kind", "symbol"),
    [("-DNO_ENTRY", "f32", "cblas_sgemm"), ("-DDNNL", "f64", "cblas_dgemm")],
)
def test_a_missing_symbol_is_named(fulmen, library, flag, kind, symbol):
    result = fulmen("bench", "4x4x4", "--type", kind, "--vs", library("m.so", flag), status=1)
    assert f"m.so: it has no {symbol}" in result.stderr
    assert not result.stdout


def test_a_missing_library_is_named(fulmen):
    assert r"cannot use ./a\x1b.so" in fulmen("bench", "--vs", "./a\x1b.so", status=1).stderr


def test_rival_names_are_distinct_and_printable(bench, library):
    odd = library('lib"\x1b.so')
    run = bench("4x4x4", "--vs", odd, "--vs", odd, "--vs", library("libfulmen.so.9"))
    assert list(run["rivals"]) == ['"_', '"_#2', "fulmen#2"]
    assert run["rivals"]['"_'] == str(odd)
    assert "\x1b" not in run["stderr"]


def test_another_build_runs_its_own_libfulmen(bench, library, build_dir, tmp_path):
    soname = min(path.name for path in build_dir.glob("libfulmen.so.*"))
    (tmp_path / "core.c").write_text('const char *fulmen_version(void) { return "other"; }')
    (tmp_path / "check.c").write_text(
        "#include <stdlib.h>\n"
        "const char *fulmen_version(void);\n"
        "static void check(void) { if (*fulmen_version() != 'o') abort(); }\n"
        "void mock_sgemm(int, int, int, int, int, int, float, void *, int, void *, int, float,\n"
        "                void *, int);\n"
        "void cblas_sgemm(int o, int s, int t, int m, int n, int k, float x, void *a, int lda,\n"
        "                 void *b, int ldb, float y, void *c, int ldc) {\n"
        "    check();\n"
        "    mock_sgemm(o, s, t, m, n, k, x, a, lda, b, ldb, y, c, ldc);\n"
        "}\n"
    )
    renamed = "-Dcblas_sgemm=mock_sgemm"
    core = library("libfulmen.so", tmp_path / "core.c", renamed, f"-Wl,-soname,{soname}")
    other = library("libfulmen_blas.so", core, source=tmp_path / "check.c")
    assert bench("4x4x4", "--vs", other)["calls"][0]["best"] == "fulmen_blas"


def test_a_handicap_gets_a_warning(bench, library):
    run = bench("4x4x4", "--vs", library("m.so"), env={"OPENBLAS_CORETYPE": "Prescott"})
    assert "OPENBLAS_CORETYPE is set" in run["stderr"]


@pytest.mark.parametrize(
    ("flags", "others"),
    [
        ("--type f64", ["m"]),
        ("--type f16", ["baseline", "m"]),
        ("--type bf16 --prepacked", ["baseline", "m"]),
        ("--type f64 --prepacked", ["baseline", "m"]),
        ("--kernel reference", ["baseline", "m"]),
        ("--backend auto", ["baseline", "m"]),
        ("--guard fast", ["baseline", "m"]),
        ("--guard full --backend cpu", ["baseline", "m"]),
        ("--profiled", ["baseline", "m"]),
        ("--strassen", ["baseline", "m"]),
    ],
)
def test_variants_pass_the_check_and_get_a_baseline(bench, library, flags, others):
    run = bench(*LAYOUTS[3:6], *flags.split(), "--vs", library("m.so"))
    assert run["ok"]
    assert all(list(call["vs"]) == others and call["best"] == "m" for call in run["calls"])


def test_the_set_up_is_reported(bench):
    run = bench("4x4x4", "--backend", "auto", "--guard", "full", "--profiled")
    assert (run["backend"], run["guard"], run["profiled"]) == ("auto", "full", True)
    assert "f32, back end auto, full guard, profiled\n" in run["stderr"]
    plain = bench("4x4x4")
    assert (plain["backend"], plain["guard"], plain["profiled"]) == (None, None, False)


def test_cold(bench):
    run = bench("1x300x200:NT", "--cold", "--prepacked")
    assert run["ok"]
    assert run["cold"]
    assert run["calls"][0]["vs"]["baseline"]["ratio"] > 0


def test_random_calls_follow_the_seed_and_replay(bench):
    first = shapes(bench("--random", 3, "--seed", 5))
    assert len(set(first)) == 3
    assert shapes(bench("--random", 2, "--seed", 5)) == first[:2]
    assert shapes(bench("--random", 1, "--seed", 6)) != first[:1]
    assert shapes(bench(*first)) == first


def test_the_comparison_can_draw_what_the_command_prints(bench, library):
    run = bench("4x4x4", "--vs", library("libblis.so"))
    compare = runpy.run_path(str(ROOT / "bench/compare.py"))
    ratio = f"{run['calls'][0]['best_ratio']:.2f}"
    assert f"| {ratio} | BLIS |" in compare["table_of_calls"]([run])
    assert f">{ratio}</text>" in compare["render_chart"]([run])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("4x4", "expected MxNxK"),
        ("0x4x4", "expected MxNxK"),
        ("4x4x99999999999999999999", "16777216"),
        ("4x4x4:N", "suffixes"),
        ("4x4x4:beta1:col", "in that order"),
        ("4x4x4:ld", "take a number"),
        ("4x4x4 --cold", "4096 elements"),
        ("--type i8", "'i8'"),
        ("--backend tpu", "'tpu'"),
        ("--guard lax", "'lax'"),
        ("--rounds 0", "--rounds"),
        ("--random -1", "--random"),
        ("--seed 1", "--seed needs --random"),
        ("--kernel nonesuch", "nonesuch"),
        ("--vs x " * 17, "at most 16"),
    ],
)
def test_bad_arguments(fulmen, arguments, message):
    result = fulmen("bench", *arguments.split(), status=2)
    assert message in result.stderr
    assert not result.stdout


def test_a_call_too_big_for_memory_is_refused_at_once(fulmen):
    result = fulmen("bench", "4x4x4", "16777216x16777216x16777216", status=1)
    assert "half of this machine's memory" in result.stderr
    assert not result.stdout

"""The command and the GPU report on the simulated CUDA driver."""

import json
import os
import subprocess

import numpy as np
import pytest


@pytest.fixture
def simulated(build_dir):
    """The environment of a process that finds the simulator, with the given settings."""

    def environment(settings=""):
        folders = f"{build_dir / 'ptxsim'}:{build_dir / 'tests' / 'cuda'}"
        return {"LD_LIBRARY_PATH": folders, "PTXSIM": settings}

    return environment


@pytest.fixture
def operands(tmp_path):
    def save(dtype):
        random = np.random.default_rng(5)
        a = random.integers(-4, 5, (37, 29)).astype(dtype)
        b = np.asfortranarray(random.integers(-4, 5, (29, 45)).astype(dtype))
        np.save(tmp_path / "a.npy", a)
        np.save(tmp_path / "b.npy", b)
        return a.astype(np.float64) @ b

    return save


def test_profile_shows_the_transfers(fulmen, simulated):
    arguments = ["20x24x16", "--backend", "cuda", "--runs", 1, "--json"]
    found = json.loads(fulmen("profile", *arguments, env=simulated()).stdout)
    parts = found["parts"]
    assert (found["plan"], found["roofline"]) == ("cuda", None)
    assert (parts["pack_a"]["bytes"], parts["pack_b"]["bytes"]) == (20 * 16 * 4, 16 * 24 * 4)
    assert parts["l2"]["flops"] == parts["call"]["flops"] == 2 * 20 * 24 * 16


MATMUL = ("matmul", "a.npy", "b.npy", "-o", "c.npy", "--backend")


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("guard", ["off", "fast", "full"])
def test_matmul_matches_numpy(fulmen, simulated, operands, tmp_path, dtype, guard):
    product = operands(dtype)
    fulmen(*MATMUL, "cuda", env=simulated() | {"FULMEN_GUARD": guard})
    np.testing.assert_array_equal(np.load(tmp_path / "c.npy"), product)


@pytest.mark.parametrize(
    ("settings", "dtype", "reason"),
    [
        ("devices=0", np.float32, "no CUDA device"),
        ("fail=cuLaunchKernel:719", np.float32, "cuLaunchKernel"),
        ("", np.float64, "f64"),
    ],
)
def test_only_auto_falls_back(fulmen, simulated, operands, tmp_path, settings, dtype, reason):
    product = operands(dtype)
    assert reason in fulmen(*MATMUL, "cuda", env=simulated(settings), status=1).stderr
    assert not (tmp_path / "c.npy").exists()
    fulmen(*MATMUL, "auto", env=simulated(settings))
    np.testing.assert_array_equal(np.load(tmp_path / "c.npy"), product)


def test_info_lists_the_devices(fulmen, simulated):
    env = simulated("devices=2 capability=86 memory=2147483648")
    cuda = json.loads(fulmen("info", "--json", env=env).stdout)["cuda"]
    assert cuda["unavailable"] is None
    assert [(d["architecture"], d["memory_bytes"]) for d in cuda["devices"]] == [
        ("sm_86", 1 << 31)
    ] * 2
    lines = [line for line in fulmen("info", env=env).stdout.splitlines() if "sm_86" in line]
    assert [line.split()[:2] for line in lines] == [["cuda", "0:"], ["cuda", "1:"]]


def test_info_says_why_there_is_none(fulmen, simulated, tmp_path):
    assert "unavailable: no CUDA device" in fulmen("info", env=simulated("devices=0")).stdout
    (tmp_path / "libcuda.so.1").write_text("no library")
    report = fulmen("info", "--json", env={"LD_LIBRARY_PATH": str(tmp_path)})
    cuda = json.loads(report.stdout)["cuda"]
    assert cuda["devices"] == []
    assert cuda["unavailable"].startswith("no CUDA driver: ")


@pytest.fixture
def report(build_dir, simulated, tmp_path):
    def run(settings, *arguments, **env):
        env |= simulated(settings) | {"FULMEN_WGPU_LIBRARY": str(tmp_path / "none")}
        command = [build_dir / "gpu_report", *arguments]
        return subprocess.run(
            command, env=os.environ | env, capture_output=True, text=True, check=False, timeout=900
        )

    return run


@pytest.mark.parametrize("sm", [70, 75, 80, 86, 90, 120])
def test_every_kernel_is_right_without_races_or_bank_conflicts(fulmen, report, sm):
    result = report(f"capability={sm} conflicts=0", "test", "--quick")
    assert result.returncode == 0, result.stdout + result.stderr
    listed = fulmen("ptx", "--list", "--target", f"sm_{sm}").stdout.split()
    assert f"\n{len(listed)} kernels, 0 failures\n" in result.stdout


def test_the_race_has_a_row_for_each_type_that_the_gpu_takes(report):
    result = report("capability=75", "bench", "2x3x9")
    assert result.returncode == 0, result.stderr
    rows = [line.split(" | ") for line in result.stdout.splitlines() if "2x3x9" in line]
    assert [row[0] for row in rows] == ["| f32", "| f16"]
    assert all(float(row[-1].rstrip("|")) > 0 for row in rows)


@pytest.mark.parametrize(
    ("settings", "arguments", "env", "reason"),
    [
        ("devices=0", ["test"], {}, "there is no GPU here"),
        ("devices=0", ["bench"], {}, "there is no GPU here"),
        ("", ["bench", "2x3x9"], {"MOCK_CUBLAS_ERRS": "1"}, "the two results differ"),
        ("fail=cuLaunchKernel:719:2", ["test", "--quick"], {}, "gemm_f32_nn: cuLaunchKernel"),
        ("", ["bench", "2x3"], {}, "usage"),
    ],
)
def test_the_report_says_why_it_fails(report, settings, arguments, env, reason):
    result = report(settings, *arguments, **env)
    assert result.returncode == 1
    assert reason in result.stdout + result.stderr

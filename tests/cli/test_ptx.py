"""fulmen ptx. tests/ptx assembles and runs what it prints."""

import re

import pytest


def names(fulmen, *arguments):
    return fulmen("ptx", "--list", *arguments).stdout.splitlines()


@pytest.mark.parametrize(
    ("target", "types"),
    [("sm_70", ["f32"]), ("sm_75", ["f32", "f16"]), ("sm_121", ["f32", "f16", "bf16"])],
)
def test_list_has_what_the_target_can_run(fulmen, target, types):
    listed = names(fulmen, "--target", target)
    layouts = ["nn", "nt", "tn", "tt", "nn_few_rows", "nt_few_rows"]
    released = [f"gemm_{element}_{layout}" for element in types for layout in layouts]
    assert listed[: len(released)] == released
    gemms = [re.match(r"gemm_(q\d_.|[^_]+)", name) for name in listed]
    assert {gemm[1] for gemm in gemms if gemm} == {*types, "q4_0", "q8_0", "q4_k", "q6_k"}
    assert len(set(listed)) == len(listed)


def test_each_name_prints_its_kernel(fulmen):
    for name in names(fulmen):
        result = fulmen("ptx", name)
        assert result.stdout.startswith(".version 8.0\n.target sm_80\n.address_size 64\n")
        assert f".entry {name}(" in result.stdout
        assert result.stdout.isascii()
        assert result.stderr == ""


def test_the_version_rises_with_the_target(fulmen):
    text = fulmen("ptx", "--target=sm_120", "gemm_f32_nn").stdout
    assert text.startswith(".version 8.7\n.target sm_120\n")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "--list"),
        (["--list", "gemm_f32_nn"], "unexpected argument"),
        (["gemm_f32_nn", "more"], "unexpected argument 'more'"),
        (["--list", "--target", "sm_61"], '"sm_61"'),
        (["gemm_f32_nn", "--target", "sm_71"], "sm_70, sm_72"),
        (["gemm_f32_nn", "--target"], "--target"),
        (["gemm_bf16_nn", "--target", "sm_75"], "needs sm_80"),
        (["gemm\x1b[2J"], r'no kernel named "gemm\x1b[2J"'),
    ],
)
def test_mistakes_name_their_cause(fulmen, arguments, cause):
    result = fulmen("ptx", *arguments, status=2)
    assert cause in result.stderr
    assert result.stdout == ""

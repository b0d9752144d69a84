"""What `make run` says on a system without apt."""

import shutil

from commands import ROOT, need, run


def make_without_apt(tmp_path, target, programs):
    """Runs make with only those programs, beside the few that the script itself needs."""
    programs = ["make", "bash", "dirname", "nproc", *programs]
    need(*programs)
    for program in programs:
        (tmp_path / program).symlink_to(shutil.which(program))
    env = {"PATH": tmp_path, "CC": "cc"}
    return run("make", target, f"BUILD={tmp_path}/build", cwd=ROOT, env=env, status=2)


def test_every_package_of_the_build_has_a_name_for_each_manager(tmp_path):
    said = make_without_apt(tmp_path, "run", [])
    assert "xcode-select --install\n" in said
    assert "brew install cmake pkgconf jansson pcre2 utf8proc nettle libevent\n" in said
    assert "dnf install gcc cmake pkgconf-pkg-config glibc-devel jansson-devel " in said
    assert "pacman -S --needed gcc cmake pkgconf glibc jansson libedit pcre2 " in said
    assert "Debian's" not in said
    assert not (tmp_path / "build").exists()


def test_only_what_is_missing_is_named(tmp_path):
    said = make_without_apt(tmp_path, "run", ["cc", "pkg-config"])
    assert "brew install cmake\n" in said
    assert "dnf install cmake\n" in said
    assert "xcode" not in said


def test_a_package_without_another_name_keeps_debians(tmp_path):
    assert "equivalents of Debian's: abigail-tools" in make_without_apt(tmp_path, "abi", [])

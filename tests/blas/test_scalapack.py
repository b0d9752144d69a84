"""examples/pdgemm.c under Open MPI, on this machine alone."""

import os
import re

import pytest
from commands import BUILD, ROOT, run
from mpi import mpirun


@pytest.fixture(autouse=True)
def default_threads(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)


@pytest.fixture(scope="module")
def pdgemm(fulmen_blas, system_file, tmp_path_factory):
    program = tmp_path_factory.mktemp("pdgemm") / "pdgemm"
    libraries = [fulmen_blas, system_file("libscalapack-openmpi.so"), f"-Wl,-rpath,{BUILD}"]
    flags = ["-O2", "-Wall", "-Wextra", "-Werror", "-Wl,--no-as-needed"]
    run("cc", ROOT / "examples/pdgemm.c", "-o", program, *flags, *libraries)
    return program


def test_two_ranks_multiply_with_fulmen(pdgemm):
    printed = mpirun(2, pdgemm, 601, FULMEN_VERBOSE="summary")
    assert "601 x 601 on a grid of 1 x 2 ranks: 0 wrong elements" in printed
    assert len(re.findall(r"fulmen: [1-9]\d* calls? took", printed)) == 2


def test_ranks_share_the_cpus(pdgemm):
    def most_threads(ranks, **variables):
        printed = mpirun(ranks, pdgemm, 601, FULMEN_VERBOSE="1", **variables)
        assert ": 0 wrong elements" in printed
        return max(map(int, re.findall(r", (\d+) threads?", printed)))

    cpus = len(os.sched_getaffinity(0))
    assert most_threads(2) <= max(cpus // 2, 1)
    assert most_threads(2, FULMEN_NUM_THREADS=2) == 2

# shellcheck shell=bash
# Programs that call a BLAS, for testing libfulmen_blas in them.

libdir() {
    echo "/usr/lib/$(uname -m)-linux-gnu"
}

# Netlib's BLAS and its testers, and ScaLAPACK on Open MPI.
group_blas() {
    need_file "$(libdir)/blas/libblas.so" libblas-dev
    need_file "$(libdir)/blas/xblat3d" libblas-test
    need_file "$(libdir)/libscalapack-openmpi.so" libscalapack-openmpi-dev
    need_command mpirun.openmpi openmpi-bin
}

# They are unpacked, not installed: OpenBLAS would become the BLAS of the whole system.
unpack_blas_clients() {
    local root=.tools/blas-clients deb
    rm -rf $root
    mkdir -p $root
    (cd $root && apt-get -qq -o "APT::Sandbox::User=$(id -un)" download liblapack-test \
        libtmglib3 libopenblas0-pthread python3-numpy python3-hypothesis python3-attr \
        python3-sortedcontainers)
    for deb in "$root"/*.deb; do dpkg-deb --extract "$deb" $root; done
    rm "$root"/*.deb
    touch $root/.complete
}

group_blas_clients() {
    need_file "$(libdir)/lapack/liblapack.so.3" liblapack3
    [[ -e .tools/blas-clients/.complete ]] || need_step unpack_blas_clients \
        "into .tools/blas-clients, from apt: LAPACK's testers, NumPy, OpenBLAS"
}

install_programs() {
    local root=.tools/programs
    python3 -m venv --clear $root
    $root/bin/python -m pip install -q --disable-pip-version-check --no-compile \
        numpy scipy scikit-learn threadpoolctl torch transformers pytest pytest-xdist hypothesis
    touch $root/.complete
}

# PyPI's own wheels, since those are what `python -m fulmen` is for.
group_programs() {
    [[ -e .tools/programs/.complete ]] || need_step install_programs \
        "into .tools/programs, with pip: NumPy, SciPy, scikit-learn, transformers, PyTorch (6 GB)"
}

group_blas_suites() {
    group_blas
    group_blas_clients
    need_command g++ g++
    need_command hpcc hpcc
    need_file /usr/include/eigen3/Eigen/Dense libeigen3-dev
    need_file "$(libdir)/scalapack/openmpi-tests/xdlu" scalapack-mpi-test
}

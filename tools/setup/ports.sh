# shellcheck shell=bash
# What Linux needs to build and test Fulmen for Windows, WebAssembly and macOS.

zig_release=0.15.2

install_zig() {
    rm -rf .tools/zig
    .tools/venv/bin/python -m pip install -q --disable-pip-version-check --no-deps --no-compile \
        --root-user-action=ignore --target .tools/zig ziglang==$zig_release
    touch .tools/zig/.complete-$zig_release
}

# Unpacks the upstream sources of one of the system's packages. apt works on a private copy of its
# state, so the system's list of sources needs no deb-src lines.
unpack_source_package() { # PACKAGE FOLDER
    local state=$PWD/.tools/apt-source
    local apt=(apt-get -qq -o "APT::Sandbox::User=$(id -un)" -o "Dir::State=$state"
        -o "Dir::Cache=$state" -o Dir::State::status=/dev/null
        -o "Dir::Etc::SourceList=$state/sources.list" -o "Dir::Etc::SourceParts=$state/parts")
    rm -rf "$state" "$2"
    mkdir -p "$state"/{lists/partial,parts} "$2"
    # shellcheck disable=SC2016 # these are apt's own placeholders
    apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
        'Identifier: Packages' "Origin: $(sed -n 's/^NAME="\([A-Za-z]*\).*/\1/p' /etc/os-release)" |
        sort -u >"$state/sources.list"
    "${apt[@]}" update
    (cd "$state" && "${apt[@]}" source --download-only "$1") ||
        fail "apt's sources offer no source package of $1; run apt-get update, and try again"
    tar -xf "$state/$1"_*.orig.tar.?z -C "$2" --strip-components=1
    rm -rf "$state"
}

install_cmocka_source() {
    unpack_source_package cmocka .tools/cmocka
}

# The judge of libfulmen_blas under wine.
install_netlib_for_windows() {
    local root=.tools/netlib-windows
    unpack_source_package lapack $root/source
    (cd $root/source/BLAS/SRC &&
        x86_64-w64-mingw32-gfortran-win32 -shared -static ./*.f ./*.f90 -o ../../../netlib.dll)
    rm -rf $root/source
}

install_actionlint() {
    conda_create .tools/actionlint actionlint
}

# Enough to compile for the three, and so for clang-tidy.
group_ports_headers() {
    group_python
    need_command x86_64-w64-mingw32-gcc-win32 gcc-mingw-w64-x86-64-win32
    need_command xz xz-utils
    [[ -e .tools/zig/.complete-$zig_release ]] ||
        need_step install_zig "into .tools/zig, with pip: zig $zig_release"
    [[ -e .tools/cmocka/src/cmocka.c ]] ||
        need_step install_cmocka_source "into .tools/cmocka, from apt: cmocka's sources"
}

group_ports() {
    group_ports_headers
    need_command ninja ninja-build
    need_command x86_64-w64-mingw32-gfortran-win32 gfortran-mingw-w64-x86-64-win32
    command -v wine >/dev/null || packages+=(wine wine64)
    need_command node nodejs
    [[ -e .tools/netlib-windows/netlib.dll ]] || need_step install_netlib_for_windows \
        "into .tools/netlib-windows, compiled from apt's sources: Netlib's BLAS"
}

# Without a conda client, the check of the workflow skips.
group_actionlint() {
    [[ -e .tools/actionlint/.complete || -z $(type -P micromamba mamba conda) ]] ||
        need_step install_actionlint "into .tools/actionlint, from conda-forge: actionlint"
}

#!/usr/bin/env bash
# Builds Fulmen for other systems, and runs what Linux can run of it. `tools/setup.sh ports`
# installs what this needs.
#
# Usage: tools/ports/test.sh FOLDER [posix|windows|wasi|macos]...    all four by default
#
# With FULMEN_TEST_QUICK=1 the tests take fewer cases, and macOS is built for Arm alone.
# With ONLY_TARGET=name it builds only that target, and runs no test.
set -euo pipefail
cd "$(dirname "$0")/../.."
out=$(realpath -m "${1:?give a folder to build in}")
ports=("${@:2}")
((${#ports[@]})) || ports=(posix windows wasi macos)
jobs=${JOBS:-$(nproc)}
cmocka=-DCMOCKA_SOURCE_DIR=$PWD/.tools/cmocka

# Every build lies as deep as that of `make test`, so that ccache can serve one from another.
build() { # NAME CMAKE_OPTION...
    cmake -S . -B "$out/$1/test" -G Ninja --log-level=WARNING -DFULMEN_WERROR=ON \
        -DFULMEN_BUILD_TESTS=ON "${@:2}"
    cmake --build "$out/$1/test" --parallel "$jobs" --target "${ONLY_TARGET:-${targets[@]}}"
}

run_tests() { # NAME CTEST_OPTION...
    [[ -z ${ONLY_TARGET:-} ]] || return 0
    (cd "$out/$1/test" && ctest --parallel "$jobs" --output-on-failure --no-tests=error "${@:2}")
}

port_posix() {
    local targets=(tests_pool tests_os fulmen_cli)
    build posix -DFULMEN_GENERIC_POSIX=ON
    run_tests posix -L '^(pool|os)$'
    [[ ${ONLY_TARGET:-} ]] || "$out/posix/test/fulmen" bench --threads 2 64x64x64
}

port_windows() {
    local targets=(all)
    build windows --toolchain cmake/ports/windows.cmake "$cmocka" \
        "-DNETLIB_BLAS=$PWD/.tools/netlib-windows/netlib.dll"
    tools/ports/wine.sh cmd /c exit # starts wine, which the tests would race to do
    run_tests windows
}

# zig keeps a cache of its own.
port_wasi() {
    local targets=(all)
    build wasi --toolchain cmake/ports/wasi.cmake "$cmocka" -DCMAKE_C_COMPILER_LAUNCHER=
    run_tests wasi
}

port_macos() {
    local targets=(all) processors=(arm64 x86_64) processor
    [[ ${FULMEN_TEST_QUICK:-0} != 1 ]] || processors=(arm64)
    for processor in "${processors[@]}"; do
        local stand_ins=$out/macos-$processor/stand-ins
        tools/ports/macos-stand-ins.sh "$stand_ins" "$processor"
        CFLAGS="-idirafter $stand_ins/include" PKG_CONFIG_LIBDIR=$stand_ins PKG_CONFIG_PATH='' \
            build "macos-$processor" \
            --toolchain cmake/ports/macos.cmake "$cmocka" "-DMACOS_PROCESSOR=$processor" \
            -DCMAKE_C_COMPILER_LAUNCHER= -DFULMEN_BUILD_LLM=ON -DFULMEN_BUILD_CLI=ON \
            -DSKBUILD=ON "-DPython_EXECUTABLE=$PWD/.tools/venv/bin/python"
    done
    echo "macOS: compiled and linked for ${processors[*]}. Nothing was run."
}

for port in "${ports[@]}"; do
    declare -F "port_$port" >/dev/null || { echo "there is no port named '$port'" >&2 && exit 2; }
done
for port in "${ports[@]}"; do
    echo "-- $port"
    "port_$port"
done

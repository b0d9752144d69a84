#!/usr/bin/env bash
# Runs every static check, and fails at the end if any did.
#
# Usage: tools/lint.sh FOLDER     check; FOLDER receives clang-tidy's compilation databases
#        tools/lint.sh --format   rewrite the sources in the project's style
set -euo pipefail
cd "$(dirname "$0")/.."
venv=.tools/venv/bin

list_files() { # PATHSPEC...
    local file
    git ls-files --cached --others --exclude-standard -- "$@" | while read -r file; do
        [[ ! -e $file ]] || echo "$file"
    done
}

configure() { # NAME CMAKE_OPTION...
    cmake -S . -B "$folder/$1" -DFULMEN_BUILD_TESTS=ON "${@:2}" >/dev/null
}

tidy() { # NAME PATHSPEC...
    list_files "${@:2}" | xargs -P "$(nproc)" -n 1 clang-tidy --quiet -p "$folder/$1" 2>&1 |
        sed -E '/^[0-9]+ warnings? generated\.$/d'
}

tidy_native() {
    local foreign=arm
    [[ $(uname -m) == x86_64 ]] || foreign=x86
    configure native && tidy native '*.c' ":!src/kernel/$foreign" ':!src/kernel/wasm' \
        ':!*/windows/*' ':!*/wasi/*' ':!*/macos/*'
}

# Also covers the files that test for the architecture.
tidy_arm() {
    local portable
    mapfile -t portable < <(grep -rl --include='*.c' __aarch64__ src)
    configure arm -DFULMEN_BUILD_CLI=OFF -DCMAKE_TOOLCHAIN_FILE=cmake/aarch64-linux-gnu.cmake &&
        tidy arm 'src/kernel/arm/*.c' "${portable[@]}"
}

tidy_for() { # 'FLAGS' PATHSPEC...
    local flags="$1 -std=c11 -D_GNU_SOURCE -Iinclude -Isrc -Itests -isystem .tools/cmocka/include"
    # shellcheck disable=SC2086 # they are to be split
    list_files "${@:2}" | xargs -P "$(nproc)" -I{} clang-tidy --quiet {} -- $flags 2>&1 |
        sed -E '/^[0-9]+ warnings? generated\.$/d'
}

# The files that only other systems compile, with those systems' headers.
tidy_ports() {
    local zig=.tools/zig/ziglang/lib/libc/include status=0
    tidy_for "--target=x86_64-w64-mingw32 -DWIN32_LEAN_AND_MEAN -D_WIN32_WINNT=0x0602" \
        '*/windows/*.c' || status=1
    tidy_for "--target=wasm32-wasi -msimd128 -mexception-handling -D_UINTPTR_T -nostdlibinc
        -idirafter $zig/wasm-wasi-musl -idirafter $zig/generic-musl" \
        '*/wasi/*.c' 'src/kernel/wasm/simd128_f32.c' || status=1
    tidy_for "--target=arm64-apple-macos13 -D_DARWIN_C_SOURCE -nostdlibinc
        -isystem $zig/any-macos-any" '*/macos/*.c' || status=1
    return $status
}

headers_compile_alone() {
    local flags=(-Iinclude -fsyntax-only -Wall -Wextra -Wpedantic -Werror)
    gcc -std=c11 -x c "${flags[@]}" include/fulmen/*.h &&
        g++ -std=c++11 -x c++ "${flags[@]}" include/fulmen/*.h
}

mapfile -t c_files < <(list_files '*.c' '*.h')
mapfile -t scripts < <(list_files '*.sh' .ci/run)

if [[ ${1:?give a folder or --format} == --format ]]; then
    clang-format -i "${c_files[@]}"
    $venv/ruff check --quiet --select I --fix
    $venv/ruff format --quiet
    exit
fi

folder=$1
failed=()
check() { # NAME COMMAND...
    echo "-- $1"
    "${@:2}" || failed+=("$1;")
}

check clang-format clang-format --dry-run --Werror "${c_files[@]}"
check "ruff format" $venv/ruff format --check
check "ruff check" $venv/ruff check
check mypy $venv/mypy
check shellcheck shellcheck "${scripts[@]}"
check layers $venv/python tools/check_layers.py .
check "public headers" headers_compile_alone
check clang-tidy tidy_native
check "clang-tidy for other systems" tidy_ports
[[ $(uname -m) != x86_64 ]] || check "clang-tidy for aarch64" tidy_arm

if ((${#failed[@]})); then
    echo "Failed: ${failed[*]}" >&2
    exit 1
fi

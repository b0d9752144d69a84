#!/usr/bin/env bash
# zig's C compiler, made to behave as clang does.
set -euo pipefail
tools=$(dirname "$(realpath "$0")")/../../.tools
export ZIG_GLOBAL_CACHE_DIR=$tools/zig/cache ZIG_LOCAL_CACHE_DIR=$tools/zig/cache

# zig takes Arm's extensions only after a CPU's name, and links a library in place of a macOS bundle.
words=("${@/#-march=armv8.2-a/-mcpu=apple_m1}")
words=("${words[@]/#-bundle/-shared}")
# It also turns the 512-bit registers off unless they are named.
[[ " $* " != *" -mavx512f "* ]] || words+=(-mevex512)
# Unasked, it would write debugging information.
exec "$tools/zig/ziglang/zig" cc -g0 "${words[@]}"

#!/usr/bin/env bash
# zig's archiver, as the one word that CMake wants it to be.
exec "$(dirname "$(realpath "$0")")/../../.tools/zig/ziglang/zig" ar "$@"

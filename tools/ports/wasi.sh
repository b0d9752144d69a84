#!/usr/bin/env bash
# Runs a WASI program under node, with this environment, and the current folder as its only one.
#
# Usage: tools/ports/wasi.sh PROGRAM [ARGUMENT...]
#
# Without --no-liftoff, node would start each function in unoptimized code, and stay there until
# the function's next call. With fast API calls, node 20 aborts in a WASI call once the memory has
# grown large.
exec node --no-warnings --no-liftoff --no-turbo-fast-api-calls \
    --experimental-wasi-unstable-preview1 "$(dirname "$0")/wasi.mjs" "$@"

#!/usr/bin/env bash
# Holds the libraries to the ABI that abi/ records. New functions and enum values pass, as do new
# fields past the end of a struct that begins with its size. Any other change fails.
# It needs no build: it compiles just the files that define exported functions, with debug info.
#
# Usage: tools/abi.sh check [LIBRARY...]    fulmen, fulmen_blas and fulmen_llm by default
#        tools/abi.sh record [LIBRARY...]   make today's ABI the promise, with its additions
set -euo pipefail
cd "$(dirname "$0")/.."
export LC_ALL=C

action=${1:-}
libraries=("${@:2}")
((${#libraries[@]})) || libraries=(fulmen fulmen_blas fulmen_llm)
if [[ $action != check && $action != record ]]; then
    echo "Usage: tools/abi.sh {check|record} [LIBRARY...]" >&2
    exit 2
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
major=$(sed -n 's/^#define FULMEN_VERSION "\([0-9]*\).*/\1/p' include/fulmen/status.h)
sed "s/@PROJECT_VERSION_MAJOR@/$major/; s/@PROJECT_VERSION@/0/" cmake/fulmen.map.in >"$work/map"

# Writes $work/LIBRARY.abi.
describe() { # LIBRARY
    local sources link=("-Wl,--version-script=$work/map") headers=(include/fulmen/*.h)
    local definition='^([a-z].*[ *])?fulmen_[a-z0-9_]+\('
    local of_llm='/(llm|sampler|tokenizer)\.h$'
    case $1 in
    fulmen)
        mapfile -t sources < <(grep -rlE "$definition" src --include='*.c' \
            --exclude-dir=blas --exclude-dir=llm | sort)
        mapfile -t headers < <(printf '%s\n' "${headers[@]}" | grep -vE "$of_llm|/cblas\.h$")
        ;;
    fulmen_llm)
        mapfile -t sources < <(grep -rlE "$definition" src/llm --include='*.c' | sort)
        mapfile -t headers < <(printf '%s\n' "${headers[@]}" | grep -E "$of_llm")
        ;;
    fulmen_blas) sources=(src/blas/xerbla*.c src/blas/symbols/*.c) link=() headers=() ;;
    *) echo "abi: there is no library named '$1'" >&2 && exit 2 ;;
    esac

    python3 tools/abi_xml.py anchors "${headers[@]}" >"$work/anchors.c"
    gcc -std=c11 -g -pipe -D_GNU_SOURCE -Iinclude -Isrc -fPIC -fvisibility=hidden -nostdlib -r \
        "${sources[@]}" "$work/anchors.c" -o "$work/exports.o"
    # The library never runs, so the other files' symbols may stay undefined, unless they are hidden.
    readelf -sW "$work/exports.o" |
        awk '$6 == "HIDDEN" && $7 == "UND" { print ($4 == "TLS" ? "__thread" : ""), "char", $8 ";" }' \
            >"$work/others.c"
    gcc -shared -fPIC -Wl,-soname,"lib$1.so.$major" "${link[@]}" "$work/exports.o" "$work/others.c" \
        -o "$work/lib.so"
    abidw --no-architecture --no-corpus-path --no-elf-needed --drop-undefined-syms \
        --exported-interfaces-only --type-id-style hash "$work/lib.so" |
        python3 tools/abi_xml.py public >"$work/$1.abi"
}

check() { # LIBRARY
    python3 tools/abi_xml.py trim "abi/lib$1.abi" <"$work/$1.abi" >"$work/trimmed.abi" &&
        abidiff --no-default-suppression --no-added-syms "abi/lib$1.abi" "$work/trimmed.abi"
}

broken=()
for library in "${libraries[@]}"; do
    describe "$library"
    if [[ $action == record ]]; then
        mkdir -p abi
        cp "$work/$library.abi" "abi/lib$library.abi"
        echo "recorded abi/lib$library.abi"
    elif check "$library"; then
        echo "lib$library keeps its ABI"
    else
        broken+=("lib$library")
    fi
done
if ((${#broken[@]})); then
    echo "abi: programs that were built for the recorded ABI would break on: ${broken[*]}" >&2
    exit 1
fi

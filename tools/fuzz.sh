#!/usr/bin/env bash
# Fuzzes the readers of files and requests, one after the other, with libFuzzer under ASan and UBSan.
# FOLDER receives the programs, the corpus that later runs continue from, and any failing input.
# To replay one: FOLDER/fuzz_READER FILE
#
# Usage: [FUZZ_SECONDS=600] tools/fuzz.sh FOLDER [convert] [gguf] [llm] [npy] [request] [schema] [template]
set -euo pipefail
mkdir -p "${1:?give a folder}"
folder=$(realpath "$1")
readers=("${@:2}")
((${#readers[@]})) || readers=(convert gguf llm npy request schema template)
cd "$(dirname "$0")/.."

sanitize=(-O1 -g '-fsanitize=address,undefined' -fno-sanitize-recover=all)

# The engine is checked too, but its coverage would only distract the search. Its kernels are not:
# clang takes minutes to instrument each.
build_engine() {
    local unchecked=$folder/unchecked.txt
    [[ -e $unchecked ]] || echo 'src:*/src/kernel/*' >"$unchecked"
    CC=clang cmake -S . -B "$folder/engine" --log-level=WARNING -DFULMEN_BUILD_CLI=OFF \
        -DFULMEN_BUILD_GPU=OFF -DCMAKE_C_FLAGS_RELEASE="${sanitize[*]} -g1 -fsanitize-ignorelist=$unchecked"
    cmake --build "$folder/engine" --parallel "${JOBS:-$(nproc)}" --target fulmen_static
}

llm=(-Isrc src/llm/*.c src/llm/*/*.c "$folder/engine/libfulmen.a" -lpcre2-8 -lutf8proc -ljansson)

for reader in "${readers[@]}"; do
    # Inputs have a few KiB, so a far larger allocation is out of all proportion.
    limits=(-max_len=4096 -malloc_limit_mb=1)
    case $reader in
    convert)
        build_engine
        sources=(-Icli cli/llm/convert/*.c cli/llm/{input,text}.c cli/{args,output,report}.c "$folder/engine/libfulmen.a" -ljansson -lutf8proc)
        limits=(-max_len=4096 -malloc_limit_mb=16)
        ;;
    gguf) sources=(-Isrc src/gguf/*.c src/os/posix/mapping.c src/base/error.c src/format/blocks.c) ;;
    llm)
        build_engine
        sources=("${llm[@]}")
        limits=(-max_len=8192 -malloc_limit_mb=64)
        ;;
    request)
        build_engine
        sources=(-Icli cli/llm/{generator,input,options,session,text,tokens}.c cli/{args,json,output,report}.c
            cli/llm/{convert,hub}/*.c cli/llm/serve/{completions,embeddings,http,jobs,parameters,worker}.c
            "${llm[@]}" -levent -lcurl -lnettle)
        limits=(-max_len=1024 -malloc_limit_mb=64)
        export FUZZ_MODEL=$folder/request.gguf
        ;;
    schema | template)
        build_engine
        sources=("${llm[@]}")
        limits=(-max_len=1024 -malloc_limit_mb=300)
        ;;
    npy) sources=(-Icli cli/npy/*.c cli/report.c) ;;
    *)
        echo "fuzz: there is no reader named '$reader'" >&2
        exit 2
        ;;
    esac
    clang -std=c11 "${sanitize[@]}" -fsanitize=fuzzer \
        -D_GNU_SOURCE -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION -Iinclude \
        "tests/fuzz/fuzz_$reader.c" "${sources[@]}" -o "$folder/fuzz_$reader"
    mkdir -p "$folder/$reader"
    PYTHONPATH=tests/support:tests/llm .tools/venv/bin/python tests/fuzz/seeds.py "$reader" "$folder/$reader"
    "$folder/fuzz_$reader" "$folder/$reader" -max_total_time="${FUZZ_SECONDS:-600}" "${limits[@]}" \
        -timeout=10 -use_value_profile=1 -close_fd_mask=2 \
        -print_final_stats=1 -artifact_prefix="$folder/$reader-"
done

#!/usr/bin/env bash
# Downloads a model from huggingface.co, converts it with llama.cpp's tools, and prints the path of
# each GGUF file. Files that exist are kept. Needs `tools/setup.sh converter`.
#
# Usage: tools/convert_model.sh OWNER/NAME TYPE...    f16, or llama-quantize's: q8_0, q4_k_m, ...
set -euo pipefail
cd "$(dirname "$0")/.."

if (($# < 2)) || [[ ! $1 =~ ^[[:alnum:]._-]+/[[:alnum:]._-]+$ ]]; then
    echo "usage: $0 OWNER/NAME TYPE..." >&2
    exit 2
fi
name=${1#*/}
stem=.tools/models/${name,,}
python=.tools/converter/bin/python
mkdir -p .tools/models
work=$(mktemp -d .tools/models/work.XXXXXX)
trap 'rm -rf "$work"' EXIT

# Makes FILE whole or not at all, and shows the tool's many lines only if it fails.
produce() { # FILE COMMAND...
    echo "Making $1" >&2
    "${@:2}" >"$work/log" 2>&1 || {
        tail -n 20 "$work/log" >&2
        exit 1
    }
    mv "$work/model.gguf" "$1"
}

if [[ ! -e $stem-f16.gguf ]]; then
    $python -c 'import sys, huggingface_hub
try:
    huggingface_hub.snapshot_download(sys.argv[1], local_dir=sys.argv[2], ignore_patterns="*/*",
        allow_patterns=["*.json", "*.safetensors", "*.model", "*.txt", "*.jinja", "README.md"])
except OSError as error:
    sys.exit(f"Cannot download {sys.argv[1]}: {error}")' "$1" "$work/$name"
    produce "$stem-f16.gguf" $python .tools/converter/source/convert_hf_to_gguf.py "$work/$name" \
        --outtype f16 --outfile "$work/model.gguf"
fi
for type in "${@:2}"; do
    file=$stem-${type,,}.gguf
    mix=()
    [[ ${type,,} != mxfp4_moe ]] || mix=(--pure) # or only experts would get that type
    [[ -e $file ]] ||
        produce "$file" .tools/llama-oracle/bin/llama-quantize "${mix[@]}" "$stem-f16.gguf" "$work/model.gguf" "$type"
    echo "$file"
done

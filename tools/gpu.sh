#!/usr/bin/env bash
# Builds bench/gpu, runs its checks or its races, and gathers what each last printed in one report.
# It installs nothing, so that it works on a machine without a network.
#
#   tools/gpu.sh FOLDER test|bench
set -euo pipefail
cd "$(dirname "$0")/.."
folder=$1 part=$2

cmake -S bench/gpu -B "$folder" --log-level=WARNING
cmake --build "$folder" --parallel "${JOBS:-2}" --target gpu_report >/dev/null

wgpu=$PWD/.tools/wgpu/lib/libwgpu_native.so
[[ -v FULMEN_WGPU_LIBRARY || ! -e $wgpu ]] || export FULMEN_WGPU_LIBRARY=$wgpu
export NODEVICE_SELECT=1 # or a layer of Mesa complains that there is no display
status=0
"$folder/gpu_report" "$part" 2>&1 | tee "$folder/$part.txt" || status=$?

for printed in "$folder"/{test,bench}.txt; do
    [[ ! -e $printed ]] || { cat "$printed" && echo; }
done >"$folder/report.txt"
echo "The report is $folder/report.txt"
exit "$status"

#!/usr/bin/env bash
# Installs what the named groups need and this machine lacks, and lists it first.
# System packages come from apt; everything else goes into .tools/. Without apt it names the
# packages for Homebrew, dnf and pacman, and fails.
# With NO_INSTALL=1 it lists what is missing and fails.
#
# Usage: tools/setup.sh {build|test|python|lint|cross|ci|rivals|cuda|wgpu|llama|ports}...
set -euo pipefail
cd "$(dirname "$0")/.."

packages=() # from apt
steps=()    # functions to run after that
notes=()    # what those will install

fail() {
    echo "setup: $*" >&2
    exit 1
}

# Commands and headers are probed directly, so a machine without apt passes if it has them.
need_command() { # COMMAND PACKAGE
    command -v "$1" >/dev/null || packages+=("$2")
}

need_header() { # HEADER PACKAGE
    echo "#include <$1>" | "${CC:-cc}" -E -x c - >/dev/null 2>&1 || packages+=("$2")
}

# As CMake does, this asks pkg-config, which also knows the folders of Homebrew.
need_library() { # MODULE PACKAGE
    pkg-config --exists "$1" 2>/dev/null || packages+=("$2")
}

need_file() { # PATH PACKAGE
    [[ -e $1 ]] || packages+=("$2")
}

need_step() { # FUNCTION DESCRIPTION
    [[ " ${steps[*]-} " != *" $1 "* ]] || return 0 # groups share steps
    steps+=("$1")
    notes+=("$2")
}

install_packages() {
    local as_root=()
    if ((EUID != 0)); then
        command -v sudo >/dev/null || fail "as root, run: apt-get install ${packages[*]}"
        as_root=(sudo)
    fi
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${packages[@]}"
}

install_venv() {
    python3 -m venv --clear .tools/venv
    .tools/venv/bin/python -m pip install -q --disable-pip-version-check -r tools/requirements.txt
    cp tools/requirements.txt .tools/venv/ # last, so that it marks a complete installation
}

# apt works on a private copy of its state, so the system gains no foreign architecture.
install_arm64_libraries() {
    local state=$PWD/.tools/apt-arm64 deb
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o "APT::Sandbox::User=$(id -un)" -o "Dir::State=$state" -o "Dir::Cache=$state"
        -o Dir::State::status=/dev/null)
    mkdir -p "$state/lists/partial"
    # Ubuntu keeps arm64 in a separate archive, so some of its sources fail here.
    "${apt[@]}" update || true
    (cd "$state" && "${apt[@]}" download libcmocka0 libcmocka-dev libpcre2-8-0 libpcre2-dev \
        libutf8proc2 libutf8proc-dev libjansson4 libjansson-dev libblas3) ||
        fail "apt's sources offer no test libraries for arm64; on Ubuntu, add the ports archive to them"
    for deb in "$state"/*.deb; do dpkg-deb --extract "$deb" "$state/root"; done
    rm -rf .tools/arm64
    mv "$state/root" .tools/arm64
    rm -rf "$state"
}

conda_create() { # FOLDER PACKAGE...
    local client
    client=$(type -P micromamba mamba conda | head -n 1) || true
    [[ $client ]] ||
        fail "$1 comes from conda-forge: put micromamba, mamba or conda on PATH"
    rm -rf "$1"
    "$client" create -q -y -p "$PWD/$1" --override-channels -c conda-forge "${@:2}"
    touch "$1/.complete"
}

install_blas_rivals() {
    conda_create .tools/rivals/blas 'libopenblas=*=pthreads*' 'blis=*=pthreads*'
}

install_intel_rivals() {
    conda_create .tools/rivals/intel onednn mkl
}

# Later releases need a newer glibc than Debian 12 has.
install_libxsmm() {
    conda_create .tools/rivals/xsmm libxsmm=1.17
}

group_build() {
    need_command "${CC:-cc}" gcc
    need_command cmake cmake
    need_command pkg-config pkg-config
    need_header stdio.h libc6-dev
    need_library jansson libjansson-dev
    need_library libedit libedit-dev
    need_library libpcre2-8 libpcre2-dev
    need_library libutf8proc libutf8proc-dev
    need_library libcurl libcurl4-openssl-dev
    need_library nettle nettle-dev
    need_library libevent_pthreads libevent-dev
}

group_test() {
    need_header cmocka.h libcmocka-dev
    need_command objdump binutils
}

# Debian's small build; elsewhere, any Chromium or Chrome that is there will do.
group_browser() {
    [[ $(type -P chromium-headless-shell chromium chromium-browser google-chrome) ]] && return
    ! grep -qsx ID=debian /etc/os-release || packages+=(chromium-headless-shell)
}

group_python() {
    cmp -s tools/requirements.txt .tools/venv/requirements.txt &&
        [[ -x .tools/venv/bin/python ]] && return
    python3 -c 'import ensurepip' 2>/dev/null || packages+=(python3-venv)
    need_step install_venv "into .tools/venv, with pip: $(paste -s -d ' ' tools/requirements.txt)"
}

group_lint() {
    need_command git git
    need_command clang-format clang-format
    need_command clang-tidy clang-tidy
    need_command shellcheck shellcheck
    need_command g++ g++
}

group_cross() {
    need_command aarch64-linux-gnu-gcc gcc-aarch64-linux-gnu
    need_command qemu-aarch64 qemu-user
    need_file /usr/aarch64-linux-gnu/include/stdio.h libc6-dev-arm64-cross
    [[ -e .tools/arm64/usr/include/jansson.h ]] ||
        need_step install_arm64_libraries "into .tools/arm64: cmocka, PCRE2, utf8proc, Jansson and BLAS for arm64"
}

group_ci() {
    need_command make make
    need_command gcc gcc
    need_command clang clang
    need_command ccache ccache
    need_command ninja ninja-build
    need_command llvm-symbolizer llvm
    need_command qemu-x86_64 qemu-user
    need_file /usr/include/simde/x86/avx512.h libsimde-dev
    need_file "$(clang -print-file-name="libclang_rt.tsan-$(uname -m).a" 2>/dev/null)" \
        libclang-rt-dev
}

group_rivals() {
    [[ -e .tools/rivals/blas/.complete ]] ||
        need_step install_blas_rivals "into .tools/rivals/blas, from conda-forge: OpenBLAS, BLIS"
    [[ -e .tools/rivals/intel/.complete || $(uname -m) != x86_64 ]] ||
        need_step install_intel_rivals "into .tools/rivals/intel, from conda-forge: oneDNN, MKL"
}

group_libxsmm() {
    [[ -e .tools/rivals/xsmm/.complete ]] ||
        need_step install_libxsmm "into .tools/rivals/xsmm, from conda-forge: LIBXSMM"
}

# More groups, each in a file of its own.
for file in tools/setup/*.sh; do
    # shellcheck disable=SC1090
    source "$file"
done

for group; do
    declare -F "group_$group" >/dev/null || fail "there is no group named '$group'"
    "group_$group"
done
((${#packages[@]} + ${#steps[@]})) || exit 0

if ((${#packages[@]})) && ! command -v apt-get >/dev/null; then
    name_packages_for_others "${packages[@]}"
    fail "there is no apt-get here; install those packages, and try again"
fi

echo "Missing, and to be installed:"
((${#packages[@]} == 0)) || echo "  with apt: ${packages[*]}"
((${#steps[@]} == 0)) || printf '  %s\n' "${notes[@]}"
[[ ${NO_INSTALL:-0} == 0 ]] || fail "NO_INSTALL is set, so nothing was installed"

((${#packages[@]} == 0)) || install_packages
for step in "${steps[@]}"; do "$step"; done

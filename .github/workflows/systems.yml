# Builds and tests on the systems that .ci/run can only emulate or link for, and makes wheels.
name: Systems

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

env:
  FULMEN_TEST_QUICK: "1"

jobs:
  macos:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: brew install cmocka jansson libevent nettle pcre2 pkgconf utf8proc
      - run: cmake -S . -B build -G Ninja -DFULMEN_BUILD_TESTS=ON
      - run: cmake --build build
      # blas/routines needs Netlib's BLAS, of which Homebrew has no package under that name.
      - run: ctest --test-dir build --parallel 3 --output-on-failure --no-tests=error -E blas/routines
      - name: Install the command, and run it from there
        run: |
          cmake --install build --prefix "$RUNNER_TEMP/fulmen"
          "$RUNNER_TEMP/fulmen/bin/fulmen" info
          "$RUNNER_TEMP/fulmen/bin/fulmen" bench

  windows:
    runs-on: windows-2025
    timeout-minutes: 45
    defaults:
      run:
        shell: msys2 {0}
    steps:
      - uses: actions/checkout@v4
      - uses: msys2/setup-msys2@v2
        with:
          msystem: UCRT64
          pacboy: gcc:p cmake:p ninja:p cmocka:p lapack:p
      - name: Configure
        run: |
          cmake -S . -B build -G Ninja -DFULMEN_BUILD_TESTS=ON \
            -DNETLIB_BLAS="$(cygpath -m "$MINGW_PREFIX/bin/libblas.dll")"
      - run: cmake --build build
      - run: ctest --test-dir build --parallel 4 --output-on-failure --no-tests=error

  linux-arm:
    runs-on: ubuntu-24.04-arm
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: tools/setup.sh build test blas
      - run: cmake -S . -B build -G Ninja -DFULMEN_BUILD_TESTS=ON
      - run: cmake --build build
      # The GPU back ends' tests need tools that are not installed here.
      - run: ctest --test-dir build --parallel 4 --output-on-failure --no-tests=error -E '^(cuda|ptxsim|wgpu)/'
      - run: build/fulmen bench

  wheels:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python -m pip install 'cibuildwheel>=3,<5'
      - run: python -m cibuildwheel --output-dir wheels
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.runner }}
          path: wheels/*.whl
          if-no-files-found: error

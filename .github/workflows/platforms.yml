# The README's two commands, the Python tests and the release archive, on real hardware. .ci/run has every other check.
name: Platforms

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    env:
      CARGO_INCREMENTAL: 0
      CARGO_PROFILE_DEV_DEBUG: false
      PYTHON: python
    # Each check runs even if an earlier one failed, so that one run finds all that is broken.
    # With CI set, a test fails where it lacks a tool such as QEMU or a GPU. Without it, the test says that it was skipped.
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install Rust and what the tests compare with
        run: |
          rustup toolchain install 1.95 --profile minimal
          rustup default 1.95
          python -m pip install -r .ci/requirements.txt

      - name: The README's first command
        run: .ci/readme build
      - name: The README's C program
        if: ${{ !cancelled() && runner.os != 'Windows' }}
        run: .ci/readme link
      - name: The README's second command
        if: ${{ !cancelled() }}
        run: env -u CI .ci/readme test
      - name: Metal, which must be there
        if: ${{ !cancelled() && runner.os == 'macOS' }}
        run: KERNELC=target/release/kernelc tests/gpu/run

      # Neither the package nor the archive is built on Windows.
      - name: Python
        if: ${{ !cancelled() && runner.os != 'Windows' }}
        run: |
          python -m pip install './runtime/python[test]'
          env -u CI python -m pytest --numprocesses auto --dist loadfile -ra runtime/python/tests
      - name: The release archive
        id: archive
        if: ${{ !cancelled() && runner.os != 'Windows' }}
        run: env -u CI tests/install archive
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && steps.archive.outcome == 'success' }}
        with:
          name: kernelc-${{ matrix.runner }}
          path: target/release/kernelc-*.tar.gz

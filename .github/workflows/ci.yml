# The scripts of .ci/run, side by side.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  CARGO_INCREMENTAL: 0
  CARGO_TERM_COLOR: always

jobs:
  check:
    name: ${{ matrix.scripts }}
    runs-on: ubuntu-24.04
    # The scripts install Debian's packages, some of which clash with the runner's own.
    container: rust:1.95.0-bookworm
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        # The scripts of one job share a build. `servers` is first because it installs system
        # libraries, after which Cargo would build Diesel again.
        scripts: [servers lint api tests models, features languages, platforms aarch64 wasm, package]
    steps:
      - uses: actions/checkout@v4
        with:
          # Cargo cannot install from a shallow clone.
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - name: Trust the checkout, which another user owns
        run: git config --global --add safe.directory '*'
      - name: Install the toolchain of rust-toolchain.toml
        run: rustup toolchain install
      - name: Run the scripts
        env:
          SCRIPTS: ${{ matrix.scripts }}
        run: for script in $SCRIPTS; do ".ci/$script"; done

# .ci/run and the sections of .ci/extras, side by side.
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
  CARGO_TERM_COLOR: always

jobs:
  check:
    name: ${{ matrix.command }}
    runs-on: ubuntu-24.04
    # The scripts install Debian's packages, some of which clash with the runner's own.
    container: rust:1.95.0-bookworm
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        command:
          - .ci/run
          - .ci/extras features docs languages benches
          - .ci/extras platforms aarch64 wasm package
          - .ci/extras races models fuzz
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
      - run: ${{ matrix.command }}

  # The scripts do not run this, because Miri needs a nightly toolchain from rustup.
  miri:
    name: Miri
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    env:
      # Miri otherwise refuses to read the wall clock.
      MIRIFLAGS: -Zmiri-disable-isolation
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install nightly --profile minimal --component miri,rust-src
      - run: cargo +nightly miri test --locked -p coreflake --features public-id,uuid --test miri

  # The scripts do not run this either, because its result changes with each new advisory.
  audit:
    name: cargo audit
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - run: cargo +stable install --locked cargo-audit
      # docs/stores.md says why this advisory for `rsa` does not apply.
      - run: cargo +stable audit --ignore RUSTSEC-2023-0071

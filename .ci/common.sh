# Shared by the scripts beside it, which all run from the repository's root.
# shellcheck shell=bash

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

cache="${XDG_CACHE_HOME:-$HOME/.cache}/coreflake"

has() { command -v "$1" >/dev/null; }
as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }
fail() { echo "error: $*" >&2 && exit 1; }

# step NAME COMMAND...: runs the command, and prints how long it took.
step() {
    local TIMEFORMAT="<== $1: %0R s (CPU: %0U s user, %0S s system)"
    echo "==> $1" >&2
    time "${@:2}"
}

# Debian starts a service as it installs it, unless policy-rc.d forbids that.
apt_install() (
    has apt-get || fail "install what Debian calls: $*"
    policy=/usr/sbin/policy-rc.d
    if [[ ! -e $policy ]]; then
        trap 'as_root rm -f $policy' EXIT
        printf '#!/bin/sh\nexit 101\n' | as_root install -m 755 /dev/stdin $policy
    fi
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@"
)

# Diesel's tests link to these, so every build of the whole workspace with every feature needs them.
install_database_clients() {
    has pkg-config && pkg-config --exists libpq libmariadb ||
        step "install database clients" apt_install libpq-dev libmariadb-dev-compat pkg-config
}

# with_every_feature COMMAND ARGUMENT...: runs Cargo on the one large build, which Clippy, rustdoc
# and the tests share. The loom models have all their features on already, in plain `cargo test`.
with_every_feature() {
    RUSTC_WORKSPACE_WRAPPER="$PWD/.ci/clippy-as-rustc" \
        cargo "$1" --locked --workspace --exclude coreflake-loom-tests --all-features "${@:2}"
}

# optimised_test PACKAGE ARGUMENT...: optimises that package and its tests. Unlike `--release`, it
# keeps the dependencies that are built.
optimised_test() {
    local profile=profile.dev.package.$1
    cargo test --locked --config "$profile.opt-level=1" --config "$profile.codegen-units=1" "${@:2}"
}

# document FLAGS: runs rustdoc on each library, with flags that may be unstable.
document() {
    RUSTDOC="$PWD/.ci/document-in-place-of-doctests" RUSTDOCFLAGS="-D warnings $1" \
        with_every_feature test --doc
}

# conda_install NAME PACKAGE...: installs packages from conda-forge in $cache/NAME.
conda_install() {
    has micromamba || fail "micromamba is needed to install $1"
    micromamba create --yes --quiet --prefix "$cache/$1" --override-channels -c conda-forge "${@:2}"
}

# Switches to the manifest's `rust-version`, with other targets' standard libraries.
use_minimum_rust() {
    local version target
    version=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
    local toolchain="$cache/rust-$version" packages=("rust=$version" "rust-src=$version")
    local complete=true
    for target in x86_64-{unknown-linux-gnu,apple-darwin,pc-windows-msvc} \
        aarch64-unknown-linux-gnu wasm32-unknown-unknown; do
        packages+=("rust-std-$target=$version")
        [[ -d $toolchain/lib/rustlib/$target ]] || complete=false
    done
    # Without dependencies, which are a C toolchain: the system's does the linking.
    $complete || step "install Rust $version" conda_install "rust-$version" --no-deps "${packages[@]}"

    export PATH="$toolchain/bin:$PATH"
    export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-target}/minimum" RUSTFLAGS="-D warnings"
    [[ $(rustc --version) == "rustc $version."* ]] || fail "$(rustc --version) is not $version"
}

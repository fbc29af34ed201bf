# Shared by the scripts beside it, which all run from the repository's root.
# shellcheck shell=bash disable=SC2034

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

cache="${XDG_CACHE_HOME:-$HOME/.cache}/coreflake"

# Cargo's arguments for the one large build. The loom models have all their features on by default.
everything=(--locked --workspace --exclude coreflake-loom-tests --all-features)

has() { command -v "$1" >/dev/null; }
as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }
fail() { echo "error: $*" >&2 && exit 1; }

# step COMMAND...: prints the command, runs it, and prints how long it took.
step() {
    local TIMEFORMAT="<== %0R s (CPU: %0U s user, %0S s system)"
    echo "==> $*" >&2
    time "$@"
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
        step apt_install libpq-dev libmariadb-dev-compat pkg-config
}

# conda_install NAME PACKAGE...: installs packages from conda-forge in $cache/NAME.
conda_install() {
    has micromamba || fail "micromamba is needed to install $1"
    micromamba create --yes --quiet --prefix "$cache/$1" --override-channels -c conda-forge "${@:2}"
}

# Switches to the manifest's `rust-version`, with other targets' standard libraries. Any warning
# is then an error.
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
    $complete || step conda_install "rust-$version" --no-deps "${packages[@]}"

    export PATH="$toolchain/bin:$PATH"
    export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-target}/minimum" RUSTFLAGS="-D warnings"
    [[ $(rustc --version) == "rustc $version."* ]] || fail "$(rustc --version) is not $version"
}

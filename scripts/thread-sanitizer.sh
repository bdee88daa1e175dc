#!/usr/bin/env bash
# Runs tests under ThreadSanitizer, on x86-64 Linux.
#
#   scripts/thread-sanitizer.sh [PACKAGE...] [-- TEST_ARGUMENT...]
#
# The default packages are dotwork-jobs and dotwork-ecs. RUNS=20 repeats the tests, since a race
# only shows in a run where the threads meet. DOTWORK_SEEDS sets how many random schedules of jobs
# the world's tests try; the default here is 1, since the sanitizer is slow.
#
# The sanitizer reports correct locking unless the standard library is rebuilt with it, which needs
# that library's source. If the toolchain lacks it (`rustup component add rust-src`), micromamba
# fetches it from conda-forge. Everything is kept under target/thread-sanitizer.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=()
while [[ $# -gt 0 && $1 != -- ]]; do
    packages+=("--package=$1")
    shift
done
[[ $# -eq 0 ]] || shift
[[ ${#packages[@]} -gt 0 ]] || packages=(--package=dotwork-jobs --package=dotwork-ecs)

dir=$PWD/target/thread-sanitizer
sysroot=$(rustc --print sysroot)
if [[ ! -d $sysroot/lib/rustlib/src/rust/library ]]; then
    version=$(rustc --version | cut -d ' ' -f 2)
    toolchain=$dir/rust-$version
    if [[ ! -d $toolchain ]]; then
        if ! command -v micromamba >/dev/null; then
            echo "The source of Rust $version's standard library is missing." >&2
            echo "Run 'rustup component add rust-src', or install micromamba." >&2
            exit 1
        fi
        # Cargo looks for the source inside the toolchain, so it goes into a copy of that.
        rm -rf "$dir/setup"
        micromamba create --yes --quiet --prefix "$dir/setup/source" --channel conda-forge \
            --no-deps "rust-src=$version"
        mkdir "$dir/setup/rust"
        cp -r "$sysroot/bin" "$sysroot/lib" "$dir/setup/rust"
        cp -r "$dir/setup/source/lib/rustlib/src" "$dir/setup/rust/lib/rustlib"
        mv "$dir/setup/rust" "$toolchain"
        rm -rf "$dir/setup"
    fi
    export PATH=$toolchain/bin:$PATH
fi

export DOTWORK_SEEDS=${DOTWORK_SEEDS:-1}
# Some tests pass components of 100 kB by value, and overflow the default stack in an instrumented build.
export RUST_MIN_STACK=$((32 << 20))
export RUSTC_BOOTSTRAP=1
export RUSTFLAGS="-Zsanitizer=thread --cfg dotwork_sanitize"
export TSAN_OPTIONS="halt_on_error=1 suppressions='$PWD/scripts/thread-sanitizer.supp' ${TSAN_OPTIONS:-}"
for ((run = 0; run < ${RUNS:-1}; run++)); do
    cargo test "${packages[@]}" --tests -Zbuild-std --target x86_64-unknown-linux-gnu \
        --target-dir "$dir/build" -- "$@"
done

#!/usr/bin/env bash
# Runs tests under AddressSanitizer and LeakSanitizer, on x86-64 Linux.
#
#   scripts/address-sanitizer.sh [PACKAGE...] [-- TEST_ARGUMENT...]
#
# The default packages are dotwork-storage and dotwork-ecs. DOTWORK_SEEDS=100 gives the store's
# property tests more seeds.
#
# `dotwork_sanitize` makes the store free each column block at once. The sanitizer would not see a
# stale pointer into a block that waits in the pool.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=()
while [[ $# -gt 0 && $1 != -- ]]; do
    packages+=("--package=$1")
    shift
done
[[ $# -eq 0 ]] || shift
[[ ${#packages[@]} -gt 0 ]] || packages=(--package=dotwork-storage --package=dotwork-ecs)

export RUSTC_BOOTSTRAP=1
export RUSTFLAGS="-Zsanitizer=address --cfg dotwork_sanitize"
cargo test "${packages[@]}" --tests --target x86_64-unknown-linux-gnu \
    --target-dir target/address-sanitizer -- "$@"

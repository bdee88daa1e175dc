#!/usr/bin/env bash
# Builds the Bevy plugin with Bevy's renderer, which the default build and CI leave out.
#
#   scripts/bevy.sh play [SCENE] [OPTION...]   plays a sample or a file in a window; see --help
#   scripts/bevy.sh test                       runs all of the plugin's tests, which need no window
#
# PROFILE=dev builds in a fraction of the time, and runs much slower.
set -euo pipefail
manifest=$(dirname "$0")/../crates/dotwork-bevy/Cargo.toml

# Bevy's renderer asks for Rust 1.97, and builds with 1.95.
options=(--manifest-path "$manifest" --locked --ignore-rust-version)

case ${1:-} in
play) exec cargo run "${options[@]}" --profile "${PROFILE:-release}" -p dotwork-bevy-player -- "${@:2}" ;;
test) exec cargo test "${options[@]}" --profile "${PROFILE:-dev}" --workspace "${@:2}" ;;
*) sed -n '2,7s/^# \?//p' "$0" >&2 && exit 2 ;;
esac

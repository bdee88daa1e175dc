#!/usr/bin/env bash
# Uses the committed Dotwork as a stranger would, from a temporary folder.
#
#   scripts/check-from-outside.sh [STEP...]      all steps if none is named
#
#   packages     a new game, and `cargo install`, from the output of `cargo package`
#   git          the same from a git URL
#   build_time   times cold builds of a minimal game, on Dotwork and on bevy_ecs
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export CARGO_TARGET_DIR=$work/target

# new_crate SOURCE NAME DEPENDENCY: copies a program from scripts/outside, and gives it a manifest.
new_crate() {
    cp -r "$repository/scripts/outside/$1" "$2"
    printf '[package]\nname = "%s"\nedition = "2024"\n\n[dependencies]\n%s\n' "$2" "$3" >"$2/Cargo.toml"
}

# check_install ARGUMENT...: installs the command, and runs each of its samples from an empty folder.
check_install() {
    CARGO_PROFILE_DEV_DEBUG=false cargo install --quiet --debug --force --root "$work/installed" "$@"
    mkdir -p "$work/empty" && pushd "$work/empty" >/dev/null
    local samples
    samples=$("$work/installed/bin/dotwork" samples | cut -d ' ' -f 1)
    [[ -n $samples ]]
    for sample in $samples; do
        "$work/installed/bin/dotwork" run "$sample" --frames 3 | grep "after 3 frames"
    done
    popd >/dev/null
}

step_packages() {
    cargo package --quiet --manifest-path "$repository/Cargo.toml" --no-verify --exclude-lockfile \
        --workspace --exclude dotwork-benches --exclude dotwork-platforms
    mkdir -p packaged/crates packaged/.cargo && pushd packaged >/dev/null
    # The unpacked archives stand in for the registry.
    echo "[patch.crates-io]" >.cargo/config.toml
    for archive in "$CARGO_TARGET_DIR"/package/*.crate; do
        local folder
        folder=$(basename "$archive" .crate)
        tar -xzf "$archive" -C crates
        [[ -s crates/$folder/LICENSE ]] || { echo "$folder has no LICENSE; link the one at the root" >&2 && exit 1; }
        echo "${folder%-*} = { path = \"crates/$folder\" }" >>.cargo/config.toml
    done
    new_crate game from-packages 'dotwork = "*"'
    (cd from-packages && CARGO_PROFILE_DEV_DEBUG=false cargo run --quiet)
    check_install --path crates/dotwork-cli-*
    popd >/dev/null
}

step_git() {
    git clone --quiet --bare "$repository" dotwork.git
    new_crate game from-git "dotwork = { git = \"file://$work/dotwork.git\" }"
    (cd from-git && CARGO_PROFILE_DEV_DEBUG=false cargo run --quiet)
    check_install --git "file://$work/dotwork.git" dotwork-cli
}

# Dotwork comes from git, since cargo would build a path incrementally, which takes longer when cold.
step_build_time() {
    git clone --quiet --bare "$repository" timed.git
    local ours="dotwork = { git = \"file://$work/timed.git\"" theirs='bevy_ecs = { version = "0.20"'
    new_crate minimal-dotwork dotwork-least "$ours, default-features = false }"
    new_crate minimal-dotwork dotwork-default "$ours }"
    new_crate minimal-bevy bevy-ecs-least "$theirs, default-features = false, features = [\"std\"] }"
    new_crate minimal-bevy bevy-ecs-default "$theirs }"
    for game in {dotwork,bevy-ecs}-{least,default}; do
        (
            cd $game && cargo fetch --quiet
            TIMEFORMAT="$game: %0R s, %0U s of processor time"
            time cargo run --quiet --target-dir target
        )
    done
}

steps=("$@")
[[ $# -gt 0 ]] || steps=(packages git build_time)
for step in "${steps[@]}"; do
    "step_$step"
    echo "== $step passed"
done

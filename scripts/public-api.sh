#!/bin/sh
# Writes the listing of each library's public API to api/. With --check it changes nothing, and fails
# with the difference if a listing is out of date. Needs python3.
set -eu
cd "$(dirname "$0")/.."

case "${1:-}" in
    "" | --check) ;;
    *) echo "usage: $0 [--check]" >&2; exit 2 ;;
esac

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Rustdoc's JSON is unstable. Only rustdoc is told to allow it: build scripts watch RUSTC_BOOTSTRAP, so
# setting it for cargo would rebuild every dependency. The packages and features are those of .ci/run's
# other steps, so that what they have built is reused.
printf '#!/bin/sh\nRUSTC_BOOTSTRAP=1 exec rustdoc "$@"\n' >"$work/rustdoc"
chmod +x "$work/rustdoc"
RUSTDOC="$work/rustdoc" RUSTDOCFLAGS="-Z unstable-options --output-format json --cap-lints allow" \
    "${CARGO:-cargo}" doc --quiet --no-deps --lib \
    --locked --workspace --exclude dotwork-viewer --all-features

mkdir "$work/api"
for folder in crates/*; do
    name=${folder#crates/}
    # The C library exports no Rust items. Its listing is its header.
    case $name in dotwork-bevy | dotwork-capi | dotwork-platforms | dotwork-samples | dotwork-viewer) continue ;; esac
    library=$(echo "$name" | tr - _)
    python3 scripts/public-api.py "${CARGO_TARGET_DIR:-target}/doc/$library.json" >"$work/api/$name.txt"
done

if [ $# -eq 0 ]; then
    rm -rf api
    mv "$work/api" api
elif ! diff -ruN api "$work/api"; then
    echo "The public API has changed. If that is meant, run scripts/public-api.sh and commit api/." >&2
    exit 1
fi

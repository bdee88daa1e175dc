#!/usr/bin/env bash
# Installs the C library with its header, its CMake package and its pkg-config file. The installed
# tree names no absolute path, so it can be moved.
#
#   install.sh PREFIX         builds the optimized libraries first
#   install.sh PREFIX BUILT   takes those in the folder BUILT, such as target/debug
set -euo pipefail
[[ $# == [12] ]] || { echo "usage: install.sh PREFIX [BUILT]" >&2 && exit 2; }

package=$(dirname "$(realpath "$0")")
root=$package/../../..
prefix=$1
built=${2:-${CARGO_TARGET_DIR:-$root/target}/release}
[[ $# == 2 ]] || "${CARGO:-cargo}" build --release --locked --manifest-path "$package/../Cargo.toml"

libraries=("$built/libdotwork_capi.a" "$built/libdotwork_capi.so")
[[ $OSTYPE == darwin* ]] && libraries[1]=$built/libdotwork_capi.dylib
for library in "${libraries[@]}"; do
    [[ -f $library ]] || { echo "$library is missing; build dotwork-capi first" >&2 && exit 1; }
done

mkdir -p "$prefix/include" "$prefix/lib/pkgconfig" "$prefix/lib/cmake/Dotwork"
cp "$package/../include/dotwork.h" "$prefix/include"
cp "${libraries[@]}" "$prefix/lib"
version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$root/Cargo.toml")
for file in pkgconfig/dotwork.pc cmake/Dotwork/DotworkConfig{,Version}.cmake; do
    sed "s/@VERSION@/$version/" "$package/${file##*/}" >"$prefix/lib/$file"
done

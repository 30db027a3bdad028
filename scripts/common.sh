# shellcheck shell=sh
# What scripts/run and scripts/test share. Its output goes to standard error, and it reads no input.

root=$(cd "$(dirname "$0")/.." && pwd)
build=$root/build/release
guests=${GUESTS:-$root/build/guests}

# usage: prepare TARGETS GUEST...
# Installs packages, builds the targets, and builds each Debian guest that is not there.
prepare() {
    "$root/scripts/set-up" build guest
    (cd "$root" && cmake --preset release --log-level=WARNING > /dev/null)
    # shellcheck disable=SC2086 # Each word is a target.
    cmake --build "$build" --target $1 --parallel "$(nproc)"
    shift
    for wanted; do
        [ -e "$guests/$wanted/arch" ] || "$root/roms-test/debian/make-guest" "$wanted" "$guests/$wanted"
    done
} >&2 < /dev/null

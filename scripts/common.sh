# shellcheck shell=sh
# What scripts/run and scripts/test share. Its output goes to standard error, and it reads no input.

root=$(cd "$(dirname "$0")/.." && pwd)
build=$root/build/release
guests=${GUESTS:-$root/build/guests}

# Installs packages, builds the target, and builds the Debian guest unless it is there.
prepare() {
    "$root/scripts/set-up" build guest
    (cd "$root" && cmake --preset release --log-level=WARNING > /dev/null)
    cmake --build "$build" --target "$1" --parallel "$(nproc)"
    [ -e "$guests/arm64/arch" ] || "$root/roms-test/debian/make-guest" arm64 "$guests/arm64"
} >&2 < /dev/null

#pragma once

#include <optional>

#include "ir/integers.h"

// The linker defines these.
extern "C" const char __ehdr_start[], _end[];  // NOLINT(bugprone-reserved-identifier, *-identifier-naming)

// Code on disk names our own functions and tables by their place in the program, which no run changes.
namespace glassbox::ir::jit {

inline u64 programStart() { return reinterpret_cast<u64>(__ehdr_start); }

template <typename Thing>
std::optional<u64> placeOf(Thing* thing) {
    const u64 place = reinterpret_cast<u64>(thing) - programStart();
    return place < reinterpret_cast<u64>(_end) - programStart() ? std::optional{place} : std::nullopt;
}

}  // namespace glassbox::ir::jit

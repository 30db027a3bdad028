#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <stdexcept>

#include "ir/context.h"
#include "ir/names.h"

namespace glassbox::ir::text {

inline constexpr std::size_t kMaxTextBytes = 8 << 20;

// Both count from 1, and a tab is one column.
struct Position {
    u32 line = 1;
    u32 column = 1;
};

// The message is one line that names the cause.
class Error : public std::runtime_error {
public:
    Error(Position place, const std::string& cause) : std::runtime_error(cause), position(place) {}

    Position position;
};

struct NamedRegion {
    Region region;
    Names names;
};

// What one text holds. Its regions point into it, so it can be moved but not copied.
struct Module {
    std::unique_ptr<StateLayout> layout = std::make_unique<StateLayout>();
    std::deque<std::string> helperNames;
    std::deque<Helper> helpers;  // They have no functions.
    std::vector<NamedRegion> regions;
};

// Reads the grammar of docs/reference/ir.md, and runs the checker on each region. Throws Error.
Module parse(std::string_view text);
// Reads back as the same module. Comments are not kept.
std::string print(const Module& module);
// The declarations that regions of one guest need before them to be read back.
std::string declarationsFor(std::span<const NamedRegion> regions);

// Hex digits, with or without 0x. Empty unless they are that, and fit in 256 bits.
std::optional<Bits> parseHexadecimal(std::string_view digits);

}  // namespace glassbox::ir::text

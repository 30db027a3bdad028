#pragma once

#include <optional>

#include "ir/names.h"

namespace glassbox::ir {

// The words for an ExitKind.
inline constexpr std::array<std::string_view, 3> kExitKindNames{"jump", "return", "leave"};

struct PrintedLine {
    Value op;                        // None for the region's first and last lines, and for a label.
    std::optional<i32> guestOffset;  // For an op, that of the latest mark above or on its line.
    std::string text;
};

// Ops are indented, and no line holds a newline.
std::vector<PrintedLine> printLines(const Region& region, const Names& names = {});
std::string print(const Region& region, const Names& names = {});
// One instruction, without indentation or newline.
std::string print(const Region& region, Value value);
// As 0x and the fewest digits.
std::string hexadecimal(const Bits& bits);

}  // namespace glassbox::ir

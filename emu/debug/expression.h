#pragma once

#include <functional>
#include <string_view>

#include "ir/integers.h"

namespace glassbox::emu {

class Machine;
class Symbols;

// C's integer operators on 64 unsigned bits, over numbers, registers, symbols, FILE:LINE, SEGMENT:OFFSET and
// memory: [ADDRESS] is a word, and u8[ADDRESS] to u64[ADDRESS] have their own sizes.
class Expression {
public:
    static constexpr std::size_t kMaxLength = 1024;

    // Throws InputError, with the column and the cause.
    Expression(std::string_view text, Machine& machine, const Symbols& symbols);
    // Throws InputError for memory that is not mapped, or a division by zero.
    u64 evaluate() const { return root_(); }

private:
    std::function<u64()> root_;
};

}  // namespace glassbox::emu

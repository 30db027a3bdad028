#pragma once

#include <span>
#include <string>

#include "emu/processor/inspector.h"
#include "ir/bits.h"
#include "ir/type.h"

namespace glassbox::emu {

// All the digits of so many bits, without "0x".
std::string hexDigits(const ir::Bits& value, unsigned bits);
// "0x2a", "0xffffffff (-1)", "1.5", "[1.5, 2, nan, 0]".
std::string valueText(ir::Type type, const ir::Bits& value);
// The flags that are set, and the wider fields: "ZF IF IOPL=3".
std::string fieldsText(std::span<const BitField> fields, u64 value);

}  // namespace glassbox::emu

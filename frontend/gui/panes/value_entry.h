#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ir/bits.h"
#include "ir/type.h"

// Values as a user types them. Both functions throw InputError.
namespace glassbox::gui {

using Evaluator = std::function<u64(const std::string& expression)>;

// "0x" and all its bits; or else an expression for an integer, a decimal number for a float, and a list of
// those for a vector.
ir::Bits parseValue(ir::Type type, std::string_view text, const Evaluator& evaluate);
// Pairs of hex digits, or text in double quotes.
std::vector<u8> parseBytes(std::string_view text);

}  // namespace glassbox::gui

#pragma once

#include <functional>

#include "emu/base/state_visitor.h"

// State as a list of named fields. A name is the path through its groups, such as "cpu/pc".
namespace glassbox::emu {

using Visit = std::function<void(StateVisitor&)>;

inline void noFields(StateVisitor&) {}

struct Field {
    std::string_view name;
    std::span<const u8> value;
};

enum class IfAbsent : u8 { Refuse, Keep };

std::vector<u8> encodeFields(const Visit& visit);
// These throw InputError with the cause alone.
std::vector<Field> splitFields(std::span<const u8> encoded);
// A field that `visit` does not ask for is refused, since dropping it would lose something.
void decodeFields(std::span<const u8> encoded, const Visit& visit, IfAbsent ifAbsent = IfAbsent::Refuse);

}  // namespace glassbox::emu

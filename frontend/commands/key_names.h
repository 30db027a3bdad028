#pragma once

#include "emu/io/keys.h"

// Each of these throws InputError if there is no such key.
namespace glassbox::frontend {

const emu::Key& keyNamed(std::string_view name);
// QEMU numbers a key by its scan code in set 1, plus 0x80 if that has a prefix.
const emu::Key& keyNumbered(u64 number);
const emu::Key& keyOfLinux(u64 code);

}  // namespace glassbox::frontend

#pragma once

#include <string_view>

#include "ir/integers.h"

namespace glassbox::frontend {

enum class QemuName : u8 { Flag, Device, Machine, Chardev, Network, Object, Display, Vga, Accelerator };

// For a name that is not known here: throws InputError if QEMU has such a thing, since it is then no
// misspelling. A flag comes without its dashes.
void refuseIfQemus(QemuName kind, std::string_view name);

}  // namespace glassbox::frontend

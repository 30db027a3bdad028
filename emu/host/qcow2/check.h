#pragma once

#include "emu/host/qcow2/format.h"

namespace glassbox::emu::qcow2 {

// Reads all of the active tables. Throws InputError if an entry points outside the file or at what belongs to
// another, so that no write of the guest can land on the image's own structure.
void checkTables(RawDisk& file, const Header& header);

}  // namespace glassbox::emu::qcow2

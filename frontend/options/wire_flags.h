#pragma once

#include "emu/host/network_spec.h"
#include "frontend/base/property_list.h"

namespace glassbox::frontend {

// For -netdev, -nic and -net with a type other than user. Beside its own, it allows `otherKeys`. Throws
// InputError with the cause alone.
emu::WireSpec parseWire(const PropertyList& list, std::string_view otherKeys);

}  // namespace glassbox::frontend

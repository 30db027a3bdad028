#pragma once

#include "devices/acpi/table_set.h"

namespace glassbox::devices::pc {

AcpiTableSet describeInAcpi(u64 ramBytes);

}  // namespace glassbox::devices::pc

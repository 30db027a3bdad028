#pragma once

#include "devices/models/workshop.h"
#include "devices/scsi/unit.h"

namespace glassbox::devices::scsi {

// Makes the unit for the device's drive, as a part with that suffix. The model has a property serial=.
Unit& makeUnit(Workshop& shop, std::string_view suffix, bool isCdrom, bool isRemovable);

}  // namespace glassbox::devices::scsi

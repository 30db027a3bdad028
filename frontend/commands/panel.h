#pragma once

#include "devices/storage/tray.h"
#include "frontend/commands/shell.h"

// The drives whose media can be changed. Failures are InputErrors.
namespace glassbox::frontend {

std::vector<devices::Tray*> traysOf(const emu::Machine& machine);
// With no path the drive becomes empty. Only force overcomes the guest's lock.
void changeMedium(const Request& r, std::string_view drive, emu::DiskSpec medium, bool isForced);

}  // namespace glassbox::frontend

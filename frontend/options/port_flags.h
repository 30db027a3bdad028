#pragma once

#include "frontend/options/run_flags.h"

namespace glassbox::frontend {

// Each throws InputError with the cause alone.
void addSerialPort(RunRequest& request, const Chardev& chardev);
// For -device virtconsole and virtserialport.
void addVirtioPort(RunOptions& options, const devices::DeviceConfig& port, const Chardev& chardev);

}  // namespace glassbox::frontend

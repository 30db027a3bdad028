#pragma once

#include <fmt/core.h>

#include "devices/models/device_config.h"
#include "emu/base/input_error.h"

namespace glassbox::devices {

// Reads a property of the type Text as a switch that is on unless it is given as off. Throws InputError with
// the cause alone.
inline bool isUsuallyOn(const DeviceConfig& config, std::string_view name) {
    const auto& value = config.get<std::string>(name);
    if (value == "off" || value == "false" || value == "no") {
        return false;
    }
    if (value.empty() || value == "on" || value == "true" || value == "yes" || value == "auto") {
        return true;
    }
    throw emu::InputError(fmt::format("expected {0}=on or {0}=off", name));
}

}  // namespace glassbox::devices

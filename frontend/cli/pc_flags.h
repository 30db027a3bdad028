#pragma once

#include "devices/boards/board.h"
#include "frontend/cli/flags.h"

namespace glassbox::cli {

// Throws InputError with the cause alone.
void setBootOrder(devices::BoardConfig& config, std::string_view properties);

}  // namespace glassbox::cli

#pragma once

#include "devices/boards/board.h"

namespace glassbox::devices {

// The features that -cpu asks for, by name or through its model, and that the CPU will not have.
std::vector<std::string> droppedCpuFeatures(const Board& board, const BoardConfig& config);

}  // namespace glassbox::devices

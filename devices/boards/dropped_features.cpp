#include "devices/boards/dropped_features.h"

#include "cpu/x86/model.h"

namespace glassbox::devices {

std::vector<std::string> droppedCpuFeatures(const Board& board, const BoardConfig& config) {
    return board.family == "pc" ? x86::droppedFeatures(config.cpu) : std::vector<std::string>{};
}

}  // namespace glassbox::devices

#pragma once

#include "devices/boards/board.h"
#include "frontend/cli/flags.h"

namespace glassbox::cli {

// Gathers -drive and its short forms. A drive with no index takes the first one that is left at the end.
class DriveList {
public:
    void add(std::string_view properties);
    void add(std::optional<u64> index, const devices::DriveConfig& drive);
    std::vector<devices::DriveConfig> finish(bool areSnapshots) const;

private:
    std::array<std::optional<devices::DriveConfig>, 4> placed_;
    std::vector<devices::DriveConfig> unplaced_;
};

// Throws InputError with the cause alone.
void setBootOrder(devices::BoardConfig& config, std::string_view properties);

}  // namespace glassbox::cli

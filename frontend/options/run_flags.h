#pragma once

#include <algorithm>

#include "frontend/options/network_flags.h"

namespace glassbox::frontend {

// The flags as given, before defaults that depend on other flags are filled in.
struct RunRequest : RunOptions {
    enum class Query : u8 { None, Help, Version, Boards, Cpus, Devices, Chardevs };
    Query query = Query::None;
    bool hasSerial = false;
    unsigned serialCount = 0;
    bool hasNoGraphic = false;
    bool hasNoDisplay = false;
    bool hasDefaults = true;
    bool hasGicVersion = false;
    bool wantsIts = true;
    bool wantsUsb = false;
    bool wantsChaos = false;
    bool wantsDiskCache = true;
    bool wantsWarnings = true;
    std::optional<bool> wantsThreads;
    std::optional<bool> hasVga;
    DriveList drives;
    DeviceList devices;
    NetworkList networkList;
    std::vector<std::string> allowedBackings;
    std::string queriedDevice;
    // What was given that only one machine takes: its name, and how a message calls the thing.
    std::vector<std::pair<std::string_view, std::string>> demands;
};

// The flags of `run` and `debug`, which fill in the request. Its face must have been set.
std::vector<Flag> runFlags(RunRequest& request);

// Null if none matches.
const devices::Board* findBoard(auto matches) {
    const auto found = std::ranges::find_if(devices::boards(), matches);
    return found == devices::boards().end() ? nullptr : &*found;
}
// `text` is a value of -cpu.
bool hasCpu(const devices::Board& board, std::string_view text);

}  // namespace glassbox::frontend

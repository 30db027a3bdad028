#pragma once

#include <map>
#include <stdexcept>

#include "emu/host/fat/volume.h"

namespace glassbox::emu::fat {

inline constexpr u64 kMostItems = 100'000, kLongestPath = 1024;

// A file or a directory on a volume.
struct Item {
    std::string path;  // From the root, with slashes.
    bool isDirectory = false;
    u32 size = 0;
    std::vector<u32> clusters;
    u32 writeTime = 0;
    bool isArchive = false;
};

struct Survey {
    // By their folded paths, so a directory comes before all that it holds.
    std::map<std::string, Item> items;
    // If it is not empty, it says what shows that the guest is in the middle of a change. The items are still
    // whole, but others may be missing or cut short.
    std::string looseEnd;
};

// Nothing on the volume can be trusted, for this reason.
struct Damage : std::runtime_error {
    using runtime_error::runtime_error;
};

// Reads and checks all that the guest has made of a volume. Throws Damage or std::system_error.
Survey surveyVolume(const Volume& volume);

}  // namespace glassbox::emu::fat

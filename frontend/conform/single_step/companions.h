#pragma once

#include <filesystem>
#include <set>

#include "frontend/conform/single_step/record.h"

namespace glassbox::conform::single_step {

// Masks of the defined flags, by names such as "D4" and "F7.6".
using FlagMasks = std::map<std::string, u16>;

// What the files beside a test file, or one folder up, say of its tests.
struct Companions {
    explicit Companions(const std::filesystem::path& testFile);

    std::set<std::string> revoked;
    FlagMasks flagMasks;
};

FlagMasks readMetadata(Input& input);

}  // namespace glassbox::conform::single_step

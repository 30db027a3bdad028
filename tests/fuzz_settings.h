#pragma once

#include <cstdlib>
#include <string>

#include "ir/integers.h"

namespace glassbox::test {

// For seeded tests: the environment can pick another seed, and multiply the number of cases.
struct FuzzSettings {
    u64 seed = setting("GLASSBOX_FUZZ_SEED");
    u64 scale = setting("GLASSBOX_FUZZ_SCALE");

private:
    static u64 setting(const char* name) {
        const char* text = std::getenv(name);
        return text == nullptr ? 1 : std::stoull(text, nullptr, 0);
    }
};

}  // namespace glassbox::test

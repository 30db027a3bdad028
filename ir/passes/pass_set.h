#pragma once

#include <array>
#include <string_view>

namespace glassbox::ir {

struct PassSet {
    bool forwardState = true;
    bool foldConstants = true;
    bool removeDeadCode = true;

    static constexpr PassSet none() { return {false, false, false}; }
};

struct NamedPass {
    std::string_view name;
    bool PassSet::*enabled;
};
// In the order in which the Optimiser runs them.
inline constexpr std::array<NamedPass, 3> kPasses{{
    {"forward", &PassSet::forwardState},
    {"fold", &PassSet::foldConstants},
    {"dce", &PassSet::removeDeadCode},
}};

}  // namespace glassbox::ir

#pragma once

namespace glassbox::ir {

struct PassSet {
    bool forwardState = true;
    bool foldConstants = true;
    bool removeDeadCode = true;

    static constexpr PassSet none() { return {false, false, false}; }
};

}  // namespace glassbox::ir

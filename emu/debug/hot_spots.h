#pragma once

#include <map>
#include <vector>

#include "ir/integers.h"

namespace glassbox::emu {

class Machine;

// Where the guest spends its steps, by a sample of its pc after each part of a run.
class HotSpots {
public:
    struct Spot {
        u64 address = 0;  // The entry of a compiled region, or else the pc itself.
        u64 steps = 0;
        bool isCompiled = false;
    };

    // Charges all the steps to where the machine is now.
    void sample(Machine& machine, u64 steps);
    std::vector<Spot> hottest(std::size_t count) const;

private:
    std::map<u64, Spot> spots_;
};

}  // namespace glassbox::emu

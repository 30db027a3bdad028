#pragma once

#include <array>

#include "ir/integers.h"

namespace glassbox::emu {

// The latest jumps that were taken. Generated code notes none, so each stretch of it is one record.
class BranchHistory {
public:
    static constexpr unsigned kCapacity = 64;

    struct Branch {
        u64 from = 0;
        u64 to = 0;
        u64 compiledSteps = 0;  // Nonzero for a stretch of generated code.
        u64 repeats = 0;
    };

    void note(u64 from, u64 to, u64 compiledSteps = 0) {
        Branch& latest = branches_[(count_ - 1) % kCapacity];
        if (latest.from == from && latest.to == to && latest.compiledSteps == compiledSteps) {
            ++latest.repeats;
        } else if (compiledSteps != 0 && latest.compiledSteps != 0 && latest.to == from &&
                   latest.repeats == 0) {
            latest = {latest.from, to, latest.compiledSteps + compiledSteps};
        } else {
            branches_[count_++ % kCapacity] = {from, to, compiledSteps};
        }
    }
    unsigned size() const { return count_ < kCapacity ? count_ : kCapacity; }
    // Age 0 is the latest.
    const Branch& at(unsigned age) const { return branches_[(count_ - 1 - age) % kCapacity]; }

private:
    std::array<Branch, kCapacity> branches_;
    u64 count_ = 0;
};

}  // namespace glassbox::emu

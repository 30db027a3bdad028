#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <span>

#include "ir/page.h"

namespace glassbox::emu {

// Gives equal names to the upper halves of root tables that have equal contents.
//
// Where one root register serves the whole address space, each process has a root table of its own, into
// which the kernel copies its own descriptors. Keyed by that root, the kernel's translations would have to be
// found anew for every process. Keyed by this name, they are found once.
class CommonHalves {
public:
    static constexpr unsigned kBegin = ir::kPageSize / 2;
    using Half = std::span<const u64, (ir::kPageSize - kBegin) / sizeof(u64)>;

    // It is odd, so that it is no root's address.
    u64 nameOf(Half half) {
        const auto known = std::ranges::find_if(
            known_, [&](const Known& each) { return std::ranges::equal(each.half, half); });
        if (known != known_.end()) {
            return known->name;
        }
        if (known_.size() == kMostKnown) {
            known_.pop_back();
        }
        latestName_ += 2;
        std::ranges::copy(half, known_.emplace_front(Known{latestName_}).half.begin());
        return latestName_;
    }

private:
    static constexpr std::size_t kMostKnown = 8;

    struct Known {
        u64 name;
        std::array<u64, Half::extent> half;
    };

    std::deque<Known> known_;
    u64 latestName_ = 1;
};

}  // namespace glassbox::emu

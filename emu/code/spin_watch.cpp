#include "emu/code/spin_watch.h"

#include <cstring>

namespace glassbox::emu {

namespace {
// Over so many steps, registers that have not changed are proof enough, wherever in its loop the CPU is.
constexpr i64 kSureGap = 24;
}  // namespace

bool SpinWatch::compare() {
    const u8* const state = cpu_.context().state.data();
    const u64 now = cpu_.steps();
    const bool spins = (cpu_.pc() == pc_ || now - lastLook_ >= kSureGap) &&
                       std::memcmp(registers_.data(), state, sizeof registers_) == 0;
    std::memcpy(registers_.data(), state, sizeof registers_);
    pc_ = cpu_.pc();
    lastLook_ = now;

    u64 gap = 0;
    if (spins) {
        if (!wasSpinning_) {
            work_ = std::min<u64>(now - waitEnded_, kLongestGap);
            waitBegan_ = now;
        }
        waitEnded_ = now;
        gap = std::max(work_ * 3 / 4, (now - waitBegan_) / 3);
    } else {
        // The loop may have begun at any time in a long gap, so a short one follows.
        gap = gap_ > kSureGap ? kSureGap : (now - waitEnded_) / 2;
    }
    gap_ = static_cast<i64>(std::clamp<u64>(gap, kShortestGap, kLongestGap));
    wasSpinning_ = spins;
    return spins;
}

}  // namespace glassbox::emu

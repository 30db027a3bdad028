#include "emu/debug/hot_spots.h"

#include <algorithm>

#include "emu/debug/code_view.h"
#include "emu/machine/machine.h"

namespace glassbox::emu {

void HotSpots::sample(Machine& machine, u64 steps) {
    // That a run pauses where the guest idles says nothing of where its steps went.
    if (steps == 0 || machine.cpu().isIdle()) {
        return;
    }
    const u64 pc = machine.cpu().pc();
    const std::optional<u64> entry = compiledRegionAround(machine, pc);
    Spot& spot = spots_[entry.value_or(pc)];
    spot = {entry.value_or(pc), spot.steps + steps, entry.has_value()};
}

std::vector<HotSpots::Spot> HotSpots::hottest(std::size_t count) const {
    std::vector<Spot> spots;
    spots.reserve(spots_.size());
    for (const auto& [address, spot] : spots_) {
        spots.push_back(spot);
    }
    std::ranges::stable_sort(spots, std::greater{}, &Spot::steps);
    spots.resize(std::min(count, spots.size()));
    return spots;
}

}  // namespace glassbox::emu

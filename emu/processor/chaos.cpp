#include "emu/processor/chaos.h"

#include <bit>

#include "ir/hash.h"

namespace glassbox::emu {

namespace {

// A spell lasts for about a sixteenth of the time so far, within these bounds. The longest is too short for a
// kernel to take a CPU that is left out for stuck.
constexpr unsigned kShortestSpellLog2 = 10, kLongestSpellLog2 = 22, kSpellsSoFarLog2 = 4;
constexpr unsigned kFinestScaleLog2 = 2, kCoarsestScaleLog2 = 18;
constexpr u64 kSpellsForEachStarving = 3;

enum Purpose : u8 { Scale, Starves, Victim, Length, Choice };

}  // namespace

u64 Chaos::draw(u64 occasion, u64 purpose, u64 bound) const {
    return scrambled(mixedWith(scrambled(mixedWith(seed_, purpose)), occasion)) % bound;
}

Chaos::Turn Chaos::chooseTurn(Nanoseconds now, std::span<const u32> awake) const {
    const u64 time = now.count();
    const unsigned spellLog2 =
        std::clamp<unsigned>(std::bit_width(time >> kSpellsSoFarLog2), kShortestSpellLog2, kLongestSpellLog2);
    const u64 spell = time & ~lowMask(spellLog2);
    const unsigned coarsest = std::min(kCoarsestScaleLog2, spellLog2);
    const unsigned scaleLog2 = kFinestScaleLog2 + draw(spell, Scale, coarsest - kFinestScaleLog2 + 1);

    u64 choice = draw(time, Choice, awake.size());
    if (draw(spell, Starves, kSpellsForEachStarving) == 0) {
        choice =
            (draw(spell, Victim, awake.size()) + 1 + draw(time, Choice, awake.size() - 1)) % awake.size();
    }
    return {awake[choice], Nanoseconds{1 + draw(time, Length, u64{1} << scaleLog2)}};
}

}  // namespace glassbox::emu

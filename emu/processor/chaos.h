#pragma once

#include <span>

#include "emu/base/clock.h"

namespace glassbox::emu {

// Chooses turns that bring a guest's races out, as a function of a seed and the time alone.
//
// Races are of two kinds. Some need a switch within a window of a few instructions, and short turns find
// those. Others need one CPU to stand still while another does a great deal, which no fair order allows. So
// time is cut into spells. Each has a scale of its own for its turns, from a few steps up, and in some of
// them one CPU is left out. The first spells are short, so that a small test program meets many.
class Chaos {
public:
    struct Turn {
        u32 cpu;
        Nanoseconds length;
    };

    explicit Chaos(u64 seed) : seed_(seed) {}

    // At least two CPUs are awake.
    Turn chooseTurn(Nanoseconds now, std::span<const u32> awake) const;

private:
    // A number below `bound`, which is the same for the same occasion and purpose.
    u64 draw(u64 occasion, u64 purpose, u64 bound) const;

    u64 seed_;
};

}  // namespace glassbox::emu

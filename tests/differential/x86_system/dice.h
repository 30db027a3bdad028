#pragma once

#include <initializer_list>
#include <utility>

#include "ir/integers.h"

namespace glassbox::x86::system_fuzz {

// SplitMix64, which is cheap to seed for each case.
class Dice {
public:
    static constexpr u64 kNever = ~u64{0};

    explicit Dice(u64 seed) : state_(seed) {}

    u64 next() {
        u64 mixed = state_ += 0x9e37'79b9'7f4a'7c15;
        mixed = (mixed ^ mixed >> 30) * 0xbf58'476d'1ce4'e5b9;
        mixed = (mixed ^ mixed >> 27) * 0x94d0'49bb'1331'11eb;
        return mixed ^ mixed >> 31;
    }
    u64 below(u64 bound) { return next() % bound; }
    bool oneIn(u64 odds) { return below(odds) == 0; }
    u64 pick(std::initializer_list<u64> values) { return values.begin()[below(values.size())]; }
    u64 maybe(u64 bits, u64 odds = 2) { return oneIn(odds) ? bits : 0; }
    u64 someOf(u64 bits) { return next() & bits; }
    u64 anyBit(unsigned count) { return u64{1} << below(count); }

    // Whether to spoil the part of a case that is being made.
    bool twists() { return oneIn(twistOdds_); }
    // Returns the odds that held before.
    u64 setTwistOdds(u64 odds) { return std::exchange(twistOdds_, odds); }

private:
    u64 state_;
    u64 twistOdds_ = kNever;
};

}  // namespace glassbox::x86::system_fuzz

#pragma once

#include <chrono>
#include <span>

#include "ir/integers.h"

namespace glassbox::emu {

struct Sample {
    i16 left = 0, right = 0;

    bool operator==(const Sample&) const = default;
};

// What a device has just played. It begins no more than kLongestSound before the present.
struct Sound {
    std::chrono::nanoseconds start;  // In virtual time.
    u32 rate;                        // Samples in a second.
    std::span<const Sample> samples;
};
inline constexpr std::chrono::milliseconds kLongestSound{10};

// Where one voice of a sound card goes.
class SoundSink {
public:
    virtual ~SoundSink() = default;
    virtual void play(const Sound& sound) = 0;
};

}  // namespace glassbox::emu

#pragma once

#include "emu/io/sound.h"
#include "tests/devices/pc_bench.h"

namespace glassbox::test {

using Samples = std::vector<emu::Sample>;

struct SoundBench : BusBench, emu::SoundSink {
    Samples heard;
    u32 rate = 0;

    void play(const emu::Sound& sound) override {
        heard.insert(heard.end(), sound.samples.begin(), sound.samples.end());
        rate = sound.rate;
    }
    // Puts that many stereo samples of 16 bits at the address, and returns them.
    Samples ramp(u64 address, unsigned count) {
        Samples samples;
        for (unsigned index = 0; index < count; ++index) {
            samples.push_back({static_cast<i16>(10 * index), static_cast<i16>(-1000 - index)});
            bus.copyToGuest(address + u64{4} * index,
                            Bytes{}.le(2, samples.back().left).le(2, samples.back().right));
        }
        return samples;
    }
};

}  // namespace glassbox::test

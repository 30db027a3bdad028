#include "emu/host/sound/mixer.h"

#include <catch2/catch.hpp>

namespace glassbox::emu {

namespace {

using namespace std::chrono_literals;
using Levels = std::vector<i16>;

// At 1000 Hz, so a sample takes a millisecond.
struct MixerBench : SoundOutput {
    Mixer mixer{*this, 1000, 20ms};
    SoundSink &one = mixer.addVoice(), &other = mixer.addVoice();
    Levels written;

    void write(std::span<const Sample> samples) override {
        std::ranges::transform(samples, std::back_inserter(written), &Sample::left);
    }
    static void play(SoundSink& voice, std::chrono::nanoseconds start, const Levels& levels,
                     u32 rate = 1000) {
        std::vector<Sample> samples;
        std::ranges::transform(levels, std::back_inserter(samples), [](i16 level) {
            return Sample{level, 0};
        });
        voice.play({start, rate, samples});
    }
    Levels heard() {
        mixer.drain();
        return written;
    }
};

}  // namespace

TEST_CASE_METHOD(MixerBench, "voices are added at their times, and clipped") {
    play(one, 5s, {1, 2, 3, 30'000});
    play(other, 5002ms, {10, 30'000, 7});
    CHECK(heard() == Levels{1, 2, 13, 32'767, 7});
}

TEST_CASE_METHOD(MixerBench, "a slower voice is drawn as straight lines") {
    play(one, 1s, {100, 200}, 500);
    play(one, 1004ms, {0}, 500);
    CHECK(heard() == Levels{50, 100, 150, 200, 100, 0});
}

TEST_CASE_METHOD(MixerBench, "a short rest is kept and a long one is cut, whenever the host attends") {
    const bool attends = GENERATE(false, true);
    for (const auto start : {1000ms, 1018ms, 9000ms}) {
        if (attends) {
            mixer.advanceTo(start);
        }
        play(one, start, {1});
    }
    Levels expected(1 + 17 + 1 + 20 + 1);
    expected[0] = expected[18] = expected.back() = 1;
    CHECK(heard() == expected);
}

TEST_CASE_METHOD(MixerBench, "sound from a new future follows that of the abandoned one") {
    play(one, 9s, {1, 2});
    play(one, 3s, {3, 4});
    CHECK(heard() == Levels{1, 2, 3, 4});
}

}  // namespace glassbox::emu

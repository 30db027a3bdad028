#pragma once

#include <deque>
#include <list>
#include <vector>

#include "emu/host/sound/sound_output.h"

namespace glassbox::emu {

// Brings voices to one rate and adds them up, each at its place in virtual time. What comes out follows from
// the sounds alone, and not from when the host attends to it.
class Mixer {
public:
    // Silence between sounds is cut to `longestRest`, and there is none before the first or after the last.
    Mixer(SoundOutput& output, u32 rate, std::chrono::nanoseconds longestRest);
    Mixer(const Mixer&) = delete;
    Mixer& operator=(const Mixer&) = delete;

    SoundSink& addVoice() { return voices_.emplace_back(*this); }
    // Passes on what no voice can add to any more.
    void advanceTo(std::chrono::nanoseconds now);
    void drain() { passOn(end()); }
    bool isEmpty() const { return sums_.empty(); }

private:
    struct Voice final : SoundSink {
        explicit Voice(Mixer& owner) : mixer(owner) {}
        void play(const Sound& sound) override { mixer.add(*this, sound); }

        Mixer& mixer;
        i64 next = INT64_MIN / 2;  // Where its last sound ended.
        u32 phase = 0;
        Sample last;
    };
    struct Sum {
        i32 left = 0, right = 0;
    };

    // Places count the output's samples since power-on.
    i64 placeOf(std::chrono::nanoseconds time) const;
    i64 end() const { return first_ + static_cast<i64>(sums_.size()); }
    void add(Voice& voice, const Sound& sound);
    void makeRoomAt(i64 place);
    void passOn(i64 limit);

    SoundOutput& output_;
    const u32 rate_;
    const i64 longestRest_;
    std::list<Voice> voices_;
    std::deque<Sum> sums_;
    i64 first_ = 0;  // The place of the first of them.
    bool hasBegun_ = false;
};

}  // namespace glassbox::emu

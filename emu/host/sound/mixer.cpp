#include "emu/host/sound/mixer.h"

#include <algorithm>

namespace glassbox::emu {

namespace {

using namespace std::chrono_literals;

// A sound that starts this near to the end of its voice's last one goes on from there, so that rounding and
// a driver's short delays leave no clicks.
constexpr auto kSlack = 2ms;
constexpr auto kDelay = kLongestSound + 2 * kSlack, kLeastPart = 10ms;

i16 clipped(i32 level) { return std::clamp<i32>(level, INT16_MIN, INT16_MAX); }

}  // namespace

Mixer::Mixer(SoundOutput& output, u32 rate, std::chrono::nanoseconds longestRest)
    : output_(output), rate_(rate), longestRest_(placeOf(longestRest)) {}

i64 Mixer::placeOf(std::chrono::nanoseconds time) const {
    return static_cast<i64>(u128(time.count()) * rate_ / std::nano::den);
}

// After a rest, or once an edit in the past has set time back, the output goes on from that place.
void Mixer::makeRoomAt(i64 place) {
    if (hasBegun_ && place >= first_ && place <= end()) {
        return;
    }
    const i64 rest = hasBegun_ ? place - end() : 0;
    if (rest > 0 && rest <= std::max(longestRest_, placeOf(kDelay))) {
        return;
    }
    sums_.resize(sums_.size() + std::clamp<i64>(rest, 0, longestRest_));
    drain();
    first_ = place;
    hasBegun_ = true;
}

// Between two of its samples, a voice's level is taken to move in a straight line.
void Mixer::add(Voice& voice, const Sound& sound) {
    const i64 place = placeOf(sound.start);
    if (std::abs(place - voice.next) > placeOf(kSlack)) {
        voice.next = place;
        voice.phase = 0;
        voice.last = {};
    }
    makeRoomAt(voice.next);
    for (const Sample& sample : sound.samples) {
        for (voice.phase += rate_; voice.phase >= sound.rate; ++voice.next) {
            voice.phase -= sound.rate;
            const auto between = [&](i16 last, i16 next) {
                return static_cast<i32>(next + i64{last - next} * std::min(voice.phase, rate_) / rate_);
            };
            sums_.resize(std::max(end(), voice.next + 1) - first_);
            Sum& sum = sums_[voice.next - first_];
            sum.left += between(voice.last.left, sample.left);
            sum.right += between(voice.last.right, sample.right);
        }
        voice.last = sample;
    }
    advanceTo(sound.start);
}

void Mixer::advanceTo(std::chrono::nanoseconds now) {
    const i64 limit = placeOf(now) - placeOf(kDelay);
    if (limit >= std::min(first_ + placeOf(kLeastPart), end())) {
        passOn(limit);
    }
}

void Mixer::passOn(i64 limit) {
    std::vector<Sample> samples;
    for (; !sums_.empty() && first_ < limit; ++first_) {
        samples.push_back({clipped(sums_.front().left), clipped(sums_.front().right)});
        sums_.pop_front();
    }
    if (!samples.empty()) {
        output_.write(samples);
    }
}

}  // namespace glassbox::emu

#include "devices/sound/voice.h"

#include <fmt/core.h>

#include <cmath>

#include "devices/bytes.h"

namespace glassbox::devices {

namespace {
// So a position that the guest finds in memory, or in a DMA controller, moves in steps of 2 ms at most.
constexpr u32 kPartsInASecond = 500;
}  // namespace

std::vector<u8> PcmFormat::silence(u64 frames) const {
    std::vector<u8> data(frames * frameBytes());
    for (u64 top = bytes - 1; !isSigned && top < data.size(); top += bytes) {
        data[top] = 0x80;
    }
    return data;
}

void PcmFormat::decode(std::span<const u8> data, std::span<emu::Sample> samples) const {
    const auto levelAt = [&](u64 offset) {
        const u16 top = littleEndian(data, offset, bytes) << 16 >> 8 * bytes;
        return static_cast<i16>(isSigned ? top : top ^ 0x8000);
    };
    for (u64 index = 0; index < samples.size(); ++index) {
        const u64 frame = index * frameBytes();
        samples[index] = {levelAt(frame), levelAt(channels > 1 ? frame + bytes : frame)};
    }
}

double Gain::ofDecibels(double decibels) { return std::pow(10, std::min(decibels, 0.0) / 20); }

void Gain::apply(std::span<emu::Sample> samples) const {
    for (emu::Sample& sample : samples) {
        sample = {static_cast<i16>(sample.left * left), static_cast<i16>(sample.right * right)};
    }
}

Voice::Voice(emu::Clock& clock, Source& source, emu::SoundSink* sink)
    : clock_(clock), source_(source), sink_(sink), timer_(clock, [this] { catchUp(); }) {}

void Voice::run(u32 rate) {
    rate = std::clamp(rate, kLowestRate, kHighestRate);
    if (rate != rate_) {
        rate_ = rate;
        position_ = TickRate{rate_}.ticksAt(clock_.now());
    }
    setTimer();
}

void Voice::stop() {
    rate_ = position_ = 0;
    timer_.cancel();
}

u64 Voice::nextCount() const {
    return std::clamp<u64>(source_.samplesUntilEvent(), 1, rate_ / kPartsInASecond);
}

void Voice::setTimer() { timer_.fireAt(TickRate{rate_}.timeOf(position_ + nextCount())); }

void Voice::catchUp() {
    std::vector<emu::Sample> samples;
    while (isRunning()) {
        const TickRate ticks{rate_};
        const u64 now = ticks.ticksAt(clock_.now());
        if (now - position_ > rate_) {  // Time has leapt by more than a second.
            position_ = now - std::min<u64>(now, 1);
        }
        if (position_ == now) {
            return setTimer();
        }
        samples.assign(std::min(now - position_, nextCount()), {});
        const emu::Sound sound{ticks.timeOf(position_), rate_, samples};
        position_ += samples.size();
        source_.produce(samples);
        if (sink_ != nullptr) {
            sink_->play(sound);
        }
    }
}

std::string Voice::text() const { return isRunning() ? fmt::format("{} Hz", rate_) : "stopped"; }

void Voice::visitState(emu::StateVisitor& v) {
    v("rate", rate_)("position", position_)("timer", timer_);
    v.require(rate_ == 0 || (rate_ >= kLowestRate && rate_ <= kHighestRate));
}

}  // namespace glassbox::devices

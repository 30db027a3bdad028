#include "devices/sound/pc_speaker.h"

namespace glassbox::devices {

namespace {

constexpr u32 kRate = 44'100;
constexpr u32 kHighLevel = 0x4000;
constexpr unsigned kFractionBits = 8;  // It sets the lowest tone that is heard in full, at 27 Hz.

u64 firstTickOf(u64 sample) { return u128{sample} * Pit::kInputClock.hertz / kRate; }

}  // namespace

PcSpeaker::PcSpeaker(emu::Clock& clock, Pit& pit, emu::SoundSink* sink)
    : clock_(clock), pit_(pit), voice_(clock, *this, sink) {
    pit.aroundSpeakerChange([this] { follow(); });
}

void PcSpeaker::follow() {
    voice_.catchUp();
    if (!voice_.isRunning() && pit_.isSpeakerEnabled()) {
        voice_.run(kRate);
        highTicks_ = 0;
        measuredUntil_ = firstTickOf(voice_.position());
    }
    if (voice_.isRunning()) {
        measureUntil(Pit::kInputClock.ticksAt(clock_.now()));
    }
}

// It never has more than one sample to measure.
void PcSpeaker::measureUntil(u64 tick) {
    measuredUntil_ = std::clamp(measuredUntil_, tick - std::min(tick, firstTickOf(1) + 1), tick);
    while (measuredUntil_ < tick) {
        const u64 end = std::clamp(pit_.nextSpeakerEdge(measuredUntil_), measuredUntil_ + 1, tick);
        highTicks_ += pit_.speakerLevel(measuredUntil_) ? end - measuredUntil_ : 0;
        measuredUntil_ = end;
    }
}

void PcSpeaker::produce(std::span<emu::Sample> samples) {
    u64 number = voice_.position() - samples.size();
    for (emu::Sample& sample : samples) {
        const u64 first = firstTickOf(number), end = firstTickOf(++number);
        measureUntil(end);
        const u32 level = std::min<u64>(u64{highTicks_} * kHighLevel / (end - first), kHighLevel);
        highTicks_ = 0;
        sample.left = sample.right = level - (rest_ >> kFractionBits);
        rest_ += sample.left;
    }
    if (samples.back().left == 0 && pit_.nextSpeakerEdge(measuredUntil_) == PitCounter::kNever) {
        voice_.stop();
    }
}

std::vector<emu::Table> PcSpeaker::decoded() const {
    return {{"Speaker",
             {"line", "sound"},
             {{pit_.isSpeakerEnabled() ? "follows counter 2" : "low",
               voice_.isRunning() ? "playing" : "silent"}}}};
}

void PcSpeaker::reset() {
    voice_.stop();
    measuredUntil_ = highTicks_ = rest_ = 0;
}

void PcSpeaker::visitState(emu::StateVisitor& v) {
    v("voice", voice_)("measuredUntil", measuredUntil_)("highTicks", highTicks_)("rest", rest_);
    v.require(!voice_.isRunning() || voice_.rate() == kRate);
}

}  // namespace glassbox::devices

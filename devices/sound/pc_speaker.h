#pragma once

#include "devices/sound/voice.h"
#include "devices/timers/pit.h"

namespace glassbox::devices {

// The loudspeaker that counter 2 of the timer and port 61h drive. Each sample is the share of its time for
// which the line was high, so that pulses of any width are heard as on a PC. It has no registers of its own.
class PcSpeaker final : public emu::Device, private Voice::Source {
public:
    PcSpeaker(emu::Clock& clock, Pit& pit, emu::SoundSink* sink);

    std::vector<emu::Table> decoded() const override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    u64 samplesUntilEvent() const override { return UINT64_MAX; }
    void produce(std::span<emu::Sample> samples) override;
    void follow();
    void measureUntil(u64 tick);

    emu::Clock& clock_;
    const Pit& pit_;
    Voice voice_;
    u64 measuredUntil_ = 0;  // In the timer's ticks.
    u32 highTicks_ = 0;      // Of the sample that has begun.
    u32 rest_ = 0;  // The cone follows only changes, so the mean level is taken off. It has a fraction.
};

}  // namespace glassbox::devices

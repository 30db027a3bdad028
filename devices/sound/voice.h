#pragma once

#include "devices/timers/tick_rate.h"
#include "emu/io/sound.h"

namespace glassbox::devices {

// How samples lie in memory. They are little-endian, and their channels are interleaved.
struct PcmFormat {
    unsigned bytes, channels;
    bool isSigned;

    unsigned frameBytes() const { return bytes * channels; }
    std::vector<u8> silence(u64 frames) const;
    // It takes the top 16 bits of the first two channels.
    void decode(std::span<const u8> data, std::span<emu::Sample> samples) const;
};

// How loud each channel comes out.
struct Gain {
    double left = 1, right = 1;

    static double ofDecibels(double decibels);
    void apply(std::span<emu::Sample> samples) const;
};

// The sample clock of one stream. As virtual time passes it takes samples from its source, and passes them
// on.
class Voice {
public:
    class Source {
    public:
        virtual ~Source() = default;
        // How many samples may pass before something happens that the guest must learn of on time.
        virtual u64 samplesUntilEvent() const = 0;
        // For no more than that many, which start as silence. It may stop the voice.
        virtual void produce(std::span<emu::Sample> samples) = 0;
    };
    static constexpr u32 kLowestRate = 1000, kHighestRate = 384'000;

    // With no sink, the samples go nowhere.
    Voice(emu::Clock& clock, Source& source, emu::SoundSink* sink);

    bool isRunning() const { return rate_ != 0; }
    u32 rate() const { return rate_; }
    // The number of its next sample, on a clock that has run at this rate since power-on.
    u64 position() const { return position_; }

    // It may be running already. A source calls it again when its next event has moved.
    void run(u32 rate);
    void stop();
    // Plays all that is due. A device calls it before the guest changes how it plays.
    void catchUp();
    // "48000 Hz", or "stopped".
    std::string text() const;

    void visitState(emu::StateVisitor& v);

private:
    u64 nextCount() const;
    void setTimer();

    emu::Clock& clock_;
    Source& source_;
    emu::SoundSink* sink_;
    emu::Timer timer_;
    u32 rate_ = 0;
    u64 position_ = 0;
};

}  // namespace glassbox::devices

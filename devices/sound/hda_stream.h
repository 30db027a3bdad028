#pragma once

#include "devices/sound/voice.h"
#include "emu/bus/device.h"
#include "emu/bus/dma_port.h"

namespace glassbox::devices::hda {

// 3.3.35 to 3.3.43: a stream descriptor and its DMA engine. An input stream brings silence.
class Stream final : public emu::Device, private Voice::Source, private emu::SoundSink {
public:
    static constexpr u32 kBytes = 0x20;

    // The rest of the controller.
    class Link {
    public:
        virtual ~Link() = default;
        virtual emu::DmaPort& dma() = 0;
        virtual bool holdsBack(unsigned index) const = 0;
        // Its position or its status may have changed.
        virtual void noteProgress(unsigned index) = 0;
        virtual void send(unsigned number, const emu::Sound& sound) = 0;
    };

    Stream(emu::Clock& clock, Link& link, unsigned index, bool isOutput)
        : link_(link), index_(index), isOutput_(isOutput), voice_(clock, *this, this) {}

    bool isInterrupting() const;
    u32 position() const { return position_; }
    // Starts or stops, as its registers and the link now say.
    void applyControl();
    // Its row in the controller's table.
    std::vector<std::string> summary() const;

    std::span<const emu::Register> registers() const override;
    u64 read(u64 offset, unsigned bytes) override;
    void write(u64 offset, unsigned bytes, u64 value) override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    u64 samplesUntilEvent() const override;
    void produce(std::span<emu::Sample> samples) override;
    void play(const emu::Sound& sound) override;

    u32 status() const;
    void clearStatus(u32 bits) { status_ &= ~bits; }
    u32 number() const { return bitField(control_, 20, 4); }
    u32 rate() const;
    PcmFormat pcm() const;
    void fetchBuffer();
    void finishBuffer();

    Link& link_;
    const unsigned index_;
    const bool isOutput_;
    Voice voice_;
    u32 control_ = 0, status_ = 0, position_ = 0, cycleBytes_ = 0, lastValid_ = 0, format_ = 0;
    u32 listLow_ = 0, listHigh_ = 0;

    // The buffer that it is in.
    u32 entry_ = 0, bytesLeft_ = 0;
    u64 address_ = 0;
    bool interruptsAtEnd_ = false;
};

}  // namespace glassbox::devices::hda

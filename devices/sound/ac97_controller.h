#pragma once

#include "devices/sound/ac97_codec.h"
#include "emu/bus/dma_port.h"
#include "emu/bus/irq_line.h"

// The AC '97 audio controller of Intel's 82801AA (ICH), from chapter 12 of its datasheet.
namespace glassbox::devices::ac97 {

class Controller;

// One bus master, which goes through a ring of 32 buffers. The two that record bring silence.
class Channel final : public emu::Device, private Voice::Source {
public:
    static constexpr u32 kBytes = 0x10, kUsedBytes = 0x0c;

    Channel(emu::Clock& clock, Controller& controller, const Codec& codec, Codec::Path path,
            emu::SoundSink* sink)
        : controller_(controller), codec_(codec), path_(path), voice_(clock, *this, sink) {}

    bool isInterrupting() const;
    // Plays what is due, and then starts, stops or changes its rate as the registers say.
    void follow();
    // Its row in the controller's table.
    std::vector<std::string> summary() const;

    std::span<const emu::Register> registers() const override;
    u64 read(u64 offset, unsigned bytes) override;
    void write(u64 offset, unsigned bytes, u64 value) override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    u64 samplesUntilEvent() const override { return (u64{wordsLeft_} + pcm().channels - 1) / pcm().channels; }
    void produce(std::span<emu::Sample> samples) override;

    PcmFormat pcm() const { return {2, path_ == Codec::Path::Microphone ? 1U : 2U, true}; }
    u32 status() const;
    void clearStatus(u32 bits) { causes_ &= ~bits; }
    void setControl(u32 value);
    bool isAtEnd() const { return hasFetched_ && wordsLeft_ == 0 && current_ == lastValid_; }
    void fetchBuffers();
    void finishBuffer();

    Controller& controller_;
    const Codec& codec_;
    const Codec::Path path_;
    Voice voice_;
    u32 list_ = 0, current_ = 0, lastValid_ = 0, prefetched_ = 0, causes_ = 0, control_ = 0;
    u32 address_ = 0, wordsLeft_ = 0;
    bool hasFetched_ = false, interruptsAtEnd_ = false;
};

// The bus master registers: those of the three channels, and the global ones.
class Controller final : public emu::Device {
public:
    static constexpr u32 kPortCount = 0x40;

    Controller(emu::Bus& bus, Codec& codec);

    // Before the first reset. It must get all three, in the order of their paths.
    void attach(Channel& channel) { channels_.push_back(&channel); }
    void connect(emu::IrqLine irq) { irq_ = std::move(irq); }
    emu::DmaPort& dma() { return dma_; }
    void driveLine();

    std::span<const emu::Register> registers() const override;
    std::vector<emu::Table> decoded() const override;
    u64 read(u64 offset, unsigned bytes) override;
    u64 peek(u64 offset, unsigned bytes) override;
    void write(u64 offset, unsigned bytes, u64 value) override;
    void reset() override { globalControl_ = powerFlags_ = semaphore_ = 0; }
    void visitState(emu::StateVisitor& v) override {
        v("globalControl", globalControl_)("powerFlags", powerFlags_)("semaphore", semaphore_);
    }

private:
    Channel* channelAt(u64 offset) const;
    void followCodec();
    void setGlobalControl(u32 value);
    u32 globalStatus() const;
    void takeSemaphore() { semaphore_ = 1; }

    emu::DmaPort dma_;
    Codec& codec_;
    emu::IrqLine irq_;
    std::vector<Channel*> channels_;
    u32 globalControl_ = 0, powerFlags_ = 0, semaphore_ = 0;
};

}  // namespace glassbox::devices::ac97

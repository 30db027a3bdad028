#pragma once

#include "devices/sound/hda_codec.h"
#include "devices/sound/hda_stream.h"
#include "emu/bus/irq_line.h"

namespace glassbox::devices::hda {

// Chapter 3: the controller's registers, with four input streams and then four output streams. A codec
// answers each command at once.
class Controller final : public emu::Device, public Stream::Link {
public:
    static constexpr u32 kBytes = 0x4000;
    static constexpr unsigned kInputCount = 4, kStreamCount = 8, kMostCodecs = 15;

    Controller(emu::Bus& bus, emu::Clock& clock) : clock_(clock), dma_(bus) {}

    // Before the first reset. It must get all its streams, in their order.
    void attach(Stream& stream) { streams_.push_back(&stream); }
    void attach(unsigned address, Codec& codec) { codecs_.at(address) = &codec; }
    void connect(emu::IrqLine irq) { irq_ = std::move(irq); }
    emu::DmaPort& dma() override { return dma_; }

    std::span<const emu::Register> registers() const override;
    std::vector<emu::Table> decoded() const override;
    u64 read(u64 offset, unsigned bytes) override;
    u64 peek(u64 offset, unsigned bytes) override;
    void write(u64 offset, unsigned bytes, u64 value) override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    bool holdsBack(unsigned index) const override { return bitSet(synchronisation_, index); }
    void noteProgress(unsigned index) override;
    void send(unsigned number, const emu::Sound& sound) override;

    Stream* streamAt(u64 offset) const;
    void enterReset();
    void applyGlobalControl(u32 before);
    u32 interruptStatus() const;
    u32 wallClock() const;
    void applySynchronisation();
    void setCommandReadPointer(u32 value);
    u32 commandSize() const;
    u32 responseSize() const;
    void resetResponsePointer(u32 value);
    void setImmediateStatus(u32 value);
    std::optional<u32> ask(u32 command);
    void runCommands();
    void driveLine();

    emu::Clock& clock_;
    emu::DmaPort dma_;
    emu::IrqLine irq_;
    std::vector<Stream*> streams_;
    std::array<Codec*, kMostCodecs> codecs_{};

    u32 globalControl_ = 0, wakeEnable_ = 0, stateChanges_ = 0, globalStatus_ = 0;
    u32 interruptControl_ = 0, synchronisation_ = 0, positionsLow_ = 0, positionsHigh_ = 0;
    // The rings of commands (CORB) and of responses (RIRB).
    u32 commandsLow_ = 0, commandsHigh_ = 0, commandWrite_ = 0, commandRead_ = 0;
    u32 commandControl_ = 0, commandStatus_ = 0, commandSize_ = 0;
    u32 responsesLow_ = 0, responsesHigh_ = 0, responseWrite_ = 0, responseCount_ = 0;
    u32 responseControl_ = 0, responseStatus_ = 0, responseSize_ = 0;
    u32 immediateCommand_ = 0, immediateResponse_ = 0, immediateStatus_ = 0;
};

}  // namespace glassbox::devices::hda

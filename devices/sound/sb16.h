#pragma once

#include "devices/models/isa_bus.h"
#include "devices/sound/sb16_mixer.h"
#include "devices/sound/voice.h"
#include "emu/bus/device.h"

namespace glassbox::devices {

// The DSP and the mixer of a Sound Blaster 16, from Creative's Sound Blaster Series Hardware Programming
// Guide. Recording brings silence.
class Sb16 final : public emu::Device, private Voice::Source {
public:
    // The ports before these are the FM synthesiser's, which it lacks.
    static constexpr u32 kFirstPort = 4, kPortCount = 12;

    struct Wiring {
        emu::IrqLine irq;
        IsaBus::DmaChannel dma8, dma16;
        // As the mixer's registers 80h and 81h show them.
        u8 irqSetting, dmaSetting;
    };

    Sb16(emu::Clock& clock, Wiring wiring, u16 version, emu::SoundSink* sink)
        : wiring_(std::move(wiring)), version_(version), voice_(clock, *this, sink) {}

    std::span<const emu::Register> registers() const override;
    std::vector<emu::Table> decoded() const override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    // The flags of a transfer.
    static constexpr u32 kWide = 1 << 0, kStereo = 1 << 1, kSigned = 1 << 2, kRepeats = 1 << 3;
    static constexpr u32 kSilent = 1 << 4;  // What it moves is not heard.
    static constexpr u32 kNoDma = 1 << 5;
    static constexpr u32 kDirect = 1 << 6;  // It holds the last level that the CPU wrote, for a while.
    static constexpr u32 kPaused = 1 << 7;

    struct Command {
        u8 first, last;
        unsigned argumentCount;
        void (*run)(Sb16& card);
    };
    static const Command* findCommand(u8 code);

    u64 samplesUntilEvent() const override;
    void produce(std::span<emu::Sample> samples) override;
    void finishBlock();

    u32 mixerData() const;
    void setMixerData(u32 value) { mixer_.write(mixerIndex_, value); }
    void setReset(u32 value);
    void resetDsp();
    u32 readData() const { return replies_.empty() ? lastReply_ : replies_.front(); }
    void dropReply();
    u32 writeStatus() const { return 0x7f; }  // It is never busy.
    u32 readStatus() const { return replies_.empty() ? 0x7f : 0xff; }
    void acknowledgeNarrow() { setInterrupts(interrupts_ & ~1); }
    void acknowledgeWide() { setInterrupts(interrupts_ & ~2); }
    void setInterrupts(u8 causes);
    void takeByte(u32 value);

    void reply(u8 byte);
    u32 lengthArgument(unsigned index) const { return (command_[index + 1] << 8 | command_[index]) + 1; }
    PcmFormat pcm() const;
    void start(u32 flags, u32 units);
    void startOld(u32 flags, u32 units);
    void startNew();
    void startCompressed(u32 flags, u32 units);
    void playDirect();
    void change(u32 flag, bool isOn, bool isWide);
    void follow();

    const Wiring wiring_;
    const u16 version_;
    Voice voice_;
    Sb16Mixer mixer_;
    u32 mixerIndex_ = 0;
    std::vector<u8> command_, replies_;
    u8 lastReply_ = 0, interrupts_ = 0, testByte_ = 0, directLevel_ = 0;
    bool isInReset_ = false, isSpeakerOn_ = false;
    u32 rate_ = 0, oldBlockUnits_ = 0;  // As the guest has set them for the transfers to come.
    u32 flags_ = 0, transferRate_ = 0, blockBytes_ = 0;
    u32 bytesLeft_ = 0;  // With none, there is no transfer.
};

}  // namespace glassbox::devices

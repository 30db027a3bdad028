#pragma once

#include <array>
#include <optional>

#include "devices/sound/voice.h"
#include "emu/bus/device.h"

// Intel's High Definition Audio Specification 1.0a. Section numbers in these files are its.
namespace glassbox::devices::hda {

// Chapter 7: a codec with one audio function. As in QEMU, node 2 is a DAC that leads to the pin at node 3,
// and node 4, if there is one, is an ADC that the pin at node 5 leads to. It is reached by verbs alone.
class Codec final : public emu::Device {
public:
    enum class Kind : u8 { Output = 1, Duplex, Micro };

    Codec(Kind kind, bool hasAmplifiers, emu::SoundSink* sink)
        : kind_(kind), hasAmplifiers_(hasAmplifiers), sink_(sink) {}

    // `verb` is the low 20 bits of a command. What it does not know is answered with 0.
    u32 answer(unsigned node, u32 verb);
    // For each stream on the link, with its number there.
    void hear(unsigned stream, const emu::Sound& sound) const;

    std::vector<emu::Table> decoded() const override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override { v("nodes", nodes_); }

private:
    enum Node : u8 { kRoot, kFunction, kDac, kOutputPin, kAdc, kInputPin, kNodeCount };
    struct Controls {
        u32 identity = 0;  // A pin's default configuration, or the function's subsystem ID.
        u16 format = 0;
        std::array<u8, 2> amplifier{};  // Left and right: the mute bit and the gain.
        u8 streamAndChannel = 0, pinControl = 0, powerState = 0, unsolicited = 0;
    };

    unsigned nodeCount() const { return kind_ == Kind::Output ? kAdc : kNodeCount; }
    u32 id() const;
    u32 parameter(unsigned node, u8 number) const;
    u32 widgetCapabilities(unsigned node) const;
    bool hasAmplifier(unsigned node, bool isOutput) const;
    void setAmplifier(unsigned node, u16 payload);
    std::optional<u32> answerLongVerb(unsigned node, unsigned verb, u8 payload);
    void resetFunction();

    const Kind kind_;
    const bool hasAmplifiers_;
    emu::SoundSink* sink_;
    std::array<Controls, kNodeCount> nodes_{};
};

}  // namespace glassbox::devices::hda

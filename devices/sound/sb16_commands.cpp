// Sb16: the commands of the DSP.

#include "devices/sound/sb16.h"

namespace glassbox::devices {

namespace {
constexpr u32 kLowestRate = 3900, kHighestRate = 48'000;
constexpr u32 kDirectRate = 44'100, kDirectHoldSamples = kDirectRate / 10;
}  // namespace

// A unit is a byte or a word, of one channel.
void Sb16::start(u32 flags, u32 units) {
    flags_ = flags;
    transferRate_ = std::clamp(rate_, kLowestRate, kHighestRate);
    bytesLeft_ = blockBytes_ = units * pcm().bytes;
    follow();
}

// The commands of the earlier cards. The time constant of the Pro counts the samples of both channels.
void Sb16::startOld(u32 flags, u32 units) {
    const bool isStereo = mixer_.isStereo() && (flags & kSilent) == 0;
    start(flags | (isStereo ? kStereo : 0), units);
    if (isStereo) {
        transferRate_ = std::clamp(rate_ / 2, kLowestRate, kHighestRate);
        follow();
    }
}

void Sb16::startNew() {
    const u8 code = command_[0], mode = command_[1];
    start((code < 0xc0 ? kWide : 0) | (bitSet(code, 3) ? kSilent : 0) | (bitSet(code, 2) ? kRepeats : 0) |
              (bitSet(mode, 4) ? kSigned : 0) | (bitSet(mode, 5) ? kStereo : 0),
          lengthArgument(2));
}

// The bytes are taken and the interrupt comes, so that the guest goes on.
void Sb16::startCompressed(u32 flags, u32 units) {
    log().unimplemented("ADPCM, which is played as silence");
    start(flags | kSilent, units);
}

void Sb16::playDirect() {
    directLevel_ = command_[1];
    flags_ = kDirect | kNoDma;
    transferRate_ = kDirectRate;
    bytesLeft_ = blockBytes_ = kDirectHoldSamples;
    follow();
}

// For a transfer of that width.
void Sb16::change(u32 flag, bool isOn, bool isWide) {
    if (isWide == ((flags_ & kWide) != 0)) {
        flags_ = isOn ? flags_ | flag : flags_ & ~flag;
        follow();
    }
}

const Sb16::Command* Sb16::findCommand(u8 code) {
    constexpr auto kIgnore = [](Sb16&) {};
    static constexpr auto kCommands = std::to_array<Command>({
        // Drivers look for the optional signal processor with the first five.
        {0x04, 0x04, 1, kIgnore},
        {0x05, 0x05, 2, kIgnore},
        {0x08, 0x08, 1, [](Sb16& c) { c.reply(0xff); }},
        {0x0e, 0x0e, 2, kIgnore},
        {0x0f, 0x0f, 1, [](Sb16& c) { c.reply(0xff); }},
        {0x10, 0x10, 1, [](Sb16& c) { c.playDirect(); }},
        {0x14, 0x14, 2, [](Sb16& c) { c.startOld(0, c.lengthArgument(1)); }},
        {0x16, 0x17, 2, [](Sb16& c) { c.startCompressed(0, c.lengthArgument(1)); }},
        {0x1c, 0x1c, 0, [](Sb16& c) { c.startOld(kRepeats, c.oldBlockUnits_); }},
        {0x1f, 0x1f, 0, [](Sb16& c) { c.startCompressed(kRepeats, c.oldBlockUnits_); }},
        {0x20, 0x20, 0, [](Sb16& c) { c.reply(0x80); }},  // Record one sample.
        {0x24, 0x24, 2, [](Sb16& c) { c.startOld(kSilent, c.lengthArgument(1)); }},
        {0x2c, 0x2c, 0, [](Sb16& c) { c.startOld(kSilent | kRepeats, c.oldBlockUnits_); }},
        {0x30, 0x31, 0, kIgnore},  // Nothing is plugged into the MIDI port.
        {0x38, 0x38, 1, kIgnore},
        {0x40, 0x40, 1, [](Sb16& c) { c.rate_ = 1'000'000 / (256 - c.command_[1]); }},
        {0x41, 0x42, 2, [](Sb16& c) { c.rate_ = c.command_[1] << 8 | c.command_[2]; }},
        {0x45, 0x45, 0, [](Sb16& c) { c.change(kRepeats, true, false); }},
        {0x47, 0x47, 0, [](Sb16& c) { c.change(kRepeats, true, true); }},
        {0x48, 0x48, 2, [](Sb16& c) { c.oldBlockUnits_ = c.lengthArgument(1); }},
        {0x74, 0x77, 2, [](Sb16& c) { c.startCompressed(0, c.lengthArgument(1)); }},
        {0x7d, 0x7d, 0, [](Sb16& c) { c.startCompressed(kRepeats, c.oldBlockUnits_); }},
        {0x7f, 0x7f, 0, [](Sb16& c) { c.startCompressed(kRepeats, c.oldBlockUnits_); }},
        {0x80, 0x80, 2, [](Sb16& c) { c.startOld(kSilent | kNoDma, c.lengthArgument(1)); }},
        {0x90, 0x90, 0, [](Sb16& c) { c.startOld(kRepeats, c.oldBlockUnits_); }},
        {0x91, 0x91, 0, [](Sb16& c) { c.startOld(0, c.oldBlockUnits_); }},
        {0x98, 0x98, 0, [](Sb16& c) { c.startOld(kSilent | kRepeats, c.oldBlockUnits_); }},
        {0x99, 0x99, 0, [](Sb16& c) { c.startOld(kSilent, c.oldBlockUnits_); }},
        {0xa0, 0xa0, 0, kIgnore},  // The Pro's input in mono or stereo.
        {0xa8, 0xa8, 0, kIgnore},
        {0xb0, 0xcf, 3, [](Sb16& c) { c.startNew(); }},
        {0xd0, 0xd0, 0, [](Sb16& c) { c.change(kPaused, true, false); }},
        {0xd1, 0xd1, 0, [](Sb16& c) { c.isSpeakerOn_ = true; }},  // Since version 4 it is only a flag.
        {0xd3, 0xd3, 0, [](Sb16& c) { c.isSpeakerOn_ = false; }},
        {0xd4, 0xd4, 0, [](Sb16& c) { c.change(kPaused, false, false); }},
        {0xd5, 0xd5, 0, [](Sb16& c) { c.change(kPaused, true, true); }},
        {0xd6, 0xd6, 0, [](Sb16& c) { c.change(kPaused, false, true); }},
        {0xd8, 0xd8, 0, [](Sb16& c) { c.reply(c.isSpeakerOn_ ? 0xff : 0); }},
        {0xd9, 0xd9, 0, [](Sb16& c) { c.change(kRepeats, false, true); }},
        {0xda, 0xda, 0, [](Sb16& c) { c.change(kRepeats, false, false); }},
        {0xe0, 0xe0, 1, [](Sb16& c) { c.reply(~c.command_[1]); }},
        {0xe1, 0xe1, 0,
         [](Sb16& c) {
             c.reply(c.version_ >> 8);
             c.reply(c.version_);
         }},
        {0xe2, 0xe2, 1, [](Sb16& c) { c.log().unimplemented("the DSP's test of DMA"); }},
        {0xe3, 0xe3, 0,
         [](Sb16& c) {
             for (const char letter : "COPYRIGHT (C) CREATIVE TECHNOLOGY LTD, 1992.") {
                 c.reply(letter);
             }
         }},
        {0xe4, 0xe4, 1, [](Sb16& c) { c.testByte_ = c.command_[1]; }},
        {0xe8, 0xe8, 0, [](Sb16& c) { c.reply(c.testByte_); }},
        {0xf2, 0xf2, 0, [](Sb16& c) { c.setInterrupts(c.interrupts_ | 1); }},
        {0xf3, 0xf3, 0, [](Sb16& c) { c.setInterrupts(c.interrupts_ | 2); }},
        {0xf8, 0xf8, 0, [](Sb16& c) { c.reply(0); }},
        {0xf9, 0xf9, 1, [](Sb16& c) { c.reply(0); }},  // The DSP's own memory.
        {0xfa, 0xfa, 2, kIgnore},
    });
    const auto* found = std::ranges::lower_bound(kCommands, code, {}, &Command::last);
    return found != kCommands.end() && found->first <= code ? found : nullptr;
}

}  // namespace glassbox::devices

#include "devices/sound/sb16.h"

#include "devices/dma/isa_dma.h"
#include "devices/words.h"

namespace glassbox::devices {

namespace {

constexpr u8 kReady = 0xaa;
constexpr u8 kIrqSetting = 0x80, kDmaSetting = 0x81, kInterruptStatus = 0x82;
constexpr unsigned kMostReplies = 64;
constexpr u32 kUsualRate = 22'050, kUsualBlock = 0x800;

}  // namespace

std::span<const emu::Register> Sb16::registers() const {
    using namespace emu;
    static const std::array kRegisters{
        readWrite(0x4, "MIXER_INDEX", &Sb16::mixerIndex_).wide(1),
        readWrite(0x5, "MIXER_DATA", &Sb16::mixerData, &Sb16::setMixerData).wide(1),
        writeOnly(0x6, "RESET", &Sb16::setReset).wide(1),
        readOnly(0xa, "READ_DATA", &Sb16::readData).wide(1).afterRead(&Sb16::dropReply),
        readWrite(0xc, "WRITE_STATUS/DATA", &Sb16::writeStatus, &Sb16::takeByte).wide(1),
        readOnly(0xe, "READ_STATUS", &Sb16::readStatus).wide(1).afterRead(&Sb16::acknowledgeNarrow),
        constant(0xf, "ACKNOWLEDGE_16", 0xff).wide(1).afterRead(&Sb16::acknowledgeWide),
    };
    return kRegisters;
}

// The card's lines are chosen by jumpers, so the guest can only read them.
u32 Sb16::mixerData() const {
    switch (mixerIndex_) {
        case kIrqSetting: return wiring_.irqSetting;
        case kDmaSetting: return wiring_.dmaSetting;
        case kInterruptStatus: return interrupts_;
        default: return mixer_.read(mixerIndex_);
    }
}

void Sb16::setReset(u32 value) {
    if (bitSet(value, 0)) {
        voice_.catchUp();
        resetDsp();
    } else if (isInReset_) {
        reply(kReady);
    }
    isInReset_ = bitSet(value, 0);
}

void Sb16::resetDsp() {
    voice_.stop();
    command_.clear();
    replies_.clear();
    isSpeakerOn_ = false;
    rate_ = kUsualRate;
    oldBlockUnits_ = kUsualBlock;
    flags_ = transferRate_ = blockBytes_ = bytesLeft_ = directLevel_ = 0;
    setInterrupts(0);
}

void Sb16::reset() {
    resetDsp();
    mixer_.reset();
    mixerIndex_ = lastReply_ = testByte_ = 0;
    isInReset_ = false;
}

void Sb16::reply(u8 byte) {
    if (replies_.size() < kMostReplies) {
        replies_.push_back(byte);
    }
}

void Sb16::dropReply() {
    if (!replies_.empty()) {
        lastReply_ = replies_.front();
        replies_.erase(replies_.begin());
    }
}

void Sb16::setInterrupts(u8 causes) {
    interrupts_ = causes;
    wiring_.irq.set(causes != 0);
}

void Sb16::takeByte(u32 value) {
    if (isInReset_) {
        return log().error("the DSP is written to while it is in reset");
    }
    command_.push_back(value);
    const Command* command = findCommand(command_.front());
    if (command == nullptr) {
        log().unimplemented("the DSP command {:#04x}", command_.front());
    } else if (command_.size() <= command->argumentCount) {
        return;
    } else {
        voice_.catchUp();
        command->run(*this);
    }
    command_.clear();
}

PcmFormat Sb16::pcm() const {
    return {(flags_ & kWide) != 0 ? 2U : 1U, (flags_ & kStereo) != 0 ? 2U : 1U, (flags_ & kSigned) != 0};
}

void Sb16::follow() {
    if (bytesLeft_ != 0 && (flags_ & kPaused) == 0) {
        voice_.run(transferRate_);
    } else {
        voice_.stop();
    }
}

u64 Sb16::samplesUntilEvent() const {
    return (u64{bytesLeft_} + pcm().frameBytes() - 1) / pcm().frameBytes();
}

void Sb16::finishBlock() {
    if ((flags_ & kDirect) == 0) {
        setInterrupts(interrupts_ | ((flags_ & kWide) != 0 ? 2 : 1));
    }
    bytesLeft_ = (flags_ & kRepeats) != 0 ? blockBytes_ : 0;
}

// While its DMA channel is masked, the transfer waits.
void Sb16::produce(std::span<emu::Sample> samples) {
    const IsaBus::DmaChannel& dma = (flags_ & kWide) != 0 ? wiring_.dma16 : wiring_.dma8;
    std::vector<u8> data = pcm().silence(samples.size());
    if ((flags_ & kDirect) != 0) {
        std::ranges::fill(data, directLevel_);
    }
    for (std::span<u8> rest = data; !rest.empty() && bytesLeft_ != 0;) {
        const std::span part = rest.first(std::min<u64>(rest.size(), bytesLeft_));
        const u32 moved =
            (flags_ & kNoDma) != 0 ? part.size() : dma.controller.transfer(dma.index, part).bytes;
        if (moved == 0) {
            break;
        }
        rest = rest.subspan(moved);
        if ((bytesLeft_ -= moved) == 0) {
            finishBlock();
        }
    }
    if ((flags_ & kSilent) == 0) {
        pcm().decode(data, samples);
    }
    if (bytesLeft_ == 0) {
        voice_.stop();
    }
}

std::vector<emu::Table> Sb16::decoded() const {
    const auto word = [this](u32 flag, const char* text) { return wordIf((flags_ & flag) != 0, text); };
    emu::Table table{"Transfer", {"rate", "samples", "mode", "bytes left", "interrupts"}};
    table.rows.push_back(
        {voice_.text(),
         joinWords({(flags_ & kWide) != 0 ? "16 bits" : "8 bits", word(kStereo, "stereo"),
                    word(kSigned, "signed")}),
         joinWords({word(kRepeats, "auto-init"), word(kDirect, "direct"), word(kPaused, "paused")}),
         fmt::format("{} of {}", bytesLeft_, blockBytes_),
         joinWords({wordIf(bitSet(interrupts_, 0), "8-bit"), wordIf(bitSet(interrupts_, 1), "16-bit")})});
    if (!command_.empty()) {
        table.note = fmt::format("The command {:#04x} waits for an argument.", command_.front());
    }
    return {table};
}

void Sb16::visitState(emu::StateVisitor& v) {
    v("voice", voice_)("mixer", mixer_)("mixerIndex", mixerIndex_)("command", command_)("replies", replies_);
    v("lastReply", lastReply_)("interrupts", interrupts_)("testByte", testByte_)("directLevel", directLevel_);
    v("isInReset", isInReset_)("isSpeakerOn", isSpeakerOn_)("rate", rate_)("oldBlockUnits", oldBlockUnits_);
    v("flags", flags_)("transferRate", transferRate_)("blockBytes", blockBytes_)("bytesLeft", bytesLeft_);
}

}  // namespace glassbox::devices

#include "devices/sound/ac97_codec.h"

namespace glassbox::devices::ac97 {

namespace {

constexpr unsigned kReset = 0x00, kMaster = 0x02, kPcmOut = 0x18, kPower = 0x26, kExtendedControl = 0x2a;
constexpr unsigned kDacRate = 0x2c, kAdcRate = 0x32, kMicRate = 0x34;
constexpr u16 kVariableRate = 1 << 0, kVariableMicRate = 1 << 3;
constexpr u16 kFullRate = 48'000, kLowestRate = 8000;
constexpr u16 kMute = 0x8000, kAllReady = 0x000f;

struct Layout {
    unsigned offset;
    std::string_view name;
    u16 initial, writable;
};
// As in QEMU, variable rates are on from the start, which some drivers rely on.
constexpr std::array kLayout{
    Layout{kReset, "RESET", 0, 0},
    Layout{kMaster, "MASTER", 0x8000, 0xbf3f},
    Layout{0x04, "AUX_OUT", 0x8000, 0xbf3f},
    Layout{0x06, "MONO", 0x8000, 0x803f},
    Layout{0x0a, "PC_BEEP", 0, 0x801e},
    Layout{0x0c, "PHONE", 0x8008, 0x801f},
    Layout{0x0e, "MIC", 0x8008, 0x805f},
    Layout{0x10, "LINE_IN", 0x8808, 0x9f1f},
    Layout{0x12, "CD", 0x8808, 0x9f1f},
    Layout{0x14, "VIDEO", 0x8808, 0x9f1f},
    Layout{0x16, "AUX_IN", 0x8808, 0x9f1f},
    Layout{kPcmOut, "PCM_OUT", 0x8808, 0x9f1f},
    Layout{0x1a, "RECORD_SELECT", 0, 0x0707},
    Layout{0x1c, "RECORD_GAIN", 0x8000, 0x8f0f},
    Layout{0x1e, "RECORD_GAIN_MIC", 0x8000, 0x800f},
    Layout{0x20, "GENERAL", 0, 0x0380},
    Layout{kPower, "POWERDOWN", kAllReady, 0xff00},
    Layout{0x28, "EXTENDED_ID", 0x0800 | kVariableRate | kVariableMicRate, 0},
    Layout{kExtendedControl, "EXTENDED_CONTROL", kVariableRate | kVariableMicRate,
           kVariableRate | kVariableMicRate},
    Layout{kDacRate, "DAC_RATE", kFullRate, 0xffff},
    Layout{kAdcRate, "ADC_RATE", kFullRate, 0xffff},
    Layout{kMicRate, "MIC_RATE", kFullRate, 0xffff},
    Layout{0x7c, "VENDOR_ID1", 0x8384, 0},
    Layout{0x7e, "VENDOR_ID2", 0x7600, 0},
};

constexpr std::array kRates{kAdcRate, kDacRate, kMicRate};  // By Path.

}  // namespace

template <std::size_t... kIndices>
auto Codec::rowsFor(std::index_sequence<kIndices...>) {
    return std::array{emu::readOnly(kLayout[kIndices].offset, kLayout[kIndices].name,
                                    &Codec::valueAt<kLayout[kIndices].offset>)
                          .wide(2)...};
}

std::span<const emu::Register> Codec::registers() const {
    static const std::array kRegisters = rowsFor(std::make_index_sequence<kLayout.size()>{});
    return kRegisters;
}

u64 Codec::read(u64 offset, unsigned bytes) {
    listener_();
    return offset < 2 * kRegisterCount ? peek(offset, bytes) : lowMask(8 * bytes);
}

// The link carries whole registers.
void Codec::write(u64 offset, unsigned bytes, u64 value) {
    listener_();
    if (offset % 2 != 0 || bytes == 1) {
        return log().error("write of a byte at offset {:#x}, where the codec takes only words", offset);
    }
    for (unsigned done = 0; done < bytes; done += 2) {
        store(offset + done, value >> 8 * done);
    }
    listener_();
}

void Codec::store(u64 offset, u16 value) {
    const auto* row = std::ranges::find(kLayout, offset, &Layout::offset);
    if (offset == kReset) {
        return reset();
    }
    if (row == kLayout.end()) {
        return;  // Drivers look for optional registers so.
    }
    u16& held = values_[offset / 2];
    held = (held & ~row->writable) | (value & row->writable);
    // PR0 to PR3 switch off the parts whose readiness the low bits show.
    values_[kPower / 2] = (values_[kPower / 2] & ~kAllReady) | (~values_[kPower / 2] >> 8 & kAllReady);
    for (const unsigned rate : kRates) {
        const bool isVariable =
            (values_[kExtendedControl / 2] & (rate == kMicRate ? kVariableMicRate : kVariableRate)) != 0;
        values_[rate / 2] = isVariable ? std::clamp(values_[rate / 2], kLowestRate, kFullRate) : kFullRate;
    }
}

u32 Codec::rate(Path path) const { return values_[kRates[static_cast<unsigned>(path)] / 2]; }

// Steps are of 1.5 dB. As in QEMU, the top of the PCM volume does not amplify.
Gain Codec::outputGain() const {
    constexpr int kUnity = 8;
    const u16 master = values_[kMaster / 2], pcm = values_[kPcmOut / 2];
    const auto side = [&](unsigned shift) {
        const int steps =
            bitField(master, shift, 6) + std::max<int>(bitField(pcm, shift, 5), kUnity) - kUnity;
        return ((master | pcm) & kMute) != 0 ? 0 : Gain::ofDecibels(-1.5 * steps);
    };
    return {side(8), side(0)};
}

std::vector<emu::Table> Codec::decoded() const {
    const Gain gain = outputGain();
    return {
        {"Output",
         {"rate", "left", "right"},
         {{fmt::format("{} Hz", rate(Path::Output)), fmt::format("{:.0f}%", 100 * gain.left),
           fmt::format("{:.0f}%", 100 * gain.right)}},
         ((values_[kMaster / 2] | values_[kPcmOut / 2]) & kMute) != 0 ? "MASTER or PCM_OUT is muted." : ""}};
}

void Codec::reset() {
    values_ = {};
    for (const Layout& row : kLayout) {
        values_[row.offset / 2] = row.initial;
    }
}

}  // namespace glassbox::devices::ac97

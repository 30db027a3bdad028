#include "devices/sound/hda_codec.h"

namespace glassbox::devices::hda {

namespace {

// 7.3.3. A verb that reads a control is the one that sets it, with this bit.
constexpr unsigned kGets = 0x800;
enum ShortVerb : u8 { kSetFormat = 0x2, kSetAmplifier = 0x3, kGetFormat = 0xa, kGetAmplifier = 0xb };
enum LongVerb : u16 {
    kSetConnection = 0x701,
    kSetInputLine = 0x704,
    kSetPowerState = 0x705,
    kSetStream = 0x706,
    kSetPinControl = 0x707,
    kSetUnsolicited = 0x708,
    kSetPinSense = 0x709,
    kSetExternalAmplifier = 0x70c,
    kSetConfiguration = 0x71c,  // And three more, each for a byte.
    kSetSubsystem = 0x720,      // Likewise.
    kResetFunction = 0x7ff,
    kGetParameter = 0xf00,
    kGetConnectionList = 0xf02,
};

// 7.3.4
enum Parameter : u8 {
    kVendorId = 0x00,
    kRevisionId = 0x02,
    kSubordinateNodes = 0x04,
    kFunctionType = 0x05,
    kWidgetCapabilities = 0x09,
    kSizesAndRates = 0x0a,
    kStreamFormats = 0x0b,
    kPinCapabilities = 0x0c,
    kInputAmplifier = 0x0d,
    kConnectionCount = 0x0e,
    kPowerStates = 0x0f,
    kOutputAmplifier = 0x12,
};
constexpr u32 kStereo = 1 << 0, kHasInputAmplifier = 1 << 1, kHasOutputAmplifier = 1 << 2;
constexpr u32 kOwnAmplifierParameters = 1 << 3, kOwnFormats = 1 << 4, kHasConnections = 1 << 8;
constexpr u32 kAdcType = 1 << 20, kPinType = 4 << 20;
constexpr u32 kSixteenBitsAt8To96kHz = 0x0002'01ff;

// 74 steps of 1 dB, of which the highest is 0 dB.
constexpr u8 kFullGain = 0x4a, kMute = 0x80;
constexpr u32 kAmplifierCapabilities = 1U << 31 | 3 << 16 | kFullGain << 8 | kFullGain;

constexpr u8 kPinInput = 0x20, kPinOutput = 0x40;
constexpr u16 kStereo48kHz = 0x0011;

// 7.3.3.31: a green jack and a red one.
constexpr u32 kLineOut = 0x0000'4010, kSpeaker = 0x0010'4010, kLineIn = 0x0080'5020,
              kMicrophone = 0x00a0'5020;

double gainOf(u8 amplifier) { return (amplifier & kMute) != 0 ? 0 : Gain::ofDecibels(amplifier - kFullGain); }

}  // namespace

u32 Codec::id() const { return 0x1af4'0000 | static_cast<u32>(kind_) << 4 | (hasAmplifiers_ ? 2 : 1); }

void Codec::reset() {
    nodes_[kFunction].identity = id();
    nodes_[kOutputPin].identity = kind_ == Kind::Micro ? kSpeaker : kLineOut;
    nodes_[kInputPin].identity = kind_ == Kind::Micro ? kMicrophone : kLineIn;
    resetFunction();
}

void Codec::resetFunction() {
    for (Controls& node : nodes_) {
        node = {.identity = node.identity, .format = kStereo48kHz, .amplifier = {kFullGain, kFullGain}};
    }
    nodes_[kOutputPin].pinControl = kPinOutput;
    nodes_[kInputPin].pinControl = kPinInput;
}

bool Codec::hasAmplifier(unsigned node, bool isOutput) const {
    return hasAmplifiers_ && node == (isOutput ? kDac : kAdc);
}

u32 Codec::widgetCapabilities(unsigned node) const {
    const auto amplifier = [this](u32 bit) { return hasAmplifiers_ ? bit | kOwnAmplifierParameters : 0; };
    switch (node) {
        case kDac: return kStereo | kOwnFormats | amplifier(kHasOutputAmplifier);
        case kOutputPin: return kPinType | kStereo | kHasConnections;
        case kAdc: return kAdcType | kStereo | kOwnFormats | kHasConnections | amplifier(kHasInputAmplifier);
        case kInputPin: return kPinType | kStereo;
        default: return 0;
    }
}

u32 Codec::parameter(unsigned node, u8 number) const {
    const bool hasFormats = node == kFunction || node == kDac || node == kAdc;
    switch (number) {
        case kVendorId: return node == kRoot ? id() : 0;
        case kRevisionId: return node == kRoot ? 0x0010'0101 : 0;
        case kSubordinateNodes:
            return node == kRoot       ? kFunction << 16 | 1
                   : node == kFunction ? kDac << 16 | (nodeCount() - kDac)
                                       : 0;
        case kFunctionType: return node == kFunction ? 1 : 0;  // Audio
        case kWidgetCapabilities: return widgetCapabilities(node);
        case kSizesAndRates: return hasFormats ? kSixteenBitsAt8To96kHz : 0;
        case kStreamFormats: return hasFormats ? 1 : 0;  // PCM
        case kPinCapabilities: return node == kOutputPin ? 1 << 4 : node == kInputPin ? 1 << 5 : 0;
        case kInputAmplifier:
        case kOutputAmplifier:
            return hasAmplifier(node, number == kOutputAmplifier) ? kAmplifierCapabilities : 0;
        case kConnectionCount: return (widgetCapabilities(node) & kHasConnections) != 0 ? 1 : 0;
        case kPowerStates: return node == kFunction ? 0b1001 : 0;  // D0 and D3
        default: return 0;
    }
}

// 7.3.3.7
void Codec::setAmplifier(unsigned node, u16 payload) {
    if ((bitSet(payload, 15) && hasAmplifier(node, true)) ||
        (bitSet(payload, 14) && hasAmplifier(node, false))) {
        for (const unsigned side : {0, 1}) {
            if (bitSet(payload, 13 - side)) {
                nodes_[node].amplifier[side] = payload;
            }
        }
    }
}

std::optional<u32> Codec::answerLongVerb(unsigned node, unsigned verb, u8 payload) {
    Controls& controls = nodes_[node];
    const bool gets = (verb & kGets) != 0, isPin = node == kOutputPin || node == kInputPin;
    const auto access = [&](u8& control, u8 mask) { return gets ? control : (control = payload & mask, 0); };
    if (const unsigned byte = (verb & ~kGets) - (isPin ? kSetConfiguration : kSetSubsystem); byte < 4) {
        if (!gets) {
            controls.identity = (controls.identity & ~(0xffU << 8 * byte)) | u32{payload} << 8 * byte;
        }
        return gets ? controls.identity : 0;
    }
    switch (verb) {
        case kGetParameter: return parameter(node, payload);
        case kGetConnectionList:
            return payload >= 4 ? 0 : node == kOutputPin ? kDac : node == kAdc ? kInputPin : 0;
        case kSetPowerState | kGets: return controls.powerState << 4 | controls.powerState;
        case kSetPinSense | kGets: return isPin ? 1U << 31 : 0;  // Something is plugged in.
        case kResetFunction: resetFunction(); return 0;
        default: break;
    }
    switch (verb & ~kGets) {
        case kSetPowerState: return access(controls.powerState, 0x03);
        case kSetStream: return access(controls.streamAndChannel, 0xff);
        case kSetPinControl: return access(controls.pinControl, node == kOutputPin ? kPinOutput : kPinInput);
        case kSetUnsolicited: return access(controls.unsolicited, 0xbf);
        case kSetConnection:  // There is nothing to choose with these.
        case kSetInputLine:
        case kSetPinSense:
        case kSetExternalAmplifier: return 0;
        default: return std::nullopt;
    }
}

u32 Codec::answer(unsigned node, u32 verb) {
    if (node >= nodeCount()) {
        log().error("a verb for node {}, which the codec lacks", node);
        return 0;
    }
    Controls& controls = nodes_[node];
    switch (verb >> 16) {
        case kSetFormat: controls.format = verb; return 0;
        case kGetFormat: return controls.format;
        case kSetAmplifier: setAmplifier(node, verb); return 0;
        case kGetAmplifier:
            return hasAmplifier(node, bitSet(verb, 15)) ? controls.amplifier[bitSet(verb, 13) ? 0 : 1] : 0;
        default: break;
    }
    const std::optional<u32> response = answerLongVerb(node, verb >> 8, verb);
    if (!response) {
        log().error("node {} has no verb {:#x}", node, verb >> 8);
    }
    return response.value_or(0);
}

void Codec::hear(unsigned stream, const emu::Sound& sound) const {
    const Controls& dac = nodes_[kDac];
    if (sink_ == nullptr || stream == 0 || stream != dac.streamAndChannel >> 4U) {
        return;
    }
    std::vector<emu::Sample> samples(sound.samples.begin(), sound.samples.end());
    const bool isOn = nodes_[kOutputPin].pinControl != 0 && nodes_[kFunction].powerState == 0;
    (isOn ? Gain{gainOf(dac.amplifier[0]), gainOf(dac.amplifier[1])} : Gain{0, 0}).apply(samples);
    sink_->play({sound.start, sound.rate, samples});
}

std::vector<emu::Table> Codec::decoded() const {
    constexpr std::array kNames{"DAC", "output pin", "ADC", "input pin"};
    const auto level = [](u8 amplifier) {
        return (amplifier & kMute) != 0 ? "muted" : fmt::format("{} dB", std::min(amplifier - kFullGain, 0));
    };
    emu::Table table{"Widgets", {"node", "kind", "state"}};
    for (unsigned node = kDac; node < nodeCount(); ++node) {
        const Controls& own = nodes_[node];
        table.rows.push_back({std::to_string(node), kNames[node - kDac],
                              node == kDac || node == kAdc
                                  ? fmt::format("stream {}, left {}, right {}", own.streamAndChannel >> 4,
                                                level(own.amplifier[0]), level(own.amplifier[1]))
                                  : (own.pinControl != 0 ? "enabled" : "disabled")});
    }
    table.note = fmt::format("The function is in power state D{}.", nodes_[kFunction].powerState);
    return {table};
}

}  // namespace glassbox::devices::hda

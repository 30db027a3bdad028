#include <fmt/core.h>

#include "devices/models/usually_on.h"
#include "devices/models/workshop.h"
#include "devices/sound/ac97_controller.h"
#include "devices/sound/hda_controller.h"
#include "devices/sound/sb16.h"
#include "emu/base/input_error.h"

namespace glassbox::devices {

namespace {

using emu::InputError;
using Socket = DeviceModel::Socket;
using Type = DeviceProperty::Type;

constexpr u16 kIntel = 0x8086;
constexpr std::array kAudiodevOnly{kAudiodevProperty};

emu::SoundSink* openVoice(Workshop& shop, const DeviceConfig& device) {
    return shop.openVoice(device.get<std::string>(kAudiodevProperty.name));
}

class HdaCard final : public PciFunction {
public:
    HdaCard(emu::Bus& bus, const Identity& identity, hda::Controller& controller, bool hasMsi)
        : PciFunction(bus, identity) {
        constexpr u8 kPowerManagement = 0x01;
        addMemoryBar(0, hda::Controller::kBytes, controller);
        addInterruptPin();
        addDmaPort(controller.dma());
        controller.connect(interruptOrMessageLine());
        // It takes up the place of Intel's own registers, which drivers write to.
        define(addCapability(kPowerManagement, 0x20) + 2, 2, 2, 0);
        if (hasMsi) {
            addMsi();
        }
    }
};

constexpr std::array kHdaProperties{
    DeviceProperty{"msi", Type::Text, "off leaves out MSI"},
    DeviceProperty{"debug", Type::Number, "ignored; see -d guest_errors"},
};
constexpr u32 kNextAddress = UINT32_MAX;
constexpr std::array kCodecProperties{
    kAudiodevProperty,
    DeviceProperty{
        .name = "cad", .type = Type::Number, .meaning = "its address on the link", .usual = kNextAddress},
    DeviceProperty{"mixer", Type::Text, "off leaves out its volume controls"},
    DeviceProperty{"bus", Type::Text, "ignored, as a machine has one controller"},
    DeviceProperty{"debug", Type::Number, "ignored; see -d guest_errors"},
};

void checkHda(const DeviceConfig& config) { isUsuallyOn(config, "msi"); }

void checkCodec(const DeviceConfig& config) {
    isUsuallyOn(config, "mixer");
    if (const u32 address = config.get<u32>("cad");
        address != kNextAddress && address >= hda::Controller::kMostCodecs) {
        throw InputError(fmt::format("cad= is at most {}", hda::Controller::kMostCodecs - 1));
    }
}

void addCodecs(Workshop& shop, hda::Controller& controller) {
    using Kind = hda::Codec::Kind;
    u32 taken = 0, next = 0;
    for (const DeviceConfig& device : shop.allDevices()) {
        if (!device.is(kHdaOutput) && !device.is(kHdaDuplex) && !device.is(kHdaMicro)) {
            continue;
        }
        const u32 address = device.get<u32>("cad") != kNextAddress ? device.get<u32>("cad") : next;
        if (address >= hda::Controller::kMostCodecs || bitSet(taken, address)) {
            throw InputError(
                fmt::format("-device {}: the codec address {} is not free", device.model().name, address));
        }
        taken |= 1 << address;
        next = address + 1;
        const Kind kind = device.is(kHdaOutput)   ? Kind::Output
                          : device.is(kHdaDuplex) ? Kind::Duplex
                                                  : Kind::Micro;
        controller.attach(address,
                          shop.make<hda::Codec>(fmt::format("-codec{}", address), kind,
                                                isUsuallyOn(device, "mixer"), openVoice(shop, device)));
    }
}

void makeHda(Workshop& shop) {
    const Workshop::Supplies& supplies = shop.supplies();
    auto& controller = shop.make<hda::Controller>("", supplies.bus, supplies.clock);
    for (unsigned index = 0; index < hda::Controller::kStreamCount; ++index) {
        controller.attach(shop.make<hda::Stream>(fmt::format("-stream{}", index), supplies.clock, controller,
                                                 index, index >= hda::Controller::kInputCount));
    }
    addCodecs(shop, controller);
    const PciFunction::Identity ich6{kIntel, 0x2668, 0x04'03'00, 1}, ich9{kIntel, 0x293e, 0x04'03'00, 3};
    shop.plug(shop.make<HdaCard>("-pci", supplies.bus, shop.config().is(kIntelHda) ? ich6 : ich9, controller,
                                 isUsuallyOn(shop.config(), "msi")));
}

constexpr DeviceModel hdaModel(std::string_view name, std::string_view description) {
    return {.name = name,
            .description = description,
            .properties = kHdaProperties,
            .make = makeHda,
            .check = checkHda,
            .isSingle = true,
            .stateName = name};
}

constexpr DeviceModel codecModel(std::string_view name, std::string_view description) {
    return {.name = name,
            .description = description,
            .socket = Socket::Board,
            .properties = kCodecProperties,
            .check = checkCodec};
}

class Ac97Card final : public PciFunction {
public:
    Ac97Card(emu::Bus& bus, ac97::Codec& codec, ac97::Controller& controller)
        : PciFunction(bus, {kIntel, 0x2415, 0x04'01'00, 1}) {
        addPortBar(0, ac97::Codec::kPortCount, codec);
        addPortBar(1, ac97::Controller::kPortCount, controller);
        addInterruptPin();
        addDmaPort(controller.dma());
        controller.connect(interruptLine());
    }
};

void makeAc97(Workshop& shop) {
    using enum ac97::Codec::Path;
    const Workshop::Supplies& supplies = shop.supplies();
    auto& codec = shop.make<ac97::Codec>("-mixer");
    auto& controller = shop.make<ac97::Controller>("", supplies.bus, codec);
    for (const auto& [suffix, path] : {std::pair{"-in", Input}, {"-out", Output}, {"-mic", Microphone}}) {
        controller.attach(
            shop.make<ac97::Channel>(suffix, supplies.clock, controller, codec, path,
                                     path == Output ? openVoice(shop, shop.config()) : nullptr));
    }
    shop.plug(shop.make<Ac97Card>("-pci", supplies.bus, codec, controller));
}

constexpr std::array kSb16Properties{
    kAudiodevProperty,
    DeviceProperty{.name = "iobase", .type = Type::Number, .meaning = "its first port", .usual = 0x220},
    DeviceProperty{.name = "irq", .type = Type::Number, .meaning = "its IRQ: 2, 5, 7, 9 or 10", .usual = 5},
    DeviceProperty{.name = "dma", .type = Type::Number, .meaning = "its channel for 8-bit sound", .usual = 1},
    DeviceProperty{
        .name = "dma16", .type = Type::Number, .meaning = "its channel for 16-bit sound", .usual = 5},
    DeviceProperty{.name = "version", .type = Type::Number, .meaning = "that of its DSP", .usual = 0x0405},
};

u8 irqSettingOf(u32 irq) {
    switch (irq) {
        case 2:
        case 9: return 1;
        case 5: return 2;
        case 7: return 4;
        case 10: return 8;
        default: throw InputError("irq= must be 2, 5, 7, 9 or 10");
    }
}

void checkSb16(const DeviceConfig& config) {
    irqSettingOf(config.get<u32>("irq"));
    if (config.get<u32>("dma") > 3 || config.get<u32>("iobase") > 0xfff0) {
        throw InputError("dma= is at most 3, and iobase= at most 0xfff0");
    }
}

void makeSb16(Workshop& shop) {
    const DeviceConfig& config = shop.config();
    IsaBus& isa = shop.isa();
    const u32 irq = config.get<u32>("irq"), narrow = config.get<u32>("dma"), wide = config.get<u32>("dma16");
    Sb16::Wiring wiring{isa.claimIrq(irq), isa.claimDma(narrow), isa.claimDma(wide), irqSettingOf(irq),
                        static_cast<u8>(1 << narrow | 1 << wide)};
    auto& card = shop.make<Sb16>("", shop.supplies().clock, std::move(wiring), config.get<u32>("version"),
                                 openVoice(shop, config));
    isa.claimPorts(
        {config.get<u32>("iobase") + Sb16::kFirstPort, Sb16::kPortCount, &card, 1, Sb16::kFirstPort});
}

}  // namespace

constinit const DeviceModel kIntelHda =
    hdaModel("intel-hda", "the High Definition Audio controller of the ICH6");
constinit const DeviceModel kIch9IntelHda =
    hdaModel("ich9-intel-hda", "the High Definition Audio controller of the ICH9");
constinit const DeviceModel kHdaOutput = codecModel("hda-output", "an HDA codec with a line out");
constinit const DeviceModel kHdaDuplex =
    codecModel("hda-duplex", "an HDA codec with a line out and a line in");
constinit const DeviceModel kHdaMicro =
    codecModel("hda-micro", "an HDA codec with a speaker and a microphone");
constinit const DeviceModel kAc97{
    .name = "AC97",
    .description = "Intel's 82801AA sound card",
    .properties = kAudiodevOnly,
    .make = makeAc97,
    .stateName = "ac97-{}",
};
constinit const DeviceModel kSb16{
    .name = "sb16",
    .description = "a Sound Blaster 16",
    .socket = Socket::Isa,
    .properties = kSb16Properties,
    .make = makeSb16,
    .check = checkSb16,
    .family = "pc",
    .stateName = "sb16-{}",
};
constinit const DeviceModel kPcSpeaker{
    .name = "isa-pcspk",
    .description = "the PC's loudspeaker",
    .socket = Socket::Board,
    .properties = kAudiodevOnly,
    .family = "pc",
    .isSingle = true,
};

}  // namespace glassbox::devices

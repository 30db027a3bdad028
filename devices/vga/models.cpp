#include <fmt/core.h>

#include <bit>

#include "devices/models/usually_on.h"
#include "devices/vga/aperture.h"
#include "devices/vga/fitting.h"
#include "emu/base/input_error.h"

namespace glassbox::devices {

namespace vga {

void checkMonitor(const DeviceConfig& config) {
    const auto [width, height] = resolutionOf(config);
    if (std::min(width, height) < Resolution::kSmallest || std::max(width, height) > Resolution::kLargest) {
        throw emu::InputError(fmt::format("xres= and yres= must be from {} to {}", Resolution::kSmallest,
                                          Resolution::kLargest));
    }
    isUsuallyOn(config, "edid");
}

Resolution resolutionOf(const DeviceConfig& config) {
    return {config.get<u32>("xres"), config.get<u32>("yres")};
}

Bytes edidOf(const DeviceConfig& config) {
    return isUsuallyOn(config, "edid") ? edidFor(resolutionOf(config)) : Bytes{};
}

RegisterBar& fitVga(Workshop& shop, u32 memoryBytes, Role role) {
    emu::Bus& bus = shop.supplies().bus;
    auto& card = shop.make<Vga>("-ports", shop.supplies().clock, bus.ram(), shop.ownRam(), memoryBytes);
    if (role == Role::Primary) {
        card.addPorts(bus.ports());
    }
    if (role == Role::Primary && shop.hasIsa()) {
        bus.mapDevice(Aperture::kBase, Aperture::kBytes,
                      shop.make<Aperture>("-memory", card.state(), bus.ram(), shop.ownRam()));
    }
    auto& bar =
        shop.make<RegisterBar>("-registers", card, edidOf(shop.config()),
                               role == Role::VbeOnly ? RegisterBar::Modes::VbeOnly : RegisterBar::Modes::All);
    bar.standBefore(shop.show(bar));
    return bar;
}

}  // namespace vga

namespace {

using namespace vga;
using Type = DeviceProperty::Type;

constexpr u64 kLeastMemory = 1 << 20, kMostMemory = 256 << 20;

constexpr std::array kVgaProperties{
    DeviceProperty{.name = "vgamem_mb", .type = Type::Number, .meaning = "its memory, in MiB", .usual = 16},
    kWidthProperty, kHeightProperty, kEdidProperty};
constexpr std::array kBochsProperties{
    DeviceProperty{
        .name = "vgamem", .type = Type::Number, .meaning = "its memory, in bytes", .usual = kMemoryBytes},
    kWidthProperty, kHeightProperty, kEdidProperty};

u64 askedMemory(const DeviceConfig& config) {
    return config.is(kBochsDisplay) ? config.get<u32>("vgamem") : u64{config.get<u32>("vgamem_mb")} << 20;
}

u64 memoryOf(const DeviceConfig& config) { return std::bit_ceil(askedMemory(config)); }

void checkCard(const DeviceConfig& config) {
    checkMonitor(config);
    if (askedMemory(config) < kLeastMemory || askedMemory(config) > kMostMemory) {
        throw emu::InputError("its memory must be from 1 to 256 MiB");
    }
}

template <Role kRole>
void makeCard(Workshop& shop) {
    const u32 bytes = memoryOf(shop.config());
    RegisterBar& registers = fitVga(shop, bytes, kRole);
    shop.plug(shop.make<PciCard>("-pci", shop.supplies().bus, shop.ownRam(), bytes, &registers,
                                 kRole == Role::Primary));
}

}  // namespace

constinit const DeviceModel kVga{
    .name = "VGA",
    .description = "the standard VGA, with Bochs's VBE",
    .properties = kVgaProperties,
    .make = makeCard<Role::Primary>,
    .check = checkCard,
    .isSingle = true,
    .stateName = "vga",
    .romName = "vgabios-stdvga.bin",
    .ramBytes = memoryOf,
    .isVga = true,
};
constinit const DeviceModel kSecondaryVga{
    .name = "secondary-vga",
    .description = "the standard VGA without its fixed ports and addresses",
    .properties = kVgaProperties,
    .make = makeCard<Role::Secondary>,
    .check = checkCard,
    .ramBytes = memoryOf,
};
constinit const DeviceModel kBochsDisplay{
    .name = "bochs-display",
    .description = "a frame buffer with Bochs's VBE registers and no VGA",
    .properties = kBochsProperties,
    .make = makeCard<Role::VbeOnly>,
    .check = checkCard,
    .romName = "vgabios-bochs-display.bin",
    .ramBytes = memoryOf,
};

}  // namespace glassbox::devices

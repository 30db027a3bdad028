#include "devices/vga/fitting.h"
#include "devices/virtio/gpu.h"
#include "emu/base/input_error.h"

namespace glassbox::devices {

namespace {

using Type = DeviceProperty::Type;
using virtio::Gpu;

constexpr u32 kVgaBytes = 8 << 20;  // As in QEMU.

constexpr std::array kGpuProperties{
    vga::kWidthProperty,
    vga::kHeightProperty,
    vga::kEdidProperty,
    DeviceProperty{.name = "max_hostmem",
                   .type = Type::Number,
                   .meaning = "the bytes for its images",
                   .usual = 256 << 20},
    DeviceProperty{.name = "max_outputs", .type = Type::Number, .meaning = "it must be 1", .usual = 1},
};

void checkGpu(const DeviceConfig& config) {
    vga::checkMonitor(config);
    if (config.get<u32>("max_outputs") != 1) {
        throw emu::InputError("only max_outputs=1 is supported");
    }
    if (config.get<u32>("max_hostmem") > 1 << 30) {
        throw emu::InputError("max_hostmem= is at most 1 GiB");
    }
}

u64 vgaBytesOf(const DeviceConfig& config) { return config.is(kVirtioVga) ? kVgaBytes : 0; }

u64 ramOf(const DeviceConfig& config) {
    return vgaBytesOf(config) + Gpu::kCursorBytes + roundUp(config.get<u32>("max_hostmem"), ir::kPageSize);
}

void makeGpu(Workshop& shop) {
    const DeviceConfig& config = shop.config();
    Gpu::Setup setup{vga::resolutionOf(config), vga::edidOf(config), shop.ownRam() + vgaBytesOf(config),
                     ramOf(config) - vgaBytesOf(config)};
    if (config.is(kVirtioVga)) {
        setup.vga = {shop.ownRam(), kVgaBytes, &vga::fitVga(shop, kVgaBytes, vga::Role::Primary),
                     vga::RegisterBar::kBytes};
    }
    auto& gpu = shop.make<Gpu>("", shop.supplies().bus, shop.supplies().clock, std::move(setup));
    gpu.standBefore(shop.show(gpu));
    shop.plug(gpu);
}

}  // namespace

constinit const DeviceModel kVirtioGpu{
    .name = "virtio-gpu",
    .description = "a display",
    .socket = DeviceModel::Socket::Virtio,
    .properties = kGpuProperties,
    .make = makeGpu,
    .check = checkGpu,
    .ramBytes = ramOf,
};
constinit const DeviceModel kVirtioVga{
    .name = "virtio-vga",
    .description = "a display that is a VGA too",
    .socket = DeviceModel::Socket::Virtio,
    .properties = kGpuProperties,
    .make = makeGpu,
    .check = checkGpu,
    .isSingle = true,
    .stateName = "virtio-vga",
    .romName = "vgabios-virtio.bin",
    .ramBytes = ramOf,
    .isVga = true,
};

}  // namespace glassbox::devices

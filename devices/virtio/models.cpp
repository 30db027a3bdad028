#include <fmt/core.h>

#include "devices/models/workshop.h"
#include "devices/virtio/block.h"
#include "devices/virtio/console.h"
#include "devices/virtio/entropy.h"
#include "devices/virtio/input.h"
#include "devices/virtio/network.h"
#include "devices/virtio/share.h"
#include "emu/base/input_error.h"

namespace glassbox::devices {

namespace {

using namespace virtio;
using Socket = DeviceModel::Socket;
using Type = DeviceProperty::Type;

template <typename Kind>
void add(Workshop& shop, auto&&... arguments) {
    shop.plug(shop.make<Kind>("", shop.supplies().bus, std::forward<decltype(arguments)>(arguments)...));
}

constexpr std::array kBlockProperties{kDriveProperty, kSerialProperty, kBootIndexProperty};

void makeBlock(Workshop& shop) {
    add<Block>(shop, shop.supplies().clock, BlockStore::open(shop), shop.config().get<std::string>("serial"),
               shop.supplies().revision < 3);
    shop.bootFrom(shop.firmwarePath() + "/disk@0,0");
}

constexpr std::array kNetworkProperties{
    kCardProperties[0],
    kCardProperties[1],
    kBootIndexProperty,
    DeviceProperty{"host_mtu", Type::Number, "the MTU that the driver is advised to use"},
};

void checkNetwork(const DeviceConfig& config) {
    constexpr u32 kLeastMtu = 68;
    if (const u32 mtu = config.get<u32>("host_mtu"); mtu != 0 && (mtu < kLeastMtu || mtu > UINT16_MAX)) {
        throw emu::InputError("host_mtu= goes from 68 to 65535");
    }
}

void makeNetwork(Workshop& shop) {
    add<Network>(shop, shop.supplies().inputs, shop.link(), shop.config().get<emu::MacAddress>("mac"),
                 shop.config().get<u32>("host_mtu"));
}

constexpr std::array kEntropyProperties{DeviceProperty{"rng", Type::EntropySource, "the id of an -object"}};

void makeEntropy(Workshop& shop) { add<Entropy>(shop, shop.supplies().inputs, shop.supplies().random); }

constexpr std::array kPortProperties{
    DeviceProperty{"chardev", Type::Chardev, "the id of a -chardev"},
    DeviceProperty{"bus", Type::Text, "ignored, as a machine has one virtio-serial"},
    DeviceProperty{"name", Type::Text, "by which the guest finds it"},
    DeviceProperty{"nr", Type::WideNumber, "its number"},
};

void makeConsole(Workshop& shop) { add<Console>(shop, shop.supplies().inputs, shop.consolePorts()); }

constexpr std::array kShareProperties{
    DeviceProperty{"fsdev", Type::Folder, "the id of an -fsdev", true},
    DeviceProperty{"mount_tag", Type::Text, "the name by which the guest mounts it", true},
};

void checkShare(const DeviceConfig& config) {
    if (config.get<std::string>("mount_tag").size() > Share::kMostTagBytes) {
        throw emu::InputError(fmt::format("a mount tag has at most {} bytes", Share::kMostTagBytes));
    }
}

void makeShare(Workshop& shop) {
    add<Share>(shop, shop.supplies().inputs, shop.openFolder(), shop.config().get<std::string>("mount_tag"),
               shop.supplies().revision);
}

void makeKeyboard(Workshop& shop) { add<KeyboardInput>(shop, shop.supplies().inputs); }
void makeMouse(Workshop& shop) { add<PointerInput>(shop, shop.supplies().inputs, emu::channel::kMouse); }
void makeTablet(Workshop& shop) { add<PointerInput>(shop, shop.supplies().inputs, emu::channel::kPointer); }

}  // namespace

constinit const DeviceModel kVirtioBlock{
    .name = "virtio-blk",
    .description = "a disk",
    .socket = Socket::Virtio,
    .properties = kBlockProperties,
    .make = makeBlock,
    .hasLegacy = true,
    .firmwareName = "scsi",
};
constinit const DeviceModel kVirtioNetwork{
    .name = "virtio-net",
    .description = "a network card",
    .socket = Socket::Virtio,
    .properties = kNetworkProperties,
    .make = makeNetwork,
    .check = checkNetwork,
    .hasLegacy = true,
    .romName = "efi-virtio.rom",
};
constinit const DeviceModel kVirtioEntropy{
    .name = "virtio-rng",
    .description = "random numbers",
    .socket = Socket::Virtio,
    .properties = kEntropyProperties,
    .make = makeEntropy,
    .isSingle = true,
    .hasLegacy = true,
};
constinit const DeviceModel kVirtioSerial{
    .name = "virtio-serial",
    .description = "a controller for virtconsole and virtserialport",
    .socket = Socket::Virtio,
    .make = makeConsole,
    .hasLegacy = true,
};
constinit const DeviceModel kVirtioConsolePort{
    .name = "virtconsole",
    .description = "a console on virtio-serial",
    .socket = Socket::Stream,
    .properties = kPortProperties,
};
constinit const DeviceModel kVirtioSerialPort{
    .name = "virtserialport",
    .description = "a port on virtio-serial",
    .socket = Socket::Stream,
    .properties = kPortProperties,
};
constinit const DeviceModel kVirtioShare{
    .name = "virtio-9p",
    .description = "a shared folder",
    .socket = Socket::Virtio,
    .properties = kShareProperties,
    .make = makeShare,
    .check = checkShare,
    .hasLegacy = true,
};
constinit const DeviceModel kVirtioKeyboard{
    .name = "virtio-keyboard",
    .description = "a keyboard",
    .socket = Socket::Virtio,
    .make = makeKeyboard,
    .isSingle = true,
};
constinit const DeviceModel kVirtioMouse{
    .name = "virtio-mouse",
    .description = "a mouse",
    .socket = Socket::Virtio,
    .make = makeMouse,
    .isSingle = true,
};
constinit const DeviceModel kVirtioTablet{
    .name = "virtio-tablet",
    .description = "a tablet",
    .socket = Socket::Virtio,
    .make = makeTablet,
    .isSingle = true,
};

}  // namespace glassbox::devices

#include "devices/scsi/models.h"

#include "devices/models/device_bus.h"
#include "devices/scsi/cdrom.h"
#include "devices/scsi/hard_disk.h"
#include "devices/scsi/virtio_adapter.h"
#include "devices/storage/block_sizes.h"
#include "emu/base/input_error.h"

namespace glassbox::devices {

scsi::Unit& scsi::makeUnit(Workshop& shop, std::string_view suffix, bool isCdrom, bool isRemovable) {
    constexpr std::size_t kMostSerialBytes = 36;
    const std::optional<DriveFacts> drive = shop.driveFacts();
    const bool hasMedium = drive && !drive->path.empty();
    if (!isCdrom && !hasMedium) {
        throw emu::InputError("a disk needs a drive with a file");
    }
    std::string serial = shop.config().get<std::string>("serial");
    if (serial.empty()) {
        serial = drive ? drive->id : "GB";
    }
    serial.resize(std::min(serial.size(), kMostSerialBytes));
    std::shared_ptr<emu::Disk> disc = isCdrom && hasMedium ? shop.openDisk() : nullptr;
    if (isCdrom && drive) {
        disc =
            shop.make<Tray>("-tray", shop.supplies().inputs, Tray::Label{drive->id, drive->path, true}, disc)
                .asMedium();
    }
    return shop.make<Unit>(suffix, [&](Link& link) -> std::unique_ptr<CommandSet> {
        if (isCdrom) {
            return std::make_unique<Cdrom>(link, disc, serial);
        }
        return std::make_unique<HardDisk>(link, BlockStore::open(shop), serial, isRemovable);
    });
}

namespace {

using scsi::VirtioAdapter;
using Type = DeviceProperty::Type;

constexpr std::string_view kBusKind = "scsi";

constexpr std::array kAdapterProperties{
    kControllerIdProperty,
    DeviceProperty{"num_queues", Type::Number, "how many queues of requests it has", false, 1},
};

void checkAdapter(const DeviceConfig& config) {
    if (config.get<u32>("num_queues") - 1 >= VirtioAdapter::kMostRequestQueues) {
        throw emu::InputError(fmt::format("num_queues is from 1 to {}", VirtioAdapter::kMostRequestQueues));
    }
}

void makeAdapter(Workshop& shop) {
    auto& adapter = shop.make<VirtioAdapter>("", shop.supplies().bus, shop.supplies().clock,
                                             shop.config().get<u32>("num_queues"));
    shop.plug(adapter);
    offerBus(shop, kBusKind, adapter);
}

constexpr std::array kDiskProperties{
    kDriveProperty,
    DeviceProperty{"bus", Type::Text, "the id of a controller, with .0 after it"},
    DeviceProperty{"channel", Type::Number, "it must be 0"},
    DeviceProperty{"scsi-id", Type::WideNumber, "its target; without it, the first that is free"},
    DeviceProperty{"lun", Type::Number, "its logical unit number"},
    kSerialProperty,
    kBootIndexProperty,
    kLogicalBlockProperty,
    kPhysicalBlockProperty,
};
// It may be empty, and has one size of block.
constexpr auto kCdromProperties = [] {
    std::array<DeviceProperty, kDiskProperties.size() - 2> properties{};
    std::copy_n(kDiskProperties.begin(), properties.size(), properties.begin());
    properties.front().isRequired = false;
    return properties;
}();

void checkUnit(const DeviceConfig& config) {
    if (config.get<u32>("channel") != 0) {
        throw emu::InputError("there is only channel 0");
    }
    if (config.is(kScsiDisk)) {
        checkBlockSizes(config);
    }
}

template <bool kIsCdrom>
void attachUnit(Workshop& shop) {
    const DeviceBus bus = findBus(shop, kBusKind, "virtio-scsi");
    const u32 lun = shop.config().get<u32>("lun");
    const u32 target = dynamic_cast<scsi::Bus&>(*bus.owner)
                           .attach(scsi::makeUnit(shop, "", kIsCdrom, false),
                                   shop.config().get<std::optional<u64>>("scsi-id"), lun);
    shop.bootFrom(fmt::format("{}/channel@0/disk@{:x},{:x}", bus.firmwarePath, target, lun));
}

}  // namespace

constinit const DeviceModel kVirtioScsi{
    .name = "virtio-scsi",
    .description = "a SCSI controller",
    .socket = DeviceModel::Socket::Virtio,
    .properties = kAdapterProperties,
    .make = makeAdapter,
    .check = checkAdapter,
    .hasLegacy = true,
    .firmwareName = "scsi",
};
constinit const DeviceModel kScsiDisk{
    .name = "scsi-hd",
    .description = "a SCSI disk",
    .socket = DeviceModel::Socket::Child,
    .properties = kDiskProperties,
    .make = attachUnit<false>,
    .check = checkUnit,
};
constinit const DeviceModel kScsiCdrom{
    .name = "scsi-cd",
    .description = "a SCSI CD-ROM drive",
    .socket = DeviceModel::Socket::Child,
    .properties = kCdromProperties,
    .make = attachUnit<true>,
    .check = checkUnit,
};

}  // namespace glassbox::devices

#include "devices/models/device_bus.h"
#include "devices/nvme/card.h"
#include "devices/storage/block_sizes.h"

namespace glassbox::devices {

namespace {

using nvme::Controller;
using Type = DeviceProperty::Type;

constexpr std::string_view kBusKind = "nvme-bus";

constexpr std::array kControllerProperties{
    DeviceProperty{kDriveProperty.name, Type::Drive, "the id of a -drive with if=none, for namespace 1"},
    DeviceProperty{kSerialProperty.name, Type::Text, kSerialProperty.meaning, true},
    kLogicalBlockProperty,
    kPhysicalBlockProperty,
    kBootIndexProperty,
    kControllerIdProperty,
};
constexpr std::array kNamespaceProperties{
    kDriveProperty,
    DeviceProperty{"bus", Type::Text, "the id of a controller"},
    DeviceProperty{"nsid", Type::Number, "its number; without it, the first that is free"},
    kLogicalBlockProperty,
    kPhysicalBlockProperty,
    kBootIndexProperty,
};

void addNamespace(Workshop& shop, Controller& controller, u32 wantedId, const std::string& controllerPath) {
    const u32 id = controller.addNamespace(wantedId, BlockStore::open(shop));
    shop.bootFrom(fmt::format("{}/namespace@{:x},0", controllerPath, id));
}

void makeController(Workshop& shop) {
    const Workshop::Supplies& s = shop.supplies();
    const std::string serial = shop.config().get<std::string>("serial").substr(0, Controller::kSerialBytes);
    auto& controller = shop.make<Controller>("", s.bus, s.clock, serial, s.endSlice);
    auto& table = shop.make<MsixTable>("-msix", Controller::kQueueCount);
    shop.plug(shop.make<nvme::Card>("-pci", s.bus, controller, table));
    offerBus(shop, kBusKind, controller);
    if (shop.driveFacts()) {
        addNamespace(shop, controller, 1, shop.firmwarePath());
    }
}

void makeNamespace(Workshop& shop) {
    const DeviceBus bus = findBus(shop, kBusKind, "nvme,serial=1");
    addNamespace(shop, dynamic_cast<Controller&>(*bus.owner), shop.config().get<u32>("nsid"),
                 bus.firmwarePath);
}

}  // namespace

constinit const DeviceModel kNvme{
    .name = "nvme",
    .description = "an NVM Express controller",
    .properties = kControllerProperties,
    .make = makeController,
    .check = checkBlockSizes,
    .firmwareName = "pci8086,5845",  // OVMF knows namespaces only under this name.
};
constinit const DeviceModel kNvmeNamespace{
    .name = "nvme-ns",
    .description = "a namespace of an NVM Express controller",
    .socket = DeviceModel::Socket::Child,
    .properties = kNamespaceProperties,
    .make = makeNamespace,
    .check = checkBlockSizes,
};

}  // namespace glassbox::devices

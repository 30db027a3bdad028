#include "devices/scsi/models.h"
#include "devices/models/device_bus.h"
#include "devices/storage/block_sizes.h"
#include "devices/usb/ehci.h"
#include "devices/usb/hid.h"
#include "devices/usb/hub.h"
#include "devices/usb/storage.h"
#include "devices/usb/uhci.h"
#include "devices/usb/xhci.h"
#include "emu/base/input_error.h"

namespace glassbox::devices {

namespace {

using namespace usb;
using Interface = Card::Interface;
using Type = DeviceProperty::Type;
using emu::InputError;

constexpr std::string_view kBusKind = "usb-bus";

// Controllers

void plugController(Workshop& shop, Controller& controller, const Card::Chip& chip,
                    MsixTable* table = nullptr) {
    controller.afterWork(shop.supplies().endSlice);
    shop.plug(shop.make<Card>("-pci", shop.supplies().bus, chip, controller, table));
}

constexpr std::array kXhciProperties{
    kControllerIdProperty,
    DeviceProperty{"p2", Type::Number, "how many ports of USB 2 it has", false, 4},
    DeviceProperty{"p3", Type::Number, "how many ports of USB 3 it has", false, 4},
    DeviceProperty{"msi", Type::Text, "off takes MSI away"},
    DeviceProperty{"msix", Type::Text, "off takes MSI-X away"},
};

void checkXhci(const DeviceConfig& config) {
    const u32 most = std::max(config.get<u32>("p2"), config.get<u32>("p3"));
    if (most == 0 || most > Xhci::kMostPortsOfKind) {
        throw InputError(fmt::format("p2 and p3 are at most {}, and not both 0", Xhci::kMostPortsOfKind));
    }
    for (const char* name : {"msi", "msix"}) {
        const auto& value = config.get<std::string>(name);
        if (!value.empty() && value != "on" && value != "off" && value != "auto") {
            throw InputError(fmt::format("{} is on, off or auto", name));
        }
    }
}

template <u16 kVendor, u16 kDevice>
void makeXhci(Workshop& shop) {
    auto& xhci = shop.make<Xhci>("", shop.supplies().bus, shop.supplies().clock, shop.config().get<u32>("p2"),
                                 shop.config().get<u32>("p3"));
    const auto has = [&](std::string_view name) { return shop.config().get<std::string>(name) != "off"; };
    plugController(shop, xhci, {kVendor, kDevice, Interface::Xhci, 1, has("msi")},
                   has("msix") ? &shop.make<MsixTable>("-msix", Xhci::kInterrupterCount) : nullptr);
    offerBus(shop, kBusKind, xhci);
}

constexpr std::array kEhciProperties{kControllerIdProperty};

template <u16 kDevice>
void makeEhci(Workshop& shop) {
    auto& ehci = shop.make<Ehci>("", shop.supplies().bus, shop.supplies().clock);
    plugController(shop, ehci, {0x8086, kDevice, Interface::Ehci, 4});
    offerBus(shop, kBusKind, ehci);
}

constexpr std::array kUhciProperties{
    kControllerIdProperty,
    DeviceProperty{"masterbus", Type::Text, "the bus of the EHCI controller that it is a companion of"},
    DeviceProperty{"firstport", Type::Number, "the first of the two ports that it shares: 0, 2 or 4"},
};

void accompany(Workshop& shop, Uhci& uhci) {
    auto* ehci = dynamic_cast<Ehci*>(findBus(shop, kBusKind, "usb-ehci before it", "masterbus").owner);
    const u32 first = shop.config().get<u32>("firstport");
    if (ehci == nullptr) {
        throw InputError("masterbus must be that of an EHCI controller");
    }
    if (first % Uhci::kPortCount != 0 || first >= Ehci::kPortCount || ehci->ports()[first].onHandOver) {
        throw InputError("firstport is 0, 2 or 4, and differs for each companion");
    }
    uhci.accompany(ehci->ports().subspan(first, Uhci::kPortCount));
    for (Port& port : uhci.ports()) {
        port.companionPath = shop.firmwarePath();
    }
}

template <u16 kDevice, unsigned kPin>
void makeUhci(Workshop& shop) {
    auto& uhci = shop.make<Uhci>("", shop.supplies().bus, shop.supplies().clock);
    plugController(shop, uhci, {0x8086, kDevice, Interface::Uhci, kPin});
    if (shop.config().get<std::string>("masterbus").empty()) {
        return offerBus(shop, kBusKind, uhci);
    }
    try {
        accompany(shop, uhci);
    } catch (const InputError& cause) {
        throw InputError(fmt::format("-device {}: {}", shop.config().model().name, cause.what()));
    }
}

// Devices

struct Socket {
    Port* port;
    std::string name;      // As port= has it.
    std::string hubsPath;  // For firmware: that of its controller or its hub.
    unsigned number, depth;
};

// A hub has only full speed, so in a shared port it is the companion's.
std::string pathOfHubIn(const Socket& socket) {
    const std::string& companion = socket.port->companionPath;
    return companion.empty()
               ? fmt::format("{}/hub@{:x}", socket.hubsPath, socket.number)
               : fmt::format("{}/hub@{:x}", companion, (socket.number - 1) % Uhci::kPortCount + 1);
}

// Those of the controller come first, and then those of its hubs.
std::vector<Socket> socketsOf(const DeviceBus& bus) {
    std::vector<Socket> sockets;
    const auto addAll = [&](PortOwner& owner, const std::string& prefix, const std::string& path,
                            unsigned depth) {
        for (unsigned number = 1; Port & port : owner.ports()) {
            sockets.push_back({&port, fmt::format("{}{}", prefix, number), path, number, depth});
            ++number;
        }
    };
    addAll(dynamic_cast<PortOwner&>(*bus.owner), "", bus.firmwarePath, 0);
    for (std::size_t index = 0; index < sockets.size(); ++index) {
        const Socket socket = sockets[index];
        if (auto* hub = dynamic_cast<Hub*>(socket.port->device)) {
            addAll(*hub, socket.name + ".", pathOfHubIn(socket), socket.depth + 1);
        }
    }
    return sockets;
}

constexpr unsigned kMostHubsInChain = 5;

// It differs for each socket, and has the twelve hex digits that storage needs.
std::string serialAt(Workshop& shop, const Socket& socket) {
    u64 hash = 0;
    for (const char letter : fmt::format("{}:{}", socket.hubsPath, socket.number)) {
        hash = hash * 131 + static_cast<u8>(letter);
    }
    const auto& chosen = shop.config().get<std::string>("serial");
    return chosen.empty() ? fmt::format("{:012X}", hash & lowMask(48)) : chosen;
}

// As in QEMU, a hub takes the last free port, so that there are always more.
Socket chooseSocket(Workshop& shop) {
    const DeviceBus bus = findBus(shop, kBusKind, "qemu-xhci, or -usb");
    const auto& wanted = shop.config().get<std::string>("port");
    std::vector<Socket> sockets = socketsOf(bus);
    if (!wanted.empty()) {
        const auto named = std::ranges::find(sockets, wanted, &Socket::name);
        if (named == sockets.end() || named->port->device != nullptr) {
            throw InputError(fmt::format("port {} of {} {}", emu::quote(wanted), bus.name,
                                         named == sockets.end() ? "does not exist" : "is taken"));
        }
        return *named;
    }
    std::erase_if(sockets, [](const Socket& each) { return each.port->device != nullptr; });
    if (sockets.empty()) {
        throw InputError(fmt::format("every port of {} is taken", bus.name));
    }
    const Socket& first = sockets.front();
    if (sockets.size() > 1 || shop.config().is(kUsbHub) || first.port->slowest != Speed::Full ||
        first.depth == kMostHubsInChain) {
        return first;
    }
    shop.make<Hub>("-hub", "GB" + first.name).plugInto(*first.port);
    return chooseSocket(shop);
}

void plugDevice(usb::Device& device, const Socket& socket) {
    if (device.description().fastest < socket.port->slowest) {
        throw InputError(fmt::format("it has at most {} speed, and port {} takes only devices of {} speed",
                                     nameOf(device.description().fastest), socket.name,
                                     nameOf(socket.port->slowest)));
    }
    device.plugInto(*socket.port);
}

constexpr DeviceProperty kBusProperty{"bus", Type::Text, "the id of a controller, with .0 after it"};
constexpr DeviceProperty kPortProperty{"port", Type::Text, "such as 1, or 1.2 for a port of a hub"};
constexpr std::array kHubProperties{kBusProperty, kPortProperty, kSerialProperty};
constexpr std::array kInputProperties{
    kBusProperty, kPortProperty, kSerialProperty,
    DeviceProperty{"usb_version", Type::Number, "with 1 it has only full speed", false, 2}};
constexpr std::array kStorageProperties{
    kDriveProperty,
    kBusProperty,
    kPortProperty,
    kSerialProperty,
    kBootIndexProperty,
    kLogicalBlockProperty,
    kPhysicalBlockProperty,
    DeviceProperty{"removable", Type::Switch, "it says that its medium can be removed"},
};

void makeHub(Workshop& shop) {
    const Socket socket = chooseSocket(shop);
    if (socket.depth == kMostHubsInChain) {
        throw InputError(fmt::format("a chain has at most {} hubs", kMostHubsInChain));
    }
    plugDevice(shop.make<Hub>("", serialAt(shop, socket)), socket);
}

void checkInput(const DeviceConfig& config) {
    if (config.get<u32>("usb_version") - 1 > 1) {
        throw InputError("usb_version is 1 or 2");
    }
}

template <typename Kind, auto... kArguments>
void makeInput(Workshop& shop) {
    const Socket socket = chooseSocket(shop);
    const Hid::Options options{serialAt(shop, socket),
                               shop.config().get<u32>("usb_version") == 1 ? Speed::Full : Speed::High};
    plugDevice(shop.make<Kind>("", shop.supplies().clock, shop.supplies().inputs, options, kArguments...),
               socket);
}

void makeStorage(Workshop& shop) {
    const Socket socket = chooseSocket(shop);
    const bool isCdrom = shop.driveFacts() && shop.driveFacts()->isCdrom;
    scsi::Unit& unit = scsi::makeUnit(shop, "-unit", isCdrom, shop.config().get<bool>("removable"));
    plugDevice(shop.make<Storage>("", unit, serialAt(shop, socket)), socket);
    shop.bootFrom(fmt::format("{}/storage@{:x}/channel@0/disk@0,0", socket.hubsPath, socket.number));
}

constexpr DeviceModel controller(std::string_view name, std::string_view description,
                                 std::string_view stateName, std::span<const DeviceProperty> properties,
                                 void (*make)(Workshop&), void (*check)(const DeviceConfig&) = nullptr) {
    return {.name = name,
            .description = description,
            .properties = properties,
            .make = make,
            .check = check,
            .stateName = stateName,
            .firmwareName = "usb"};
}

constexpr DeviceModel device(std::string_view name, std::string_view description, void (*make)(Workshop&),
                             std::span<const DeviceProperty> properties,
                             void (*check)(const DeviceConfig&) = nullptr) {
    return {.name = name,
            .description = description,
            .socket = DeviceModel::Socket::Child,
            .properties = properties,
            .make = make,
            .check = check};
}

}  // namespace

constinit const DeviceModel kQemuXhci =
    controller("qemu-xhci", "a USB 3 controller", "", kXhciProperties, makeXhci<0x1b36, 0x000d>, checkXhci);
constinit const DeviceModel kNecXhci = controller("nec-usb-xhci", "NEC's USB 3 controller", "",
                                                  kXhciProperties, makeXhci<0x1033, 0x0194>, checkXhci);
constinit const DeviceModel kIch4Ehci =
    controller("usb-ehci", "the USB 2 controller of ICH4", "", kEhciProperties, makeEhci<0x24cd>);
constinit const DeviceModel kIch9Ehci1 = controller("ich9-usb-ehci1", "the first USB 2 controller of ICH9",
                                                    "ich9-usb-ehci1-{}", kEhciProperties, makeEhci<0x293a>);
constinit const DeviceModel kIch9Ehci2 = controller("ich9-usb-ehci2", "the second USB 2 controller of ICH9",
                                                    "ich9-usb-ehci2-{}", kEhciProperties, makeEhci<0x293c>);
constinit const DeviceModel kPiix3Uhci =
    controller("piix3-usb-uhci", "the USB 1 controller of PIIX3", "", kUhciProperties, makeUhci<0x7020, 4>);
constinit const DeviceModel kPiix4Uhci =
    controller("piix4-usb-uhci", "the USB 1 controller of PIIX4", "", kUhciProperties, makeUhci<0x7112, 4>);
constinit const DeviceModel kIch9Uhci1 =
    controller("ich9-usb-uhci1", "a USB 1 controller of ICH9", "ich9-usb-uhci1-{}", kUhciProperties,
               makeUhci<0x2934, 1>);
constinit const DeviceModel kIch9Uhci2 =
    controller("ich9-usb-uhci2", "a USB 1 controller of ICH9", "ich9-usb-uhci2-{}", kUhciProperties,
               makeUhci<0x2935, 2>);
constinit const DeviceModel kIch9Uhci3 =
    controller("ich9-usb-uhci3", "a USB 1 controller of ICH9", "ich9-usb-uhci3-{}", kUhciProperties,
               makeUhci<0x2936, 3>);
constinit const DeviceModel kIch9Uhci4 =
    controller("ich9-usb-uhci4", "a USB 1 controller of ICH9", "ich9-usb-uhci4-{}", kUhciProperties,
               makeUhci<0x2937, 1>);
constinit const DeviceModel kIch9Uhci5 =
    controller("ich9-usb-uhci5", "a USB 1 controller of ICH9", "ich9-usb-uhci5-{}", kUhciProperties,
               makeUhci<0x2938, 2>);
constinit const DeviceModel kIch9Uhci6 =
    controller("ich9-usb-uhci6", "a USB 1 controller of ICH9", "ich9-usb-uhci6-{}", kUhciProperties,
               makeUhci<0x2939, 3>);

constinit const DeviceModel kUsbHub =
    device("usb-hub", "a USB hub with eight ports", makeHub, kHubProperties);
constinit const DeviceModel kUsbKeyboard =
    device("usb-kbd", "a USB keyboard", makeInput<Keyboard>, kInputProperties, checkInput);
constinit const DeviceModel kUsbMouse =
    device("usb-mouse", "a USB mouse", makeInput<Pointer, false>, kInputProperties, checkInput);
constinit const DeviceModel kUsbTablet =
    device("usb-tablet", "a USB tablet", makeInput<Pointer, true>, kInputProperties, checkInput);
constinit const DeviceModel kUsbStorage =
    device("usb-storage", "a USB disk or CD-ROM drive", makeStorage, kStorageProperties, checkBlockSizes);

}  // namespace glassbox::devices

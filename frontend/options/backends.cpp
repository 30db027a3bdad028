#include "frontend/options/backends.h"

#include <fmt/core.h>

#include <filesystem>

#include "frontend/base/qemu_names.h"

namespace glassbox::frontend {

using devices::DeviceConfig;
using emu::InputError, emu::quote;
using Socket = devices::DeviceModel::Socket;
using Type = devices::DeviceProperty::Type;

namespace {

constexpr std::string_view kFolderProperties = "fsdriver id path security_model readonly multidevs";

void requireId(std::string_view flag, const std::string& id, std::span<const std::string> ids) {
    if (std::ranges::count(ids, id) == 0) {
        throw InputError(fmt::format("no {} has the id {}{}", flag, quote(id), suggestion(id, ids)));
    }
}

devices::PciAddress parsePciAddress(const std::string& text) {
    devices::PciAddress address{};
    if (!(scans(text, "%4x%n", &address.slot) ||
          scans(text, "%4x.%3x%n", &address.slot, &address.function)) ||
        address.slot > 31 || address.function > 7) {
        throw InputError("expected addr=SLOT or addr=SLOT.FUNCTION, in hex up to 1f.7");
    }
    return address;
}

// The N of bus=PREFIX.N
std::optional<u32> busNumber(const PropertyList& list, std::string_view prefix) {
    const std::optional<std::string> name = list.text("bus");
    u32 number = 0;
    if (name && !(name->starts_with(prefix) && scans(name->substr(prefix.size()), ".%2u%n", &number))) {
        throw InputError(fmt::format("there is no bus {}; expected bus={}.N", quote(*name), prefix));
    }
    return name ? std::optional{number} : std::nullopt;
}

void placeOnPci(const PropertyList& list, devices::Placement& place) {
    list.choice("bus", "pci.0 pcie.0");
    list.isOn("multifunction");
    place.vectors = list.number("vectors");
    place.romFile = list.text("romfile").value_or(place.romFile);
    place.hasRomBar = list.number("rombar") != 0U;
    if (const std::optional<std::string> address = list.text("addr")) {
        place.pciAddress = parsePciAddress(*address);
    }
    place.hasLegacy &= list.text("disable-legacy") == "auto" || list.isOn("disable-legacy") != true;
    place.hasModern = list.isOn("disable-modern") != true;
    if (!place.hasLegacy && !place.hasModern) {
        throw InputError("it needs the legacy or the modern interface");
    }
}

emu::MacAddress parseMac(const std::optional<std::string>& text, const devices::BoardConfig& board) {
    emu::MacAddress mac{0x52, 0x54, 0x00, 0x12, 0x34, 0x56};  // QEMU's
    auto& [a, b, c, d, e, f] = mac;
    f += std::ranges::count_if(board.devices,
                               [](const DeviceConfig& other) { return other.model().isCard(); });
    if (text && !scans(*text, "%2hhx%*1[:-]%2hhx%*1[:-]%2hhx%*1[:-]%2hhx%*1[:-]%2hhx%*1[:-]%2hhx%n", &a, &b,
                       &c, &d, &e, &f)) {
        throw InputError("expected an address such as mac=52:54:00:12:34:56");
    }
    return mac;
}

std::string claimNetwork(const std::optional<std::string>& id, const devices::BoardConfig& board) {
    if (!id) {
        return "";
    }
    std::vector<std::string> ids;
    std::ranges::transform(board.networks, std::back_inserter(ids), &devices::NetworkConfig::id);
    requireId("-netdev", *id, ids);
    if (std::ranges::any_of(board.devices,
                            [&](const auto& other) { return other.idOf(Type::Network) == id; })) {
        throw InputError(fmt::format("the netdev {} has two cards", quote(*id)));
    }
    return *id;
}

DriveRequest& claimDrive(const PropertyList& list, DriveList& drives) {
    DriveRequest& drive = drives.claim(list.required("drive"));
    drive.bootIndex = list.text("bootindex") == "-1" ? std::nullopt : list.number("bootindex");
    return drive;
}

}  // namespace

std::string requireFolder(std::string path) {
    if (std::error_code error; !std::filesystem::is_directory(path, error)) {
        throw InputError(fmt::format("{}: {}", quote(path), error ? error.message() : "not a folder"));
    }
    return path;
}

void Backends::addFolder(std::string_view properties) {
    const PropertyList list{properties, "fsdriver"};
    list.allowOnly(kFolderProperties);
    addFolder(list, list.required("id"));
}

std::string Backends::addSharedFolder(std::string_view properties) {
    const PropertyList list{properties, "fsdriver"};
    list.allowOnly(fmt::format("{} mount_tag", kFolderProperties));
    const std::string tag = list.required("mount_tag"), id = list.text("id").value_or(tag);
    addFolder(list, id);
    return fmt::format("virtio-9p-pci,fsdev={},mount_tag={}", escapeCommas(id), escapeCommas(tag));
}

void Backends::addFolder(const PropertyList& list, const std::string& id) {
    using enum emu::FolderSpec::Security;
    constexpr std::array kModels{None, Passthrough, Mapped, Mapped};
    list.choice("fsdriver", "local");
    list.choice("multidevs", "remap warn");
    const emu::FolderSpec folder{
        requireFolder(list.required("path")),
        kModels[list.choice("security_model", "none passthrough mapped mapped-xattr").value_or(0)],
        list.isOn("readonly").value_or(false)};
    if (!folders_.emplace(id, folder).second) {
        throw InputError("there is a folder with that id already");
    }
}

// Whichever it names, the numbers follow from the machine's entropy.
void Backends::addObject(std::string_view properties) {
    const PropertyList list{properties, "qom-type"};
    if (const std::string type = list.required("qom-type"); type != "rng-random" && type != "rng-builtin") {
        refuseIfQemus(QemuName::Object, type);
    }
    list.choice("qom-type", "rng-random rng-builtin");
    list.allowOnly("qom-type id filename");
    list.choice("filename", "/dev/urandom /dev/random");
    entropySources_.push_back(list.required("id"));
}

const emu::FolderSpec& Backends::folderWith(const std::string& id) const {
    std::vector<std::string> ids;
    std::ranges::transform(folders_, std::back_inserter(ids), [](const auto& entry) { return entry.first; });
    requireId("-fsdev", id, ids);
    return folders_.at(id);
}

devices::Placement Backends::placementOf(const DeviceRequest& request) const {
    devices::Placement place = request.name.place;
    if (place.isOnPci) {
        place.romFile = request.name.model->romName.empty() ? "" : kUsualRom;
        placeOnPci(request.properties, place);
    } else {
        place.mmioSlot = busNumber(request.properties, "virtio-mmio-bus");
        place.hasLegacy = hasLegacyMmio_;
        place.hasModern = !hasLegacyMmio_;
    }
    return place;
}

DeviceConfig Backends::configure(const DeviceRequest& request, DriveList& drives,
                                 const devices::BoardConfig& board) const {
    const PropertyList& list = request.properties;
    const devices::DeviceModel& model = *request.name.model;
    DeviceConfig device{model};
    if (model.socket == Socket::Pci || model.socket == Socket::Virtio) {
        device.place = placementOf(request);
    }
    for (const devices::DeviceProperty& property : model.properties) {
        const std::string_view key = property.name;
        const std::optional<std::string> text = property.isRequired ? list.required(key) : list.text(key);
        switch (property.type) {
            case Type::Text: device.set(key, text.value_or("")); break;
            case Type::Number: device.set(key, list.number(key).value_or(property.usual)); break;
            case Type::WideNumber:
                device.set(key, text ? std::optional{parseCount(*text)} : std::nullopt);
                break;
            case Type::Switch: device.set(key, list.isOn(key) == true); break;
            case Type::Mac: device.set(key, parseMac(text, board)); break;
            case Type::Drive:
                if (text) {
                    DriveRequest& drive = claimDrive(list, drives);
                    drive.isCdrom |= device.is(devices::kScsiCdrom);
                    device.set(key, drive.id);
                }
                break;
            case Type::Network: device.set(key, claimNetwork(text, board)); break;
            case Type::Folder: device.set(key, folderWith(text.value_or(""))); break;
            case Type::EntropySource:
                if (text) {
                    requireId("-object", *text, entropySources_);
                }
                break;
            case Type::BootIndex:
                if (model.isCard() && text != "-1") {
                    device.place.bootIndex = list.number(key);
                }
                break;
            case Type::Chardev: break;
        }
    }
    device.check();
    return device;
}

void Backends::plugIde(const DeviceRequest& request, DriveList& drives) {
    const PropertyList& list = request.properties;
    const bool isCdrom = request.name.model == &devices::kIdeCdrom;
    DriveRequest& drive = isCdrom && !list.text("drive") ? drives.add("", {}, {}) : claimDrive(list, drives);
    drive.interface = DriveRequest::Interface::Ide;
    drive.isCdrom = isCdrom;
    drive.place.reset();
    drive.busNumber = busNumber(list, "ide");
    drive.unit = list.number("unit");
    drive.serial = list.text("serial").value_or("");
}

}  // namespace glassbox::frontend

#include "frontend/options/drive_flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "emu/host/fat/folder_name.h"
#include "frontend/options/block_nodes.h"

namespace glassbox::frontend {

using devices::DriveConfig;
using emu::DiskSpec, emu::InputError, emu::quote;
using Interface = DriveRequest::Interface;

namespace {

// In the order of the enum.
constexpr std::string_view kInterfaceNames = "ide floppy pflash virtio none";

struct Capacity {
    std::string_view drive;
    u32 count, perBus;
};

Capacity capacityOf(Interface interface, const devices::Board& board) {
    const bool isPc = board.family == "pc", hasAhci = board.name == "q35";
    switch (interface) {
        case Interface::Ide: return {"IDE drive", hasAhci ? 6U : (isPc ? 4 : 0), hasAhci ? 1U : 2};
        case Interface::Floppy: return {"floppy drive", isPc ? 2U : 0, 2};
        case Interface::Flash: return {"flash drive", 2, 2};
        default: return {"virtio drive", 32, 32};
    }
}

// The keys of -drive that are not those of a node.
constexpr std::string_view kDriveKeys =
    "if index bus unit id media readonly snapshot cache aio werror rerror";

// Without file=, the properties may describe a stack of nodes, as those of -blockdev do.
std::optional<std::string> nodeIn(std::string_view properties, const PropertyList& list) {
    if (list.text("file") ||
        !(list.text("driver") || list.text("file.driver") || list.text("file.filename"))) {
        return std::nullopt;
    }
    const std::vector<std::string> others = splitAtSpaces(fmt::format("{} format", kDriveKeys));
    std::string node = "driver=" + escapeCommas(list.text("format").value_or("raw"));
    for (const Property& item : parseProperties(properties, "")) {
        if (std::ranges::count(others, item.key.empty() ? item.value : item.key) == 0) {
            node += "," + escapeCommas(item.text());
        }
    }
    return node;
}

DiskSpec parseImage(const PropertyList& list) {
    list.allowOnly(
        fmt::format("file format driver node-name read-only discard detect-zeroes cache.direct "
                    "cache.no-flush file.locking {}",
                    kDriveKeys));
    DiskSpec disk{.path = list.text("file").value_or(""),
                  .isLocked = list.choice("file.locking", "off on auto") != 0U};
    if (const auto format = list.choice(list.text("driver") ? "driver" : "format", "raw qcow2")) {
        disk.format = format == 0U ? DiskSpec::Format::Raw : DiskSpec::Format::Qcow2;
    }
    return disk;
}

void parseUse(const PropertyList& list, DiskSpec& disk) {
    using enum DiskSpec::Cache;
    constexpr std::array kCaches{WriteBack, WriteBack, WriteThrough, WriteThrough, Unsafe};
    if (const auto mode = list.choice("cache", "writeback none writethrough directsync unsafe")) {
        disk.cache = kCaches[*mode];
    }
    parseImageOptions(list, disk);
    // Errors always go to the guest.
    list.choice("werror", "report");
    list.choice("rerror", "report");
}

}  // namespace

DiskSpec DriveList::parseNode(std::string_view properties) {
    return parseBlockNode(properties, [this](const std::string& name) {
        DiskSpec disk = claim(name).disk;
        std::erase_if(drives_, [&](const DriveRequest& drive) { return drive.id == name; });
        return disk;
    });
}

void DriveList::addNode(std::string_view description) {
    const std::string properties = flattenJson(description);
    const std::string name = PropertyList{properties, "driver"}.required("node-name");
    append({{.disk = parseNode(properties), .id = name}, Interface::None});
}

void DriveList::add(std::string_view properties) {
    const PropertyList list{properties};
    DriveRequest drive;
    const std::optional<std::string> node = nodeIn(properties, list);
    drive.disk = node ? parseNode(*node) : parseImage(list);
    if (node && !list.text("format") && !list.text("driver")) {
        drive.disk.format = DiskSpec::Format::Unstated;
    }
    parseUse(list, drive.disk);
    drive.id = list.text("id").value_or(list.text("node-name").value_or(""));
    drive.isCdrom = list.choice("media", "cdrom disk") == 0U;
    if (const std::optional<unsigned> interface = list.choice("if", kInterfaceNames)) {
        drive.interface = static_cast<Interface>(*interface);
    }
    drive.place = list.number("index");
    drive.busNumber = list.number("bus");
    drive.unit = list.number("unit");
    drive.snapshot = list.isOn("snapshot");
    if (drive.place && (drive.busNumber || drive.unit)) {
        throw InputError("index= cannot go with bus= or unit=");
    }
    append(drive);
}

void DriveList::append(const DriveRequest& drive) {
    if (!drive.id.empty() && std::ranges::count(drives_, drive.id, &DriveConfig::id) != 0) {
        throw InputError("there is a drive with that id already");
    }
    drives_.push_back(drive);
}

DriveRequest& DriveList::add(std::string_view path, std::optional<Interface> interface,
                             std::optional<u32> index, bool isCdrom) {
    drives_.push_back({{.disk = {std::string(path)}, .isCdrom = isCdrom}, interface, index});
    return drives_.back();
}

DriveRequest& DriveList::claim(const std::string& id) {
    const auto drive = std::ranges::find(drives_, id, &DriveConfig::id);
    if (drive == drives_.end()) {
        std::vector<std::string> ids;
        std::ranges::transform(drives_, std::back_inserter(ids), &DriveConfig::id);
        throw InputError(fmt::format("no -drive has the id {}{}", quote(id), suggestion(id, ids)));
    }
    if (drive->interface != Interface::None || drive->isClaimed) {
        throw InputError(
            fmt::format("the drive {} is in use{}", quote(id), drive->isClaimed ? "" : "; give it if=none"));
    }
    drive->isClaimed = true;
    return *drive;
}

void DriveList::claimFlash() {
    for (const auto& [index, id] : flashIds_) {
        try {
            DriveRequest& drive = claim(id);
            drive.interface = Interface::Flash;
            drive.place = index;
        } catch (const InputError& cause) {
            throw InputError(fmt::format("-M pflash{}: {}", index, cause.what()));
        }
    }
}

// Those that name their place come first.
void DriveList::place(Interface interface, const devices::Board& board) {
    const Capacity room = capacityOf(interface, board);
    std::set<u64> taken;
    for (const bool isExact : {true, false}) {
        for (DriveRequest& drive : drives_) {
            if (drive.interface != interface || isExact != (drive.place || drive.unit)) {
                continue;
            }
            u64 index = drive.place.value_or(0) + u64{drive.busNumber.value_or(0)} * room.perBus +
                        drive.unit.value_or(0);
            while (!isExact && taken.contains(index)) {
                ++index;
            }
            if (room.count == 0) {
                throw InputError(fmt::format("the {} machine takes no {}", board.name, room.drive));
            }
            if (drive.unit >= room.perBus) {
                throw InputError(fmt::format("the unit of a {} is at most {}", room.drive, room.perBus - 1));
            }
            if (index >= room.count) {
                throw InputError(fmt::format("there is room for {} {}s, with index 0 to {}", room.count,
                                             room.drive, room.count - 1));
            }
            if (!taken.insert(index).second) {
                throw InputError(fmt::format("there is a drive with index {} already", index));
            }
            drive.index = index;
        }
    }
}

void DriveList::finish(const devices::Board& board, devices::BoardConfig& config, bool areSnapshots) {
    using Bus = DriveConfig::Bus;
    constexpr std::array kBuses{Bus::Ide, Bus::Floppy, Bus::Flash, Bus::Device, Bus::Device};
    const Interface usual = capacityOf(Interface::Ide, board).count != 0 ? Interface::Ide : Interface::Virtio;
    claimFlash();
    std::erase_if(drives_, [this](const DriveRequest& drive) {
        return drive.interface == Interface::None && !drive.isClaimed && !keepsUnclaimed_;
    });
    for (DriveRequest& drive : drives_) {
        drive.interface = drive.interface.value_or(usual);
    }
    for (const Interface interface :
         {Interface::Ide, Interface::Floppy, Interface::Flash, Interface::Virtio}) {
        place(interface, board);
    }
    for (DriveRequest& drive : drives_) {
        drive.bus = kBuses[static_cast<unsigned>(*drive.interface)];
        if (drive.disk.path.empty() && drive.bus != Bus::Floppy &&
            !((drive.bus == Bus::Ide || drive.isClaimed) && drive.isCdrom)) {
            throw InputError("-drive: a disk needs a file");
        }
        drive.disk.isReadOnly |= drive.isCdrom;
        drive.disk.isSnapshot = drive.snapshot.value_or(areSnapshots);
        if (const auto folder = emu::fat::FolderName::parse(drive.disk.path)) {
            drive.disk.isReadOnly |= !folder->isWritable && !drive.disk.isSnapshot;
        }
        if (drive.interface == Interface::Virtio) {
            drive.id = fmt::format("#virtio{}", drive.index);  // QEMU lets no user's id begin so.
            config.devices.emplace_back(devices::kVirtioBlock).set("drive", drive.id);
        }
        config.drives.push_back(static_cast<const DriveConfig&>(drive));
    }
    std::ranges::stable_sort(config.drives, {}, [](const DriveConfig& drive) {
        return std::pair{drive.bus, drive.index};
    });
}

std::vector<Flag> driveFlags(DriveList& drives) {
    const auto drive = [&drives](std::optional<Interface> interface, std::optional<u32> index,
                                 bool isCdrom = false) {
        return [=, &drives](std::string_view path) { drives.add(path, interface, index, isCdrom); };
    };
    return {
        {"-drive", "file=PATH,...",
         "a raw or qcow2 image, or fat:FOLDER; also if=, index=, format=, media=, readonly= and id=",
         [&drives](std::string_view value) { drives.add(value); }},
        {"-blockdev", "driver=NAME,...",
         "a node of a disk, for a -device to name; node-name=, and file= or filename=",
         [&drives](std::string_view value) { drives.addNode(value); }},
        {"-hda", "FILE", "a hard disk as drive 0", drive({}, 0)},
        {"-hdb", "FILE", "a hard disk as drive 1", drive({}, 1)},
        {"-hdc", "FILE", "a hard disk as drive 2", drive({}, 2)},
        {"-hdd", "FILE", "a hard disk as drive 3", drive({}, 3)},
        {"-cdrom", "FILE", "a CD image as drive 2", drive({}, 2, true)},
        {"-fda", "FILE", "a floppy in drive A", drive(Interface::Floppy, 0)},
        {"-fdb", "FILE", "a floppy in drive B", drive(Interface::Floppy, 1)},
        {"-pflash", "FILE", "the next bank of flash", drive(Interface::Flash, {})},
    };
}

}  // namespace glassbox::frontend

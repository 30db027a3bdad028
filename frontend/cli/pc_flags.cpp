#include "frontend/cli/pc_flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "emu/host/file.h"

namespace glassbox::cli {

using devices::DriveConfig;
using emu::InputError;

void DriveList::add(std::string_view properties) {
    DriveConfig drive;
    std::optional<u64> index;
    for (const Property& property : parseProperties(properties, "")) {
        if (property.key == "file") {
            drive.disk.path = property.value;
        } else if (property.key == "index") {
            index = parseCount(property.value);
        } else if (property.key == "media") {
            drive.isCdrom = property.choose("cdrom", "disk");
        } else if (property.key == "readonly" || property.key == "read-only") {
            drive.disk.isReadOnly = property.choose("on", "off");
        } else if (property.text() == "format=raw") {
            drive.disk.format = emu::DiskSpec::Format::Raw;
        } else if (property.key == "snapshot") {
            drive.disk.isSnapshot = property.choose("on", "off");
        } else if (property.text() != "if=ide" && property.key != "id") {
            property.refuse();
        }
    }
    add(index, drive);
}

void DriveList::add(std::optional<u64> index, const DriveConfig& drive) {
    if (drive.disk.path.empty() && !drive.isCdrom) {
        throw InputError("a disk needs a file");
    }
    if (!index) {
        unplaced_.push_back(drive);
    } else if (*index >= placed_.size()) {
        throw InputError("an IDE drive's index is 0 to 3");
    } else if (std::exchange(placed_[*index], drive)) {
        throw InputError(fmt::format("there is a drive with index {} already", *index));
    }
}

std::vector<DriveConfig> DriveList::finish(bool areSnapshots) const {
    auto drives = placed_;
    for (const DriveConfig& drive : unplaced_) {
        auto* const vacancy = std::ranges::find(drives, false, &std::optional<DriveConfig>::has_value);
        if (vacancy == drives.end()) {
            throw InputError("-drive: there is room for four IDE drives");
        }
        *vacancy = drive;
    }
    std::vector<DriveConfig> list;
    for (u32 index = 0; index < drives.size(); ++index) {
        if (const std::optional<DriveConfig>& drive = drives[index]) {
            list.push_back(*drive);
            list.back().index = index;
            list.back().disk.isReadOnly |= drive->isCdrom;
            list.back().disk.isSnapshot |= areSnapshots;
        }
    }
    return list;
}

void setBootOrder(devices::BoardConfig& config, std::string_view properties) {
    for (const Property& property : parseProperties(properties, "order")) {
        if (property.key == "menu") {
            config.hasBootMenu = property.choose("on", "off");
        } else if (property.key != "order") {
            property.refuse();
        } else if (property.value.empty() || property.value.size() > 3 ||
                   property.value.find_first_not_of(devices::kBootLetters) != std::string::npos) {
            throw InputError("expected up to three of a (floppy), c (hard disk), d (CD-ROM) and n (network)");
        } else {
            config.bootOrder = property.value;
        }
    }
}

}  // namespace glassbox::cli

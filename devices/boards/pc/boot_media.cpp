#include "devices/boards/pc/boot_media.h"

#include <algorithm>

#include "devices/ide/ata_disk.h"
#include "devices/ide/atapi_cdrom.h"

namespace glassbox::devices::pc {

namespace {

using Bus = DriveConfig::Bus;

constexpr u64 kCdSector = AtapiCdrom::kSectorBytes;
// ISO 9660 and El Torito
constexpr u64 kPrimaryDescriptor = 16 * kCdSector, kBootRecord = 17 * kCdSector;

[[noreturn]] void refuse(const Medium& medium, std::string_view cause) {
    emu::refuseDisk(medium.role(), medium.disk, cause);
}

Bytes bytesAt(const Medium& medium, u64 offset, u64 count) {
    Bytes bytes(count);
    if (!medium.contents->read(offset, bytes)) {
        refuse(medium, "unreadable");
    }
    return bytes;
}

bool hasText(const Medium& medium, u64 offset, std::string_view text) {
    return bytesAt(medium, offset, text.size()) == Bytes{}.text(text);
}

bool isIso(const Medium& medium) { return hasText(medium, kPrimaryDescriptor, "\1CD001"); }

void checkImage(const Medium& medium) {
    if (medium.isCdrom && isIso(medium)) {
        const Bytes descriptor = bytesAt(medium, kPrimaryDescriptor, kCdSector);
        const u64 expected = littleEndian(descriptor, 80, 4) * littleEndian(descriptor, 128, 2);
        if (const u64 size = medium.contents->size(); size < expected) {
            refuse(medium, fmt::format("truncated: {} bytes, where its volume has {}", size, expected));
        }
    }
}

char bootLetter(const Medium& medium) { return medium.bus == Bus::Floppy ? 'a' : medium.isCdrom ? 'd' : 'c'; }

std::optional<std::string> whyNotBootable(const Medium& medium, std::string_view order) {
    if (order.find(bootLetter(medium)) == std::string_view::npos) {
        return fmt::format("-boot {} leaves its drive out", order);
    }
    if (medium.isCdrom) {
        if (!isIso(medium)) {
            return "truncated, or not an ISO 9660 image";
        }
        return hasText(medium, kBootRecord + 1, "CD001\1EL TORITO")
                   ? std::nullopt
                   : std::optional{"it has no El Torito boot record"};
    }
    if (medium.contents->size() < AtaDisk::kSectorBytes) {
        return fmt::format("truncated: {} bytes, where a boot sector has 512", medium.contents->size());
    }
    if (littleEndian(bytesAt(medium, AtaDisk::kSectorBytes - 2, 2), 0, 2) == kBootSignature) {
        return std::nullopt;
    }
    return isIso(medium) ? "it is a CD image; give it to -cdrom"
                         : "its first sector does not end in the signature 55 AA";
}

// The BIOS tries the first floppy, the first hard disk, and every disc.
void requireBootable(const BootMedia& media, std::string_view order) {
    std::vector<Medium> tried;
    for (const char letter : std::string(order) + "cad") {
        for (const Medium& medium : letter == 'a' ? media.floppies : media.ide) {
            if (medium.contents && letter == bootLetter(medium)) {
                tried.push_back(medium);
                if (!medium.isCdrom) {
                    break;
                }
            }
        }
    }
    if (!tried.empty() && std::ranges::all_of(tried, [&](const Medium& medium) {
            return whyNotBootable(medium, order).has_value();
        })) {
        refuse(tried[0], "not bootable: " + *whyNotBootable(tried[0], order));
    }
}

std::vector<Medium> openDrives(const BoardConfig& config, const Chipset& chipset, Bus bus, unsigned count) {
    std::vector<Medium> media;
    for (const DriveConfig& drive : config.drives) {
        if (drive.bus != bus) {
            continue;
        }
        if (drive.index >= count) {
            emu::refuseDisk(
                drive.role(), drive.disk,
                fmt::format("on the {} machine its index is 0 to {}", chipset.boardName, count - 1));
        }
        const bool isEmpty = drive.disk.path.empty();
        if (isEmpty && bus == Bus::Ide && !drive.isCdrom) {  // A damaged snapshot can ask for one.
            throw emu::InputError("a hard disk has no file");
        }
        media.push_back({drive, isEmpty ? nullptr : config.media->openDisk(drive.role(), drive.disk)});
        if (!isEmpty && !config.media->isSaved()) {
            checkImage(media.back());
        }
    }
    std::ranges::sort(media, {}, &Medium::index);
    return media;
}

}  // namespace

BootMedia openMedia(const BoardConfig& config, const Chipset& chipset) {
    BootMedia media{openDrives(config, chipset, Bus::Ide, chipset.ideDriveCount),
                    openDrives(config, chipset, Bus::Floppy, 2), openDrives(config, chipset, Bus::Flash, 2)};
    const bool hasOtherWays =
        !config.kernel.empty() || !config.bios.empty() || !media.flash.empty() || config.hasBootMenu ||
        config.has(kLoader) || !config.firmware.optionRoms.empty() ||
        std::ranges::any_of(config.devices,
                            [](const DeviceConfig& each) { return !each.place.romFile.empty(); }) ||
        std::ranges::any_of(media.ide, [](const Medium& each) { return each.bootIndex.has_value(); }) ||
        std::ranges::count(config.drives, Bus::Device, &DriveConfig::bus) != 0;
    if (!hasOtherWays && !config.media->isSaved()) {
        requireBootable(media, config.firmware.firstBootOrder + config.bootOrder);
    }
    return media;
}

}  // namespace glassbox::devices::pc

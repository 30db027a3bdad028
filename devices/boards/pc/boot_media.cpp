#include "devices/boards/pc/boot_media.h"

#include <algorithm>

#include "devices/ide/ata_disk.h"
#include "devices/ide/atapi_cdrom.h"

namespace glassbox::devices::pc {

namespace {

constexpr u64 kCdSector = AtapiCdrom::kSectorBytes;
// ISO 9660 and El Torito
constexpr u64 kPrimaryDescriptor = 16 * kCdSector, kBootRecord = 17 * kCdSector;

Bytes bytesAt(emu::RawDisk& disk, u64 offset, u64 count) {
    Bytes bytes(count);
    if (!disk.read(offset, bytes)) {
        disk.file().fail("unreadable");
    }
    return bytes;
}

bool hasText(emu::RawDisk& disk, u64 offset, std::string_view text) {
    return bytesAt(disk, offset, text.size()) == Bytes{}.text(text);
}

bool isIso(emu::RawDisk& disk) { return hasText(disk, kPrimaryDescriptor, "\1CD001"); }

void checkImage(emu::RawDisk& disk, const DriveConfig& drive) {
    if (disk.size() == 0) {
        disk.file().fail("empty file");
    }
    if (!drive.isKnownRaw && hasText(disk, 0, "QFI\xfb")) {
        disk.file().fail("a qcow2 image; only raw images are supported");
    }
    if (drive.isCdrom && isIso(disk)) {
        const Bytes descriptor = bytesAt(disk, kPrimaryDescriptor, kCdSector);
        if (const u64 expected = littleEndian(descriptor, 80, 4) * littleEndian(descriptor, 128, 2);
            disk.size() < expected) {
            disk.file().fail(
                fmt::format("truncated: {} bytes, where its volume has {}", disk.size(), expected));
        }
    }
}

std::optional<std::string> whyNotBootable(const Medium& medium, std::string_view order) {
    emu::RawDisk& disk = *medium.disk;
    if (order.find(medium.isCdrom ? 'd' : 'c') == std::string_view::npos) {
        return fmt::format("-boot {} leaves its drive out", order);
    }
    if (medium.isCdrom) {
        if (!isIso(disk)) {
            return "truncated, or not an ISO 9660 image";
        }
        return hasText(disk, kBootRecord + 1, "CD001\1EL TORITO")
                   ? std::nullopt
                   : std::optional{"it has no El Torito boot record"};
    }
    if (disk.size() < AtaDisk::kSectorBytes) {
        return fmt::format("truncated: {} bytes, where a boot sector has 512", disk.size());
    }
    if (littleEndian(bytesAt(disk, AtaDisk::kSectorBytes - 2, 2), 0, 2) == kBootSignature) {
        return std::nullopt;
    }
    return isIso(disk) ? "it is a CD image; give it to -cdrom"
                       : "its first sector does not end in the signature 55 AA";
}

// The BIOS tries the first hard disk, and every disc.
void requireBootable(const BootMedia& media, std::string_view order) {
    std::vector<Medium> tried;
    for (const char letter : std::string(order) + "cd") {
        for (const Medium& medium : media) {
            if (medium.disk && letter == (medium.isCdrom ? 'd' : 'c')) {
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
        tried[0].disk->file().fail("not bootable: " + *whyNotBootable(tried[0], order));
    }
}

}  // namespace

BootMedia openMedia(const BoardConfig& config) {
    BootMedia media;
    for (unsigned index = 0; index < config.drives.size(); ++index) {
        if (const std::optional<DriveConfig>& drive = config.drives[index]) {
            Medium& medium = media.emplace_back(Medium{index, drive->isCdrom});
            if (!drive->path.empty()) {
                medium.disk =
                    std::make_shared<emu::RawDisk>(drive->isCdrom ? "CD image" : "disk image", drive->path,
                                                   drive->isCdrom || drive->isReadOnly);
                checkImage(*medium.disk, *drive);
            }
        }
    }
    if (config.kernel.empty() && config.bios.empty() && !config.hasBootMenu) {
        requireBootable(media, config.bootOrder);
    }
    return media;
}

}  // namespace glassbox::devices::pc

#include "devices/boards/option_rom.h"

#include <fmt/core.h>

#include <bit>
#include <filesystem>

namespace glassbox::devices {

namespace {

constexpr std::array kPackageFolders{"/usr/lib/ipxe/qemu", "/usr/share/qemu", "/usr/share/seabios"};
constexpr u64 kMostBytes = 16 << 20, kSmallestBar = 2 << 10;

bool isFromIpxe(const std::string& name) {
    return (name.starts_with("efi-") || name.starts_with("pxe-")) && name.ends_with(".rom");
}

}  // namespace

// The names of the network ROMs are not looked for in the working folder, since nobody has named them.
std::optional<std::string> findOptionRom(const std::string& name, const BoardConfig& config) {
    std::vector<std::filesystem::path> folders(config.firmwareFolders.begin(), config.firmwareFolders.end());
    folders.insert(folders.end(), kPackageFolders.begin(), kPackageFolders.end());
    folders.insert(isFromIpxe(name) ? folders.end() : folders.begin(), "");
    for (const std::filesystem::path& folder : folders) {
        if (std::error_code ignored; exists(folder / name, ignored)) {
            return folder / name;
        }
    }
    return std::nullopt;
}

std::string explainMissingRom(const std::string& name) {
    return isFromIpxe(name)
               ? fmt::format("{} is not in {}: install the package ipxe-qemu, or give its folder with -L",
                             name, kPackageFolders[0])
               : fmt::format("option ROM {}: there is no such file", emu::quote(name));
}

Bytes readOptionRom(const std::string& name, const BoardConfig& config) {
    const emu::File file = config.media->openFile("option ROM", name, [&] {
        const std::optional<std::string> path = findOptionRom(name, config);
        return path ? *path : throw emu::InputError(explainMissingRom(name));
    });
    if (file.size() == 0 || file.size() > kMostBytes) {
        file.fail(file.size() == 0 ? "empty" : "larger than the limit of 16 MiB");
    }
    return Bytes{}.add(file.contents());
}

// PCI Firmware 3.0, 5.1. iPXE keeps a byte of its header free for mending the checksum.
void dedicateRom(Bytes& rom, u32 vendorAndDevice) {
    constexpr unsigned kSpareByte = 6, kDataPointer = 0x18;
    const u64 data = littleEndian(rom, kDataPointer, 2), ids = data + 4;
    if (ids + 4 > rom.size() || littleEndian(rom, data, 4) != littleEndian(Bytes{}.text("PCIR"), 0, 4)) {
        return;
    }
    for (unsigned index = 0; index < 4; ++index) {
        const u8 byte = vendorAndDevice >> 8 * index;
        rom[kSpareByte] += rom[ids + index] - byte;
        rom[ids + index] = byte;
    }
}

u32 OptionRom::barBytes() const { return std::bit_ceil(std::max<u64>(contents_.size(), kSmallestBar)); }

}  // namespace glassbox::devices

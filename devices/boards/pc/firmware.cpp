#include "devices/boards/pc/firmware.h"

#include <algorithm>
#include <filesystem>

#include "devices/boards/offered_files.h"
#include "devices/boards/pc/boot_plan.h"
#include "devices/flash/boot_block_flash.h"
#include "devices/vga/vga.h"

namespace glassbox::devices::pc {

namespace {

constexpr std::string_view kPackageFolder = "/usr/share/seabios";

std::optional<std::string> search(const std::string& name, std::vector<std::string> folders) {
    folders.emplace_back(kPackageFolder);
    for (const std::filesystem::path folder : folders) {
        if (std::error_code ignored; exists(folder / name, ignored)) {
            return folder / name;
        }
    }
    return std::nullopt;
}

std::string findPackaged(const std::string& name, const BoardConfig& config) {
    if (const std::optional<std::string> path = search(name, config.firmwareFolders)) {
        return *path;
    }
    throw emu::InputError(fmt::format(
        "{} is not in {}: install the package seabios, or give its folder with -L", name, kPackageFolder));
}

std::string findBios(const BoardConfig& config, const Chipset& chipset) {
    if (config.bios.empty()) {
        return findPackaged(chipset.hasPci ? "bios-256k.bin" : "bios.bin", config);
    }
    std::error_code ignored;
    return std::filesystem::exists(config.bios, ignored)
               ? config.bios
               : search(config.bios, config.firmwareFolders).value_or(config.bios);
}

Bytes readFlash(std::span<const Medium> flash) {
    constexpr u64 kMostBytes = 8 << 20;
    if (flash.front().index != 0) {
        throw emu::InputError("-drive if=pflash: unit 1 needs unit 0, which holds the firmware");
    }
    Bytes bios;
    for (const Medium& unit : flash) {
        const u64 size = unit.contents ? unit.contents->size() : 0;
        if (size == 0 || size % BootBlockFlash::kBlockBytes != 0 || bios.size() + size > kMostBytes) {
            emu::refuseDisk(
                "flash image", unit.disk,
                fmt::format("it has {} bytes, and not a multiple of 4 KiB up to 8 MiB in all", size));
        }
        bios.insert(bios.begin(), size, 0);
        if (!unit.contents->read(0, std::span{bios}.first(size))) {
            emu::refuseDisk("flash image", unit.disk, "unreadable");
        }
    }
    return bios;
}

bool hasText(std::span<const u8> contents, u64 offset, std::string_view text) {
    return offset + text.size() <= contents.size() &&
           std::ranges::equal(contents.subspan(offset, text.size()), text);
}

}  // namespace

// It begins with a firmware volume (UEFI Platform Initialization, volume 3).
bool isUefi(std::span<const u8> bios) { return hasText(bios, 40, "_FVH"); }

Bytes readBios(const BoardConfig& config, const Chipset& chipset, std::span<const Medium> flash) {
    if (!flash.empty()) {
        return readFlash(flash);
    }
    constexpr u64 kUnit = 64 << 10, kMostBytes = 16 << 20;
    const emu::File file =
        config.media->openFile("BIOS", config.bios, [&] { return findBios(config, chipset); });
    if (file.size() == 0 || file.size() % kUnit != 0 || file.size() > kMostBytes) {
        file.fail(fmt::format(
            "truncated, or not a BIOS: it has {} bytes, and not a multiple of 64 KiB up to 16 MiB",
            file.size()));
    }
    return Bytes{}.add(file.contents());
}

Bytes readVgaBios(const BoardConfig& config, const std::string& name) {
    const emu::File file =
        config.media->openFile("VGA BIOS", name, [&] { return findPackaged(name, config); });
    if (file.size() > vga::PciCard::kRomBytes) {
        file.fail("larger than the limit of 64 KiB");
    }
    Bytes rom = Bytes{}.add(file.contents());
    if (littleEndian(rom, 0, 2) != kBootSignature) {
        file.fail("not an option ROM: it does not start with 55 AA");
    }
    if (const u64 expected = littleEndian(rom, 2, 1) * 512; rom.size() < expected) {
        file.fail(fmt::format("truncated: {} bytes, where its header says {}", rom.size(), expected));
    }
    return rom;
}

void offerKernel(FwCfg& fwCfg, const BoardConfig& config) {
    using Key = FwCfg::Key;
    const emu::File file = config.media->openFile("kernel", config.kernel);
    const Bytes kernel = readOfferedKernel(file, config.revision);
    const bool isLinux = hasText(kernel, 0x202, "HdrS");
    if (!isLinux && !hasText(kernel, 0, "MZ")) {
        file.fail("UEFI firmware takes only a bzImage or an EFI program");
    }
    const auto setupEnd = kernel.begin() + (isLinux ? std::min(linuxSetupBytes(kernel), kernel.size()) : 0);
    fwCfg.addWithSize(Key::SetupSize, Key::SetupData, Bytes(kernel.begin(), setupEnd));
    fwCfg.addWithSize(Key::KernelSize, Key::KernelData, Bytes(setupEnd, kernel.end()));
    fwCfg.addWithSize(Key::CommandLineSize, Key::CommandLineData, Bytes{}.text(config.commandLine).zeros(1));
    if (!config.initrd.empty()) {
        fwCfg.addWithSize(Key::InitrdSize, Key::InitrdData, readOfferedInitrd(config));
    }
}

}  // namespace glassbox::devices::pc

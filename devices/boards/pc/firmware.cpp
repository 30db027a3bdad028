#include "devices/boards/pc/firmware.h"

#include <algorithm>
#include <filesystem>

#include "devices/boards/pc/acpi_tables.h"
#include "devices/boards/pc/pc.h"
#include "devices/ide/ata_disk.h"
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

std::string findBios(const BoardConfig& config) {
    if (config.bios.empty()) {
        return findPackaged("bios-256k.bin", config);
    }
    std::error_code ignored;
    return std::filesystem::exists(config.bios, ignored)
               ? config.bios
               : search(config.bios, config.firmwareFolders).value_or(config.bios);
}

}  // namespace

Bytes readBios(const BoardConfig& config) {
    constexpr u64 kUnit = 64 << 10, kMostBytes = 16 << 20;
    const emu::File file = config.media->openFile("BIOS", config.bios, [&] { return findBios(config); });
    if (file.size() == 0 || file.size() % kUnit != 0 || file.size() > kMostBytes) {
        file.fail(fmt::format(
            "truncated, or not a BIOS: it has {} bytes, and not a multiple of 64 KiB up to 16 MiB",
            file.size()));
    }
    return Bytes{}.add(file.contents());
}

Bytes readVgaBios(const BoardConfig& config) {
    const std::string name = "vgabios-stdvga.bin";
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

void describeInCmos(std::span<u8> cells, const BoardConfig& config, const BootMedia& media) {
    const auto store = [&](unsigned cell, unsigned bytes, u64 value) {
        storeLittleEndian(cells, cell, bytes, std::min(value, lowMask(8 * bytes)));
    };
    const u64 low = lowRamBytes(config.ramBytes);
    store(0x14, 1, 0x06);  // There is an FPU and a mouse.
    store(0x15, 2, 640);
    store(0x17, 2, (low - kHighMemory) >> 10);
    store(0x30, 2, (low - kHighMemory) >> 10);
    store(0x34, 2, (low - std::min<u64>(low, 16 << 20)) >> 16);
    store(0x5b, 3, (config.ramBytes - low) >> 16);

    const auto bootDevice = [&](unsigned rank) {
        return rank < config.bootOrder.size() ? kBootLetters.find(config.bootOrder[rank]) + 1 : 0;
    };
    store(0x3d, 1, bootDevice(1) << 4 | bootDevice(0));
    store(0x38, 1, bootDevice(2) << 4);
    for (const Medium& medium : media) {  // INT 13h needs LBA translation past 1024 cylinders.
        if (!medium.isCdrom && AtaDisk::defaultGeometry(medium.contents->size()).cylinders > 1024) {
            cells[0x39] |= 1 << 2 * medium.index;
        }
    }
}

void describeInFwCfg(FwCfg& fwCfg, const BoardConfig& config) {
    using Key = FwCfg::Key;
    fwCfg.add(Key::RamSize, Bytes{}.le(8, config.ramBytes));
    fwCfg.add(Key::NoGraphic, Bytes{}.le(2, config.hasSerialConsole ? 1 : 0));
    fwCfg.add(Key::BootMenu, Bytes{}.le(2, config.hasBootMenu ? 1 : 0));
    fwCfg.add(Key::CpuCount, Bytes{}.le(2, 1));
    fwCfg.add(Key::MaxCpus, Bytes{}.le(2, 1));

    const u64 low = lowRamBytes(config.ramBytes);
    Bytes map = Bytes{}.le(8, 0).le(8, low).le(4, kUsableRam);
    if (config.ramBytes > low) {
        map.le(8, k4GiB).le(8, config.ramBytes - low).le(4, kUsableRam);
    }
    fwCfg.addFile("etc/e820", map);
    describeInAcpi(config.ramBytes).publish(fwCfg);
}

}  // namespace glassbox::devices::pc

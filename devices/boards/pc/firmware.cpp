#include "devices/boards/pc/firmware.h"

#include <algorithm>
#include <filesystem>

#include "devices/flash/boot_block_flash.h"
#include "devices/floppy/diskette.h"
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
    return Bytes{}.le(text.size(), littleEndian(contents, offset, text.size())) == Bytes{}.text(text);
}

}  // namespace

// It begins with a firmware volume (UEFI Platform Initialization, volume 3).
bool isUefi(std::span<const u8> bios) { return hasText(bios, 40, "_FVH"); }

Bytes readBios(const BoardConfig& config, std::span<const Medium> flash) {
    if (!flash.empty()) {
        return readFlash(flash);
    }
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

void describeInCmos(std::span<u8> cells, const BoardConfig& config, u64 low, const BootMedia& media) {
    const auto store = [&](unsigned cell, unsigned bytes, u64 value) {
        storeLittleEndian(cells, cell, bytes, std::min(value, lowMask(8 * bytes)));
    };
    constexpr u8 kFpuAndMouse = 0x06, kHasFloppy = 0x01;
    store(0x14, 1, kFpuAndMouse);
    for (const Medium& medium : media.floppies) {
        cells[0x10] |= static_cast<u8>(Diskette{medium.contents}.format().drive)
                       << (medium.index == 0 ? 4 : 0);
        cells[0x14] |= kHasFloppy | medium.index << 6;
    }
    store(0x15, 2, 640);
    store(0x17, 2, (low - kHighMemory) >> 10);
    store(0x30, 2, (low - kHighMemory) >> 10);
    store(0x34, 2, (low - std::min<u64>(low, 16 << 20)) >> 16);
    store(0x5b, 3, (config.ramBytes - low) >> 16);
    store(0x5f, 1, config.cpuCount - 1);

    const auto bootDevice = [&](unsigned rank) {
        return rank < config.bootOrder.size() ? kBootLetters.find(config.bootOrder[rank]) + 1 : 0;
    };
    store(0x3d, 1, bootDevice(1) << 4 | bootDevice(0));
    store(0x38, 1, bootDevice(2) << 4);
    for (const Medium& medium : media.ide) {  // INT 13h needs LBA translation past 1024 cylinders.
        if (medium.index < 4 && !medium.isCdrom &&
            AtaDisk::defaultGeometry(medium.contents->size()).cylinders > 1024) {
            cells[0x39] |= 1 << 2 * medium.index;
        }
    }
}

void describeInFwCfg(FwCfg& fwCfg, const BoardConfig& config, u64 low) {
    using Key = FwCfg::Key;
    constexpr Key kTimerIsRerouted{0x8002};  // For the MP table.
    fwCfg.add(Key::RamSize, Bytes{}.le(8, config.ramBytes));
    fwCfg.add(Key::NoGraphic, Bytes{}.le(2, config.hasSerialConsole ? 1 : 0));
    fwCfg.add(Key::BootMenu, Bytes{}.le(2, config.hasBootMenu ? 1 : 0));
    fwCfg.add(Key::CpuCount, Bytes{}.le(2, config.cpuCount));
    fwCfg.add(Key::MaxCpus, Bytes{}.le(2, config.cpuCount));
    fwCfg.add(kTimerIsRerouted, Bytes{}.le(4, 1));

    Bytes map = Bytes{}.le(8, 0).le(8, low).le(4, kUsableRam);
    if (config.ramBytes > low) {
        map.le(8, k4GiB).le(8, config.ramBytes - low).le(4, kUsableRam);
    }
    fwCfg.addFile("etc/e820", map);
}

void offerKernel(FwCfg& fwCfg, const BoardConfig& config) {
    const auto offer = [&](u16 sizeKey, u16 dataKey, std::span<const u8> contents) {
        fwCfg.add(FwCfg::Key{sizeKey}, Bytes{}.le(4, contents.size()));
        fwCfg.add(FwCfg::Key{dataKey}, Bytes(contents.begin(), contents.end()));
    };
    const emu::File file = config.media->openFile("kernel", config.kernel);
    const std::vector<u8> kernel = file.contents();
    const bool isLinux = hasText(kernel, 0x202, "HdrS");
    if (!isLinux && !hasText(kernel, 0, "MZ")) {
        file.fail("UEFI firmware takes only a bzImage or an EFI program");
    }
    const u64 setupBytes = isLinux ? std::min<u64>((kernel[0x1f1] + 1) * 512, kernel.size()) : 0;
    offer(0x17, 0x18, std::span{kernel}.first(setupBytes));
    offer(0x08, 0x11, std::span{kernel}.subspan(setupBytes));
    offer(0x14, 0x15, Bytes{}.text(config.commandLine).zeros(1));
    if (!config.initrd.empty()) {
        offer(0x0b, 0x12, config.media->openFile("initrd", config.initrd).contents());
    }
}

}  // namespace glassbox::devices::pc

#include "devices/boards/firmware_items.h"

#include <fmt/core.h>

#include <filesystem>

#include "devices/boards/option_rom.h"
#include "devices/boards/smbios.h"

namespace glassbox::devices {

namespace {

constexpr u64 kMostItemBytes = u64{1} << 30;
constexpr std::size_t kMostItems = 256;

void addUsersFile(FwCfg& fwCfg, std::string_view flag, const std::string& name, Bytes contents) {
    if (name.size() >= FwCfg::kNameBytes || fwCfg.hasFile(name)) {
        throw emu::InputError(fmt::format("{}: the name {} is {}", flag, emu::quote(name),
                                          fwCfg.hasFile(name) ? "taken" : "longer than 55 bytes"));
    }
    fwCfg.addFile(name, std::move(contents));
}

Bytes readItem(std::string_view role, const std::string& path, const BoardConfig& config) {
    const emu::File file = config.media->openFile(role, path);
    if (file.size() > kMostItemBytes) {
        file.fail("larger than the limit of 1 GiB");
    }
    const auto contents = file.contents();
    return {contents.begin(), contents.end()};
}

// The BIOS runs each ROM of this folder.
std::string romItemOf(const std::string& path) {
    return "genroms/" + std::filesystem::path{path}.filename().string();
}

void addRoms(FwCfg& fwCfg, const BoardConfig& config, BootOrder& order) {
    for (const FirmwareConfig::OptionRom& rom : config.firmware.optionRoms) {
        addUsersFile(fwCfg, "-option-rom", romItemOf(rom.path), readOptionRom(rom.path, config));
        order.add(rom.bootIndex, "/rom@" + romItemOf(rom.path));
    }
    for (const DeviceConfig& device : config.devices) {
        const Placement& place = device.place;
        if (!place.romFile.empty() && !place.hasRomBar && !fwCfg.hasFile(romItemOf(place.romFile))) {
            addUsersFile(fwCfg, "romfile", romItemOf(place.romFile), readOptionRom(place.romFile, config));
            order.add(place.bootIndex, "/rom@" + romItemOf(place.romFile));
        }
    }
}

void addMenuSettings(FwCfg& fwCfg, const BoardConfig& config) {
    const FirmwareConfig& firmware = config.firmware;
    if (firmware.splashMilliseconds) {
        fwCfg.addFile("etc/boot-menu-wait", Bytes{}.le(2, *firmware.splashMilliseconds));
    }
    if (firmware.retryMilliseconds) {
        fwCfg.addFile("etc/boot-fail-wait", Bytes{}.le(4, *firmware.retryMilliseconds));
    }
    if (firmware.splash.empty()) {
        return;
    }
    constexpr u64 kJpegStart = 0xffd8, kBmpStart = 0x424d;
    const Bytes picture = readItem("splash picture", firmware.splash, config);
    const u64 start = bigEndian(picture, 0, 2);
    if (start != kJpegStart && start != kBmpStart) {
        throw emu::InputError(
            fmt::format("splash picture {}: neither JPEG nor BMP", emu::quote(firmware.splash)));
    }
    fwCfg.addFile(start == kJpegStart ? "bootsplash.jpg" : "bootsplash.bmp", picture);
}

}  // namespace

void handToFirmware(FwCfg& fwCfg, const BoardConfig& config, BootOrder order, SmbiosAnchor anchor,
                    std::span<const RamRange> ram) {
    const FirmwareConfig& firmware = config.firmware;
    if (firmware.items.size() + firmware.optionRoms.size() > kMostItems) {
        throw emu::InputError(fmt::format("-fw_cfg and -option-rom: there can be at most {}", kMostItems));
    }
    addRoms(fwCfg, config, order);
    order.publish(fwCfg, firmware.isBootStrict);
    addMenuSettings(fwCfg, config);
    publishSmbios(fwCfg, config, anchor, ram);
    for (const FirmwareConfig::Item& item : firmware.items) {
        addUsersFile(
            fwCfg, "-fw_cfg", item.name,
            item.path.empty() ? Bytes{}.text(item.text) : readItem("fw_cfg file", item.path, config));
    }
}

}  // namespace glassbox::devices

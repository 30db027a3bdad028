#include <fmt/core.h>

#include <algorithm>

#include "devices/boards/firmware_items.h"
#include "devices/boards/offered_files.h"
#include "devices/boards/virt/acpi.h"
#include "devices/flash/cfi_flash.h"
#include "devices/paravirtual/fw_cfg.h"
#include "devices/paravirtual/ramfb.h"

namespace glassbox::devices::virt {

namespace {

constexpr std::string_view kFlashRole = "flash image";

const DriveConfig* driveOfBank(const BoardConfig& config, unsigned bank) {
    const auto found = std::ranges::find_if(config.drives, [&](const DriveConfig& drive) {
        return drive.bus == DriveConfig::Bus::Flash && drive.index == bank;
    });
    return found == config.drives.end() ? nullptr : &*found;
}

std::shared_ptr<emu::Disk> openBank(const BoardConfig& config, unsigned bank) {
    const DriveConfig* drive = driveOfBank(config, bank);
    if (drive == nullptr) {
        return nullptr;
    }
    if (bank == 0 && !config.bios.empty()) {
        throw emu::InputError("the first bank of flash takes -bios or -drive if=pflash, not both");
    }
    std::shared_ptr<emu::Disk> disk = config.media->openDisk(kFlashRole, drive->disk);
    if (disk->size() != CfiFlash::kBytes) {
        emu::refuseDisk(kFlashRole, drive->disk,
                        fmt::format("it has {} bytes, and a bank of flash has 64 MiB", disk->size()));
    }
    return disk;
}

void addFlash(emu::Machine& machine, const BoardConfig& config) {
    for (unsigned bank = 0; bank < kFlashBanks.size(); ++bank) {
        const Window window = kFlashBanks[bank];
        const u64 base = (config.hasEl3 && bank == 0 ? secureOnly(window) : window).base;
        machine.makeDevice<CfiFlash>(
            fmt::format("flash{}", bank), machine.bus(), base, config.ramBytes + window.base,
            [&machine] { machine.endSlice(); }, openBank(config, bank));
    }
}

void offerKernel(FwCfg& fwCfg, const BoardConfig& config) {
    using Key = FwCfg::Key;
    fwCfg.addWithSize(Key::KernelSize, Key::KernelData,
                      readOfferedKernel(config.media->openFile("kernel", config.kernel), config.revision));
    fwCfg.addWithSize(Key::InitrdSize, Key::InitrdData,
                      config.initrd.empty() ? Bytes{} : readOfferedInitrd(config));
    fwCfg.addWithSize(Key::CommandLineSize, Key::CommandLineData, Bytes{}.text(config.commandLine).zeros(1));
}

}  // namespace

bool hasFlashImage(const BoardConfig& config, unsigned bank) { return driveOfBank(config, bank) != nullptr; }

bool hasFirmware(const BoardConfig& config) { return !config.bios.empty() || hasFlashImage(config, 0); }

void addFirmwareDevices(emu::Machine& machine, const BoardConfig& config, const Plan& plan,
                        const BootOrder& order) {
    if (plan.hasFlash) {
        addFlash(machine, config);
    }
    auto& fwCfg = machine.makeDevice<FwCfg>("fw_cfg", machine.bus(), FwCfg::Form::Memory);
    map(machine, kFwCfg, fwCfg);
    fwCfg.add(FwCfg::Key::CpuCount, Bytes{}.le(2, config.cpuCount));
    if (hasFirmware(config) && !config.kernel.empty()) {
        offerKernel(fwCfg, config);
    }
    if (hasFirmware(config) && config.hasAcpi && config.revision >= 3) {
        publishAcpiTables(fwCfg, config, plan);
    }
    if (config.has(kRamfb)) {
        machine.setDisplay(machine.makeDevice<Ramfb>("ramfb", machine.bus(), fwCfg, machine.display()));
    }
    handToFirmware(fwCfg, config, order, SmbiosAnchor::Wide, std::array{RamRange{kRamBase, config.ramBytes}});
}

}  // namespace glassbox::devices::virt

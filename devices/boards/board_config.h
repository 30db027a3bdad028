#pragma once

#include <algorithm>

#include "devices/boards/firmware_config.h"
#include "devices/models/alarm.h"
#include "devices/models/version1.h"
#include "devices/paravirtual/debug_ports.h"
#include "devices/virtio/console_port.h"
#include "emu/code/engine_options.h"
#include "emu/host/media.h"
#include "emu/io/char_sink.h"
#include "emu/io/network.h"
#include "emu/io/sound.h"
#include "emu/processor/cpu.h"
#include "emu/processor/topology.h"

// What the user asks of a board. Snapshots and recordings hold what visitState() shows, which must be all
// that the guest could tell. A field that an older file lacks keeps its default.
namespace glassbox::devices {

struct DriveConfig {
    // With Device, a DeviceConfig names it by its id.
    enum class Bus : u8 { Ide, Floppy, Flash, Device };

    emu::DiskSpec disk;  // Its path is empty in a drive with no medium.
    Bus bus = Bus::Ide;
    u32 index = 0;  // On its bus. On q35, Ide counts the ports of the AHCI controller.
    bool isCdrom = false;
    std::string id;
    std::optional<u32> bootIndex;  // The firmware tries the lowest first.
    std::string serial;            // Of an IDE drive, if the user has chosen one.

    std::string_view role() const { return isCdrom ? "CD image" : "disk image"; }
    void visitState(emu::StateVisitor& v) {
        v("disk", disk)("bus", bus)("index", index)("isCdrom", isCdrom)("id", id)("bootIndex", bootIndex);
        v("serial", serial);
    }
};

using VirtioSerialConfig = virtio::ConsoleConfig;

struct SemihostingConfig {
    bool servesUserSpace = false;
    std::string commandLine;
    emu::CharSink *console = nullptr, *output = nullptr, *errors = nullptr;
    std::function<void()> requestInput = [] {};  // Called whenever the guest reads its console.

    void visitState(emu::StateVisitor& v) {
        v("servesUserSpace", servesUserSpace)("commandLine", commandLine);
    }
};

struct NetworkConfig {
    std::string id;  // By which a card names it.
    emu::NetworkLink link;

    void visitState(emu::StateVisitor& v) { v("id", id); }
};

inline constexpr std::string_view kBootLetters = "acdn";  // Floppy, hard disk, CD-ROM and network.
inline constexpr unsigned kMostSerialPorts = 4;
inline constexpr unsigned kMostCpus = emu::Cpu::kMostInAMachine;

// An empty string was not given.
struct BoardConfig {
    // A change that a guest of an older file could tell, such as a device that is always there, raises this
    // and leaves the older revisions as they were.
    static constexpr u32 kOldestRevision = 2, kLatestRevision = 3;

    std::string cpu;
    u32 cpuCount = 1;
    emu::Topology topology;
    u64 ramBytes = 128 << 20;
    std::string kernel;
    std::string initrd;
    std::string commandLine;
    std::string bios;
    emu::EngineOptions engine;
    std::shared_ptr<emu::Media> media = std::make_shared<emu::Media>();
    std::vector<DriveConfig> drives;
    std::vector<NetworkConfig> networks;
    std::vector<DeviceConfig> devices;
    std::optional<VirtioSerialConfig> virtioSerial;
    u32 revision = kLatestRevision;
    std::optional<u64> chaosSeed;                                           // See emu::Chaos.
    std::function<emu::SoundSink*(const std::string& audiodev)> openVoice;  // See Workshop.
    FirmwareConfig firmware;
    AlarmAction watchdogAction = AlarmAction::Reset, panicAction = AlarmAction::PowerOff;

    // virt
    bool hasHighMemory = true;            // Without it, everything lies below 4 GiB.
    bool hasEl2 = false, hasEl3 = false;  // virtualization=on and secure=on
    u32 gicVersion = 2;
    bool hasIts = false;
    std::string dtb;
    std::string dumpDtb;  // Each boot writes its device tree to this file.
    std::optional<SemihostingConfig> semihosting;
    std::optional<emu::FolderSpec> semihostingFolder;
    bool semihostingReadsSerial = false;  // It shares its input with the first serial port.

    // pc
    std::vector<std::string> firmwareFolders;
    std::string bootOrder = "cad";
    bool hasBootMenu = false;
    bool hasVga = true;
    bool hasPit = true, hasHpet = true, hasAcpi = true;
    bool wantsSmm = true;         // Revision 2 has none.
    bool hasSecureFlash = false;  // Only SMM can program it.
    u32 serialPortCount = 1;
    std::vector<emu::CharSink*> furtherSerialPorts;
    bool hasSerialConsole = false;  // The firmware copies its screen to the serial port.
    emu::CharSink* debugConsole = nullptr;
    u16 debugConsolePort = DebugConsole::kUsualPort;

    // The first of that model, or null.
    const DeviceConfig* find(const DeviceModel& model) const {
        const auto found =
            std::ranges::find_if(devices, [&](const DeviceConfig& each) { return each.is(model); });
        return found == devices.end() ? nullptr : &*found;
    }
    bool has(const DeviceModel& model) const { return find(model) != nullptr; }
    // The memory that the added devices have of their own. It comes last in the machine's RAM.
    u64 deviceRamBytes() const;
    bool hasSmm() const { return wantsSmm && revision >= 3; }
    bool hasWritableDrive() const {
        return std::ranges::any_of(drives, [](const DriveConfig& drive) {
            return !drive.disk.isReadOnly && !drive.disk.path.empty();
        });
    }

    void visitState(emu::StateVisitor& v) {
        v("revision", revision)("cpu", cpu)("cpuCount", cpuCount)("ramBytes", ramBytes);
        v("kernel", kernel)("initrd", initrd)("commandLine", commandLine)("bios", bios);
        v("topology", topology)("chaosSeed", chaosSeed)("drives", drives)("networks", networks);
        v("devices", devices)("firmware", firmware);
        v("watchdogAction", watchdogAction)("panicAction", panicAction);
        if (v.has("hasRamfb")) {
            loadVersion1BoardDevices(v, devices);
        }

        v("hasHighMemory", hasHighMemory)("gicVersion", gicVersion)("dtb", dtb);
        v("hasEl2", hasEl2)("hasEl3", hasEl3)("hasIts", hasIts);
        v("virtioSerial", virtioSerial)("semihosting", semihosting);
        v("semihostingFolder", semihostingFolder)("semihostingReadsSerial", semihostingReadsSerial);

        v("bootOrder", bootOrder)("hasBootMenu", hasBootMenu)("hasVga", hasVga);
        v("serialPortCount", serialPortCount)("hasSerialConsole", hasSerialConsole);
        v("debugConsolePort", debugConsolePort);
        v("hasPit", hasPit)("hasHpet", hasHpet)("hasAcpi", hasAcpi);
        v("wantsSmm", wantsSmm)("hasSecureFlash", hasSecureFlash);
    }
};

}  // namespace glassbox::devices

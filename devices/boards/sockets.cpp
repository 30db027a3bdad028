#include "devices/boards/sockets.h"

#include "devices/boards/alarms.h"
#include "devices/boards/option_rom.h"
#include "devices/models/device_bus.h"
#include "devices/paravirtual/test_devices.h"
#include "devices/virtio/pci_card.h"
#include "emu/host/shared_folder.h"

namespace glassbox::devices {

namespace {

using Layout = virtio::Transport::Layout;
using Type = DeviceProperty::Type;

class Plugger final : public Workshop {
public:
    Plugger(emu::Machine& machine, const BoardConfig& board, Sockets& sockets)
        : machine_(machine), board_(board), sockets_(sockets), supplies_{machine.bus(),
                                                                         machine.clock(),
                                                                         machine.inputs(),
                                                                         machine.random(),
                                                                         [&machine] { machine.endSlice(); },
                                                                         board.revision} {}

    void add(const DeviceConfig& device);
    const BootOrder& bootOrder() const { return bootOrder_; }

private:
    const Supplies& supplies() const override { return supplies_; }
    const DeviceConfig& config() const override { return *device_; }
    std::shared_ptr<emu::Disk> openDisk() override {
        return board_.media->openDisk(drive().role(), drive().disk);
    }
    std::unique_ptr<emu::Folder> openFolder() override;
    std::optional<emu::NetworkLink> link() const override;
    virtio::ConsoleConfig consolePorts() override;
    IsaBus& isa() override { return sockets_.isa(); }
    bool hasIsa() const override { return sockets_.hasIsa(); }
    std::span<const DeviceConfig> allDevices() const override { return board_.devices; }
    emu::SoundSink* openVoice(const std::string& audiodev) override {
        return board_.openVoice ? board_.openVoice(audiodev) : nullptr;
    }
    u64 ownRam() const override { return machine_.bus().ram().size() - takenRam_; }
    const emu::Display* show(const emu::Display& display) override {
        const emu::Display* former = machine_.display();
        machine_.setDisplay(display);
        return former;
    }
    std::function<void()> alarm(Alarm alarm) override { return respondTo(alarm, machine_, board_, sockets_); }
    std::optional<DriveFacts> driveFacts() const override {
        if (!hasDrive()) {
            return std::nullopt;
        }
        return DriveFacts{drive().id, drive().disk.path, drive().isCdrom, drive().disk.takesDiscards};
    }
    std::vector<DeviceBus>& buses() override { return buses_; }
    const std::string& firmwarePath() const override { return firmwarePath_; }
    void bootFrom(const std::string& path) override {
        bootOrder_.add(hasDrive() ? drive().bootIndex : std::nullopt, path);
    }
    void plug(PciFunction& function) override;
    void plug(virtio::Function& function) override;
    emu::Device& adopt(std::string_view suffix, std::unique_ptr<emu::Device> part) override {
        return machine_.adopt(name_ + std::string(suffix), std::move(part));
    }

    void noteSlot(unsigned slot, PciFunction& function);
    void addRom(PciFunction& function);
    void plugIntoMmio(virtio::Function& function);
    bool hasDrive() const { return !device_->idOf(Type::Drive).empty(); }
    const DriveConfig& drive() const;

    emu::Machine& machine_;
    const BoardConfig& board_;
    Sockets& sockets_;
    const Supplies supplies_;
    std::map<std::string_view, unsigned> counts_;  // By model.
    BootOrder bootOrder_;
    std::vector<DeviceBus> buses_;
    std::map<unsigned, PciFunction*> slots_;  // The first function in each.
    u64 takenRam_ = 0;                        // From its end.

    // The one that is being made.
    const DeviceConfig* device_ = nullptr;
    std::string name_, firmwarePath_;
    bool hasGivenPorts_ = false;
};

void Plugger::add(const DeviceConfig& device) {
    const DeviceModel& model = device.model();
    if (model.make == nullptr) {
        return;
    }
    const unsigned number = counts_[model.name]++;
    name_ = model.stateName.empty() ? fmt::format("{}{}", model.name, number)
                                    : fmt::format(fmt::runtime(model.stateName), number);
    device_ = &device;
    takenRam_ += model.ramBytes != nullptr ? model.ramBytes(device) : 0;
    try {
        model.make(*this);
    } catch (const emu::InputError& cause) {
        if (model.socket != DeviceModel::Socket::Isa && model.socket != DeviceModel::Socket::Child) {
            throw;
        }
        throw emu::InputError(fmt::format("-device {}: {}", model.name, cause.what()));
    }
    bootOrder_.add(device.place.bootIndex, firmwarePath_ + "/ethernet-phy@0");
}

void Plugger::plug(PciFunction& function) {
    const PciAddress address = sockets_.plug(function, device_->place.pciAddress);
    const std::string number = address.function != 0 ? fmt::format(",{}", address.function) : "";
    const std::string_view kind = device_->model().isCard() ? "ethernet" : device_->model().firmwareName;
    firmwarePath_ = fmt::format("/pci@i0cf8/{}@{:x}{}", kind, address.slot, number);
    addRom(function);
    noteSlot(address.slot, function);
}

void Plugger::addRom(PciFunction& function) {
    const Placement& place = device_->place;
    if (place.romFile.empty() || !place.hasRomBar) {
        return;
    }
    Bytes contents = readOptionRom(place.romFile, board_);
    if (place.romFile == device_->model().romName) {
        function.reset();  // Until then, its configuration space is blank.
        dedicateRom(contents, function.peek(0, 4));
    }
    auto& rom = make<OptionRom>("-rom", std::move(contents));
    function.addRom(rom.barBytes(), rom);
}

// Software looks for further functions only where the first says that there are some.
void Plugger::noteSlot(unsigned slot, PciFunction& function) {
    if (const auto [first, isAlone] = slots_.emplace(slot, &function); !isAlone && board_.revision >= 3) {
        first->second->markMultiFunction();
        function.markMultiFunction();
    }
}

void Plugger::plug(virtio::Function& function) {
    using virtio::Transport;
    const Placement& place = device_->place;
    function.afterWork(supplies_.endSlice);
    if (!place.isOnPci) {
        return plugIntoMmio(function);
    }
    if (const u32 vectors = place.vectors.value_or(function.interruptSources());
        vectors != 0 && sockets_.takesMessages()) {
        function.connect(make<MsixTable>("-msix", vectors));
    }
    auto* legacy = place.hasLegacy ? &make<Transport>("-legacy", function, Layout::LegacyPci) : nullptr;
    auto* modern = place.hasModern ? &make<Transport>("-modern", function, Layout::Pci) : nullptr;
    plug(make<virtio::PciCard>("-pci", machine_.bus(), function, legacy, modern));
}

void Plugger::plugIntoMmio(virtio::Function& function) {
    const Sockets::MmioSlot slot = sockets_.takeMmioSlot(device_->place.mmioSlot);
    function.connect(slot.irq);
    const Layout layout = device_->place.hasLegacy ? Layout::LegacyMmio : Layout::Mmio;
    machine_.bus().mapDevice(slot.base, slot.bytes, make<virtio::Transport>("-mmio", function, layout));
    firmwarePath_ = fmt::format("/virtio-mmio@{:016x}", slot.base);
}

const DriveConfig& Plugger::drive() const {
    const std::string id = device_->idOf(Type::Drive);
    const auto found = std::ranges::find(board_.drives, id, &DriveConfig::id);
    if (found == board_.drives.end()) {
        throw emu::InputError(fmt::format("no drive has the id {}", emu::quote(id)));
    }
    return *found;
}

std::unique_ptr<emu::Folder> Plugger::openFolder() {
    const DeviceProperty& property = *device_->model().find(Type::Folder);
    return std::make_unique<emu::SharedFolder>(device_->get<emu::FolderSpec>(property.name));
}

std::optional<emu::NetworkLink> Plugger::link() const {
    const auto found = std::ranges::find(board_.networks, device_->idOf(Type::Network), &NetworkConfig::id);
    return found != board_.networks.end() ? std::optional{found->link} : std::nullopt;
}

// The first controller has them all.
virtio::ConsoleConfig Plugger::consolePorts() {
    if (std::exchange(hasGivenPorts_, true)) {
        return {.hasFirstPort = false};
    }
    virtio::ConsoleConfig ports = board_.virtioSerial.value_or(VirtioSerialConfig{});
    if (ports.isTestDevice) {
        const auto exit = [&machine = machine_](u8 status) { machine.exit(status); };
        ports.output = &machine_.makeDevice<ExitChardev>("testdev", exit);
    }
    return ports;
}

}  // namespace

IsaBus& Sockets::isa() { throw emu::InputError("this machine has no ISA bus"); }

emu::IrqLine Sockets::nmiLine() { throw emu::InputError("inject-nmi: this machine has no NMI"); }

BootOrder plugDevices(emu::Machine& machine, const BoardConfig& config, Sockets& sockets) {
    // Those that name their place come first, so that no other takes it.
    std::vector<DeviceConfig> devices = config.devices;
    std::stable_partition(devices.begin(), devices.end(), [](const DeviceConfig& device) {
        return device.place.pciAddress || device.place.mmioSlot;
    });
    std::stable_partition(devices.begin(), devices.end(), [](const DeviceConfig& device) {
        return device.model().socket != DeviceModel::Socket::Child;
    });
    Plugger plugger{machine, config, sockets};
    for (const DeviceConfig& device : devices) {
        plugger.add(device);
    }
    return plugger.bootOrder();
}

}  // namespace glassbox::devices

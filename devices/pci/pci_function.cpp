#include "devices/pci/pci_function.h"

#include <fmt/core.h>

#include <map>
#include <stdexcept>
#include <utility>

#include "devices/bytes.h"

namespace glassbox::devices {

namespace {

constexpr unsigned kVendor = 0x00, kDevice = 0x02, kCommand = 0x04, kRevision = 0x08, kClass = 0x09;
constexpr unsigned kLatencyTimer = 0x0d, kHeaderType = 0x0e, kFirstBar = 0x10, kSubsystem = 0x2c,
                   kRomBar = 0x30;
constexpr unsigned kStatus = 0x06, kInterruptLine = 0x3c, kInterruptPin = 0x3d;
constexpr u32 kInterruptDisabled = 1 << 10, kInterruptPending = 1 << 3;  // PCI 2.3, 6.2.2 and 6.2.3
constexpr u32 kDecodesPorts = 1 << 0, kDecodesMemory = 1 << 1, kBusMaster = 1 << 2, kReportsErrors = 1 << 8;
constexpr u32 kMsixEnabled = 1 << 15, kMsixMasked = 1 << 14;  // PCI 3.0, 6.8.2.3
constexpr u32 kHasCapabilities = 1 << 4;
constexpr u32 kPortBar = 1, kPrefetchable = 8, kRomEnabled = 1;
// SeaBIOS looks for fw_cfg only on a board with this subsystem ID.
constexpr u32 kVirtualMachineSubsystem = 0x1100'1af4;

// PCI 3.0, appendix D.
std::string className(u16 code) {
    static const std::map<u16, const char*> kNames{
        {0x0100, "SCSI controller"},     {0x0101, "IDE controller"}, {0x0106, "SATA controller"},
        {0x0200, "Ethernet controller"}, {0x0300, "VGA controller"}, {0x0600, "Host bridge"},
        {0x0601, "ISA bridge"},          {0x0680, "Bridge"},         {0x0108, "NVMe controller"},
        {0x0c03, "USB controller"},      {0x0900, "Keyboard"},       {0x0902, "Mouse"}};
    const auto found = kNames.find(code);
    return found != kNames.end() ? found->second : fmt::format("Class {:04x}", code);
}

}  // namespace

PciFunction::PciFunction(emu::Bus& bus, const Identity& identity) : bus_(bus) {
    define(kVendor, 2, identity.vendor, 0);
    define(kDevice, 2, identity.device, 0);
    define(kCommand, 2, 0, kDecodesPorts | kDecodesMemory | kBusMaster | kReportsErrors);
    define(kRevision, 1, identity.revision, 0);
    define(kClass, 3, identity.classCode, 0);
    define(kLatencyTimer, 1, 0, 0xf8);
    define(kHeaderType, 1, identity.isMultiFunction ? 0x80 : 0, 0);
    define(kSubsystem, 4, kVirtualMachineSubsystem, 0);
    define(kInterruptLine, 1, 0, 0xff);
}

void PciFunction::define(unsigned offset, unsigned bytes, u32 initial, u32 writable) {
    storeLittleEndian(initial_, offset, bytes, initial);
    storeLittleEndian(writable_, offset, bytes, writable);
}

void PciFunction::addPortBar(unsigned index, u32 count, emu::BusTarget& target) {
    portBars_.push_back({kFirstBar + 4 * index, count, &target, bus_.ports().add({})});
    define(portBars_.back().offset, 4, kPortBar, -count);
}

void PciFunction::addMemoryBar(unsigned index, u32 bytes, u64 ramOffset) {
    memoryBars_.push_back({kFirstBar + 4 * index, bytes, ramOffset, bus_.addWindow(emu::Bus::Layer::Under)});
    define(memoryBars_.back().offset, 4, kPrefetchable, -bytes);
}

void PciFunction::addMemoryBar(unsigned index, u32 bytes, emu::BusTarget& target) {
    memoryBars_.push_back({kFirstBar + 4 * index, bytes, 0, bus_.addWindow(emu::Bus::Layer::Under), &target});
    define(memoryBars_.back().offset, 4, 0, -bytes);
}

void PciFunction::addRom(u32 bytes, u64 ramOffset) {
    memoryBars_.push_back({kRomBar, bytes, ramOffset, bus_.addWindow(emu::Bus::Layer::Under)});
    define(kRomBar, 4, 0, -bytes | kRomEnabled);
}

void PciFunction::addRom(u32 bytes, emu::BusTarget& target) {
    addRom(bytes, 0);
    memoryBars_.back().target = &target;
}

void PciFunction::addInterruptPin(unsigned pin) {
    define(kInterruptPin, 1, pin, 0);
    define(kCommand, 2, 0, littleEndian(writable_, kCommand, 2) | kInterruptDisabled);
}

void PciFunction::addMsix(unsigned barIndex, MsixTable& table) {
    constexpr u8 kId = 0x11;
    const unsigned place = addCapability(kId, 12);
    msix_ = &table;
    msixControl_ = place + 2;
    define(msixControl_, 2, table.vectors() - 1, kMsixEnabled | kMsixMasked);
    define(place + 4, 4, barIndex, 0);
    define(place + 8, 4, MsixTable::kPendingOffset | barIndex, 0);
    addMemoryBar(barIndex, MsixTable::kBarBytes, table);
}

void PciFunction::markMultiFunction() { define(kHeaderType, 1, 0x80, 0); }

void PciFunction::addDmaPort(emu::DmaPort& port) {
    dmaPorts_.push_back(&port);
    port.setEnabled(false);
}

unsigned PciFunction::addCapability(u8 id, unsigned bytes) {
    const unsigned place = std::exchange(nextCapability_, roundUp(nextCapability_ + bytes, 4));
    if (nextCapability_ > initial_.size()) {
        throw std::logic_error("the capabilities do not fit into the configuration space");
    }
    define(kStatus, 2, kHasCapabilities, 0);
    define(std::exchange(lastLink_, place + 1), 1, place, 0);
    define(place, 1, id, 0);
    return place;
}

unsigned PciFunction::interruptPin() const { return initial_[kInterruptPin]; }

std::string PciFunction::info() const {
    std::string text = fmt::format("    {}: PCI device {:04x}:{:04x}\n      PCI subsystem {:04x}:{:04x}\n",
                                   className(config(kClass + 1, 2)), config(kVendor, 2), config(kDevice, 2),
                                   config(kSubsystem, 2), config(kSubsystem + 2, 2));
    if (interruptPin() != 0) {
        text += fmt::format("      IRQ {}, pin {:c}\n", config(kInterruptLine, 1), 'A' + interruptPin() - 1);
    }
    const auto numberOf = [](unsigned offset) { return offset == kRomBar ? 6 : (offset - kFirstBar) / 4; };
    const auto remark = [](bool isOpen) { return isOpen ? "" : " It is switched off."; };
    std::map<unsigned, std::string> bars;
    for (const PortBar& bar : portBars_) {
        const u32 base = config(bar.offset, 4) & -bar.count;
        bars[numberOf(bar.offset)] =
            fmt::format("I/O at {:#06x} [{:#06x}].{}", base, base + bar.count - 1, remark(isOpen(bar)));
    }
    for (const MemoryBar& bar : memoryBars_) {
        const u32 value = config(bar.offset, 4), base = value & -bar.bytes;
        bars[numberOf(bar.offset)] = fmt::format("32 bit {}memory at {:#010x} [{:#010x}].{}",
                                                 (value & kPrefetchable) != 0 ? "prefetchable " : "", base,
                                                 base + bar.bytes - 1, remark(isOpen(bar)));
    }
    for (const auto& [number, bar] : bars) {
        text += fmt::format("      BAR{}: {}\n", number, bar);
    }
    return text + fmt::format("      id \"{}\"\n", label());
}

void PciFunction::setInterruptOrMessage(bool level) {
    if (level && (config_[kStatus] & kInterruptPending) == 0) {
        sendMessage(0);
    }
    setInterrupt(level);
}

void PciFunction::setInterrupt(bool level) {
    config_[kStatus] = (config_[kStatus] & ~kInterruptPending) | (level ? kInterruptPending : 0);
    interrupt_.set(level && !usesMessages() && (config(kCommand, 2) & kInterruptDisabled) == 0);
}

u32 PciFunction::config(unsigned offset, unsigned bytes) const {
    return littleEndian(config_, offset, bytes);
}

void PciFunction::write(u64 offset, unsigned bytes, u64 value) {
    const u64 writable = littleEndian(writable_, offset, bytes);
    storeLittleEndian(config_, offset, bytes, (config(offset, bytes) & ~writable) | (value & writable));
    decode();
    setInterrupt((config_[kStatus] & kInterruptPending) != 0);
    if (msix_ != nullptr) {
        msix_->sendPending();
    }
    sendPendingMsi();
}

void PciFunction::reset() {
    config_ = initial_;
    decode();
    setInterrupt(false);
}

void PciFunction::visitState(emu::StateVisitor& v) {
    v("config", config_);
    if (v.isLoading()) {
        decode();
    }
}

bool PciFunction::isOpen(const PortBar& bar) const {
    return (config(kCommand, 2) & kDecodesPorts) != 0 &&
           ((config(bar.offset, 4) & -bar.count) != 0 || allowsBaseZero_);
}

bool PciFunction::isOpen(const MemoryBar& bar) const {
    const u32 value = config(bar.offset, 4);
    return (config(kCommand, 2) & kDecodesMemory) != 0 && ((value & -bar.bytes) != 0 || allowsBaseZero_) &&
           (bar.offset != kRomBar || (value & kRomEnabled) != 0);
}

void PciFunction::decode() {
    const u32 command = config(kCommand, 2);
    for (const PortBar& bar : portBars_) {
        const u32 base = config(bar.offset, 4) & -bar.count;
        bus_.ports().place(bar.window, {base, isOpen(bar) ? bar.count : 0, bar.target, 4});
    }
    for (const MemoryBar& bar : memoryBars_) {
        bus_.place(bar.window, {.base = config(bar.offset, 4) & -bar.bytes,
                                .bytes = isOpen(bar) ? bar.bytes : 0,
                                .target = bar.target,
                                .offset = bar.ramOffset,
                                .takesWrites = bar.offset != kRomBar});
    }
    for (emu::DmaPort* port : dmaPorts_) {
        port->setEnabled((command & kBusMaster) != 0);
    }
    if (msix_ != nullptr) {
        const u32 control = config(msixControl_, 2);
        msix_->setControls((control & kMsixEnabled) != 0,
                           (control & kMsixMasked) != 0 || (command & kBusMaster) == 0);
    }
    applyConfig();
}

}  // namespace glassbox::devices

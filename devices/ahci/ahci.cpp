#include "devices/ahci/ahci.h"

namespace glassbox::devices {

namespace {

constexpr u32 kReset = 1 << 0, kInterruptsOn = 1 << 1, kAhciMode = 1U << 31;  // GHC
// 64-bit addresses, command list override, 1.5 Gbit/s, no legacy mode, and PIO in several blocks.
constexpr u32 kCapabilities = 0x8114'8000 | (AhciPort::kSlotCount - 1) << 8 | (Ahci::kPortCount - 1);
constexpr unsigned kMap = 0x90, kPortControl = 0x92;

}  // namespace

void Ahci::connect(emu::IrqLine irq, std::function<void()> remind) {
    remind_ = std::move(remind);
    irq_ = std::move(irq);
    for (unsigned index = 0; index < kPortCount; ++index) {
        const auto note = [this, index](bool level) {
            pending_ = (pending_ & ~(1U << index)) | u32{level} << index;
            driveLine();
        };
        ports_[index]->connect(emu::IrqLine{note});
    }
}

std::span<const emu::Register> Ahci::registers() const {
    using namespace emu;
    static const std::array kRegisters{
        constant(0x00, "CAP", kCapabilities),
        readWrite(0x04, "GHC", &Ahci::control, &Ahci::control_)
            .mask(kReset | kInterruptsOn)
            .then(&Ahci::obeyControl),
        readWrite(0x08, "IS", &Ahci::pending_, &Ahci::acknowledge),
        constant(0x0c, "PI", lowMask(kPortCount)),
        constant(0x10, "VS", 0x0001'0300),
        constant(0x24, "CAP2", 0),
    };
    return kRegisters;
}

AhciPort* Ahci::portAt(u64 offset) const {
    const u64 index = (offset - kFirstPortOffset) / AhciPort::kBytes;
    return index < kPortCount ? ports_[index] : nullptr;
}

u64 Ahci::peek(u64 offset, unsigned bytes) {
    AhciPort* port = portAt(offset);
    return port != nullptr ? port->peek(offset % AhciPort::kBytes, bytes) : Device::peek(offset, bytes);
}

void Ahci::write(u64 offset, unsigned bytes, u64 value) {
    AhciPort* port = portAt(offset);
    if (port != nullptr) {
        port->write(offset % AhciPort::kBytes, bytes, value);
    } else {
        Device::write(offset, bytes, value);
    }
}

u32 Ahci::control() const { return control_ | kAhciMode; }

// 10.7.2.1
void Ahci::acknowledge(u32 /*ports*/) {
    driveLine();
    if (isInterrupting()) {
        remind_();
    }
}

void Ahci::obeyControl() {
    if ((control_ & kReset) != 0) {
        control_ = 0;
        for (AhciPort* port : ports_) {
            port->resetWithController();
        }
    }
    driveLine();
}

Ich9Sata::Ich9Sata(emu::Bus& bus, Ahci& controller, bool hasMsi)
    : PciFunction(bus, {0x8086, 0x2922, 0x01'06'01, 2}) {
    addMemoryBar(5, Ahci::kBytes, controller);
    addInterruptPin();
    define(kMap, 2, 0x40, 0);
    define(kPortControl, 2, lowMask(Ahci::kPortCount), lowMask(Ahci::kPortCount));
    if (hasMsi) {
        addMsi();
    }
    controller.connect(interruptOrMessageLine(), [this] { sendMessage(0); });
    for (AhciPort* port : controller.ports()) {
        addDmaPort(port->dma());
    }
}

}  // namespace glassbox::devices

#pragma once

#include <array>

#include "devices/pci/msix_table.h"
#include "emu/bus/device.h"
#include "emu/bus/dma_port.h"
#include "emu/bus/irq_line.h"

namespace glassbox::devices {

// A function on the PCI bus (PCI 2.1, chapter 6). As a bus target it is its configuration space.
class PciFunction : public emu::Device {
public:
    struct Identity {
        u16 vendor, device;
        u32 classCode;
        u8 revision = 0;
        bool isMultiFunction = false;
    };

    // On a PC, a BAR of zero counts as not assigned. Other boards have room there.
    void allowBaseZero() { allowsBaseZero_ = true; }
    // From 1 for INTA# to 4, or 0 if it has none.
    unsigned interruptPin() const;
    // The line is its own, and may be given one level several times. The board combines those that it shares.
    void connectInterrupt(emu::IrqLine line) { interrupt_ = std::move(line); }
    // Where its messages go, if it has MSI or MSI-X.
    void connectMessages(MsixTable::Sink sink);
    // Says in its header that its slot has other functions. It must come before the first reset.
    void markMultiFunction();

    // For the device. Drives the pin, which is silent while the guest has MSI or MSI-X enabled.
    void setInterrupt(bool level);
    bool usesMessages() const { return usesMsix() || usesMsi(); }
    bool usesMsix() const { return msix_ != nullptr && msix_->isEnabled(); }
    // Sends that vector's message, or leaves it pending while it is masked. Returns false if the guest has
    // enabled neither kind, and so listens to the pin.
    bool sendMessage(unsigned vector);
    // For a device with one cause: drives the pin, and sends vector 0 whenever the level rises.
    void setInterruptOrMessage(bool level);

    // An expansion ROM, whose size is a power of two. It must come before the first reset.
    void addRom(u32 bytes, emu::BusTarget& target);

    // Its part of the monitor's "info pci".
    std::string info() const;

    u64 read(u64 offset, unsigned bytes) override { return peek(offset, bytes); }
    u64 peek(u64 offset, unsigned bytes) final { return config(offset, bytes); }
    void write(u64 offset, unsigned bytes, u64 value) override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

protected:
    PciFunction(emu::Bus& bus, const Identity& identity);

    // For constructors. Sizes are powers of two, and a `ramOffset` shows a part of the machine's RAM.
    void define(unsigned offset, unsigned bytes, u32 initial, u32 writable);
    void addPortBar(unsigned index, u32 count, emu::BusTarget& target);
    void addMemoryBar(unsigned index, u32 bytes, u64 ramOffset);
    void addMemoryBar(unsigned index, u32 bytes, emu::BusTarget& target);
    void addRom(u32 bytes, u64 ramOffset);
    void addInterruptPin(unsigned pin = 1);
    // The capability, and a BAR for the table. While the guest has it enabled, the pin is silent.
    void addMsix(unsigned barIndex, MsixTable& table);
    // The plain MSI capability, with 64-bit addresses and masks. `vectors` is a power of two up to 32.
    void addMsi(unsigned vectors = 1);
    // From now on the Bus Master Enable bit drives it.
    void addDmaPort(emu::DmaPort& port);
    // PCI 3.0, 6.7. It goes at the end of the list, in the next free place, which is returned. The first two
    // bytes are its ID and the link, and the caller defines the rest.
    unsigned addCapability(u8 id, unsigned bytes);

    emu::IrqLine interruptLine() {
        return emu::IrqLine{[this](bool level) { setInterrupt(level); }};
    }
    emu::IrqLine interruptOrMessageLine() {
        return emu::IrqLine{[this](bool level) { setInterruptOrMessage(level); }};
    }

    u32 config(unsigned offset, unsigned bytes) const;
    emu::Bus& bus() const { return bus_; }
    // Brings the world into line with the configuration, after any change to it.
    virtual void applyConfig() {}

private:
    static constexpr unsigned kFirstLink = 0x34, kHeaderBytes = 0x40;

    using Space = std::array<u8, 256>;
    struct PortBar {
        unsigned offset;
        u32 count;
        emu::BusTarget* target;
        emu::Ports::WindowId window;
    };
    struct MemoryBar {
        unsigned offset;
        u32 bytes;
        u64 ramOffset;
        emu::Bus::WindowId window;
        emu::BusTarget* target = nullptr;
    };

    bool isOpen(const PortBar& bar) const;
    bool isOpen(const MemoryBar& bar) const;
    void decode();
    bool usesMsi() const;
    unsigned grantedVectors() const;
    void sendPendingMsi();

    emu::Bus& bus_;
    Space config_{}, initial_{}, writable_{};
    std::vector<PortBar> portBars_;
    std::vector<MemoryBar> memoryBars_;
    std::vector<emu::DmaPort*> dmaPorts_;
    unsigned lastLink_ = kFirstLink, nextCapability_ = kHeaderBytes;
    emu::IrqLine interrupt_;
    MsixTable* msix_ = nullptr;
    unsigned msixControl_ = 0;  // Its place.
    unsigned msi_ = 0;          // The place of that capability, if it has it.
    MsixTable::Sink messages_ = [](u64, u32) {};
    bool allowsBaseZero_ = false;
};

}  // namespace glassbox::devices

#pragma once

#include "devices/ide/drive.h"
#include "emu/bus/device.h"
#include "emu/bus/dma_port.h"
#include "emu/bus/irq_line.h"

namespace glassbox::devices {

// A port of an AHCI controller (Serial ATA AHCI 1.3.1), with its drive if it has one. It runs one command at
// a time, and has no queuing, port multiplier or hot plugging.
class AhciPort final : public emu::Device {
public:
    static constexpr u32 kBytes = 0x80, kSlotCount = 32;

    AhciPort(emu::Clock& clock, emu::Bus& bus);

    void attach(std::unique_ptr<Drive> drive);
    void connect(emu::IrqLine irq) { irq_ = std::move(irq); }
    emu::DmaPort& dma() { return dma_; }
    // A reset of the controller spares the addresses.
    void resetWithController();

    std::span<const emu::Register> registers() const override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    static constexpr u32 kNoSlot = kSlotCount;
    enum Event : u32 {  // PxIS
        kRegisterFis = 1 << 0,
        kPioSetupFis = 1 << 1,
        kRegionDone = 1 << 5,
        kOverflow = 1 << 24,
        kHostBusFatal = 1 << 29,
        kTaskFileError = 1 << 30,
    };
    // The command in hand.
    struct Progress {
        u64 table = 0;
        u32 slot = kNoSlot;
        u32 header = 0;  // Its first word.
        u32 region = 0, regionOffset = 0, movedBytes = 0;
        u32 pioBytes = 0;  // Of the latest block that went by PIO.
    };

    // ahci_port.cpp
    bool isRunning() const { return bitSet(control_, 0); }
    bool receivesFises() const { return bitSet(control_, 4); }
    bool hasLink() const { return drive_ != nullptr && linkControl_ % 16 == 0; }
    u32 command() const;
    void obeyCommand();
    u32 linkStatus() const;
    void setLinkControl(u32 value);
    void issue(u32 slots);
    void setActive(u32 slots) { active_ |= isRunning() ? slots : 0; }
    void stop();
    void takeSignature();
    void receiveFis(u8 type, bool interrupts);
    void raise(u32 events);
    void driveLine() { irq_.set((events_ & enabled_) != 0); }

    // ahci_commands.cpp
    bool isWrite() const { return bitSet(progress_.header, 6); }
    u64 headerAddress() const;
    void schedule();
    void work();
    void begin();
    void sendBlock(std::span<const u8> block);
    void proceed();
    bool moveData(std::span<u8> data, bool toMemory);
    void fail(Event cause, std::string_view message);
    void complete();
    void release();

    emu::Clock& clock_;
    emu::DmaPort dma_;
    emu::IrqLine irq_;
    emu::Timer timer_;
    std::unique_ptr<Drive> drive_;

    u32 listLow_ = 0, listHigh_ = 0, fisLow_ = 0, fisHigh_ = 0;
    u32 events_ = 0, enabled_ = 0, control_ = 0, taskFile_ = 0, signature_ = 0, linkControl_ = 0;
    u32 linkErrors_ = 0, active_ = 0, issued_ = 0, lastSlot_ = 0;
    Progress progress_;
    bool hasFailed_ = false;  // It takes no more commands until it has been stopped.
};

}  // namespace glassbox::devices

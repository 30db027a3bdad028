#pragma once

#include "devices/ide/drive.h"
#include "emu/bus/device.h"
#include "emu/bus/dma_port.h"
#include "emu/bus/irq_line.h"

namespace glassbox::devices {

// One IDE cable with up to two drives, and its bus master (SFF-8038i).
class IdeChannel final : public emu::Device {
public:
    // The command block is at offset 0. Its data port takes wide accesses, and the rest are bytes.
    static constexpr u32 kControlOffset = 8, kBusMasterOffset = 16, kBusMasterBytes = 8;

    IdeChannel(emu::Clock& clock, emu::Bus& bus, emu::IrqLine irq);

    void attach(unsigned unit, std::unique_ptr<Drive> drive);
    emu::DmaPort& dma() { return dma_; }

    std::span<const emu::Register> registers() const override;
    u64 read(u64 offset, unsigned bytes) override;
    u64 peek(u64 offset, unsigned bytes) override;
    void write(u64 offset, unsigned bytes, u64 value) override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    Drive* selected() const { return drives_[unit_].get(); }
    void forEachDrive(auto action);
    u32 taskFile(unsigned index) const;
    void setTaskFile(unsigned index, u32 value);
    u32 status() const;
    void acknowledge();
    void startCommand(u32 command);
    void setControl(u32 value);

    void setDmaCommand(u32 value);
    void setDmaStatus(u32 value);
    void runDma();
    void update();

    emu::Clock& clock_;
    emu::DmaPort dma_;
    emu::IrqLine irq_;
    emu::Timer transfer_;
    std::array<std::unique_ptr<Drive>, 2> drives_;
    u32 unit_ = 0, control_ = 0;
    u32 dmaCommand_ = 0, dmaStatus_ = 0, table_ = 0, nextDescriptor_ = 0;
    bool level_ = false;
};

}  // namespace glassbox::devices

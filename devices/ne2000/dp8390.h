#pragma once

#include "devices/ethernet/frame.h"
#include "emu/bus/device.h"
#include "emu/bus/irq_line.h"

namespace glassbox::devices::ne2000 {

// National's DP8390D with the PROM and the RAM of Novell's NE2000, or Realtek's RTL8029AS, which has all
// three. Its table holds the four pages of registers one after another. A frame for which the ring has no
// room waits.
class Dp8390 final : public emu::Device {
public:
    static constexpr u32 kPageRegisters = 16;

    Dp8390(ethernet::Cable cable, const emu::MacAddress& address, bool isRealtek);

    void connect(emu::IrqLine irq) { irq_ = std::move(irq); }
    // Where in the table the register at that port is at present.
    u32 placeOf(u32 port) const { return port == 0 ? 0 : bitField(command_, 6, 2) * kPageRegisters + port; }
    // The remote DMA, for an access of the data port with so many bytes.
    u32 peekData(unsigned bytes) const;
    u32 readData(unsigned bytes);
    void writeData(unsigned bytes, u32 value);
    // What the reset port does.
    void restart();

    std::span<const emu::Register> registers() const override;
    std::vector<emu::Table> decoded() const override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    // Bits of ISR
    enum Cause : u32 {
        kReceived = 1,
        kSent = 2,
        kCounterIsHalfFull = 0x20,
        kDmaDone = 0x40,
        kHasStopped = 0x80
    };
    static constexpr u32 kRamBase = 0x4000, kRamBytes = 32 << 10, kPageBytes = 256;

    u8 load(u16 address) const;
    void store(u16 address, u8 byte);
    u16 after(u16 address) const;
    unsigned widthOf(unsigned bytes) const;
    void moveRemote(unsigned bytes);

    u32 station(unsigned index) const { return station_[index]; }
    u32 group(unsigned index) const { return groups_[index]; }
    u32 firstId() const { return isRealtek_ ? 'P' : 0xff; }
    u32 secondId() const { return isRealtek_ ? 'C' : 0xff; }
    void setStation(unsigned index, u32 byte) { station_[index] = byte; }
    void setGroup(unsigned index, u32 byte) { groups_[index] = byte; }
    void setCommand(u32 value);
    void noteBoundary();
    void acknowledge(u32 causes);
    void clearMissed() { missed_ = 0; }
    void raise(u32 causes);
    void driveLine();

    bool isRunning() const { return !bitSet(command_, 0); }
    bool isLoopedBack() const;
    void transmit();
    void receive();
    bool isWanted(std::span<const u8> frame) const;
    bool storeHeld();

    const ethernet::Cable cable_;
    const bool isRealtek_;
    std::array<u8, 32> prom_{};
    emu::IrqLine irq_;

    std::array<u8, kRamBytes> ram_{};
    emu::MacAddress station_{};
    std::array<u8, 8> groups_{};
    std::vector<u8> held_;
    u32 command_ = 0, causes_ = 0, enabled_ = 0, dataConfig_ = 0, transmitConfig_ = 0, receiveConfig_ = 0;
    u32 firstPage_ = 0, stopPage_ = 0, boundary_ = 0, currentPage_ = 0, receiveStatus_ = 0, missed_ = 0;
    u32 transmitPage_ = 0, transmitBytes_ = 0, transmitStatus_ = 0;
    u32 remoteAddress_ = 0, remoteBytes_ = 0, remoteNextPage_ = 0;
    bool hasBacklog_ = false, hasBoundaryMoved_ = false;  // See acknowledge().
};

}  // namespace glassbox::devices::ne2000

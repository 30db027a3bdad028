#pragma once

#include "devices/ethernet/eeprom.h"
#include "devices/ethernet/frame.h"
#include "emu/base/clock.h"
#include "emu/bus/device.h"
#include "emu/bus/dma_port.h"
#include "emu/bus/irq_line.h"

namespace glassbox::devices::rtl8139 {

inline constexpr u16 kVendorId = 0x10ec, kDeviceId = 0x8139;

// Realtek's RTL8139C+. Each direction works as the RTL8139C does, or in C+ mode with rings of descriptors. A
// frame for which there is no room waits.
class Controller final : public emu::Device {
public:
    static constexpr u32 kBytes = 256;

    Controller(emu::Bus& bus, emu::Clock& clock, ethernet::Cable cable, const emu::MacAddress& address);

    void connect(emu::IrqLine irq) { irq_ = std::move(irq); }
    emu::DmaPort& dma() { return dma_; }

    std::span<const emu::Register> registers() const override;
    std::vector<emu::Table> decoded() const override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    // Bits of ISR
    enum Cause : u32 {
        kReceived = 1 << 0,
        kSent = 1 << 2,
        kNothingToSend = 1 << 7,
        kAskedFor = 1 << 8,
        kTimeOut = 1 << 14,
    };
    struct Tallies {
        u64 sent, received, forStation, forAll, forGroup;
    };
    static constexpr unsigned kSlotCount = 4, kMostDescriptors = 64, kDescriptorBytes = 16;
    static constexpr u32 kIsHosts = 1 << 13;  // TSD.OWN
    static constexpr u32 kIsCards = 1U << 31, kEndsRing = 1 << 30, kIsFirst = 1 << 29, kIsLast = 1 << 28;

    bool isSending() const { return bitSet(command_, 2); }
    bool isReceiving() const { return bitSet(command_, 3); }
    bool sendsFromRings() const { return bitSet(plusCommand_, 0); }
    bool receivesIntoRing() const { return bitSet(plusCommand_, 1); }

    u32 station(unsigned index) const { return station_[index]; }
    u32 group(unsigned index) const { return groups_[index]; }
    u32 slotStatus(unsigned index) const { return slotStatuses_[index]; }
    u32 slotAddress(unsigned index) const { return slotAddresses_[index]; }
    u32 setting(unsigned index) const { return settings_[index]; }
    u32 command() const;
    u32 transmitConfig() const;
    u32 timerCount() const;
    u32 eepromControl() const { return eepromControl_ | (eeprom_.output() ? 1 : 0); }
    u32 slotSummary() const;

    void setStation(unsigned index, u32 byte) { station_[index] = byte; }
    void setGroup(unsigned index, u32 byte) { groups_[index] = byte; }
    void setSlotStatus(unsigned index, u32 value);
    void setSlotAddress(unsigned index, u32 value) { slotAddresses_[index] = value; }
    void setSetting(unsigned index, u32 byte) { settings_[index] = byte; }
    void setCommand(u32 value);
    void restartTimer(u32 ignored);
    void armTimer();
    void clearMissed(u32 /*ignored*/) { missed_ = 0; }
    void setEepromControl(u32 value);
    void poll(u32 value);
    void loadFromEeprom();
    void restart();
    void raise(u32 causes);
    void driveLine() { irq_.set((causes_ & enabled_) != 0); }
    void noteAcknowledged();

    void transmit();
    void transmitSlots();
    void transmitRing(unsigned ring);
    unsigned finishPacket();
    void send(Bytes frame);
    void dumpTallies();

    void receive();
    void accept(Bytes frame);
    u32 bufferBytes() const;
    u32 unreadBytes() const;
    bool storeInBuffer();
    bool storeInRing();

    emu::DmaPort dma_;
    emu::Clock& clock_;
    const ethernet::Cable cable_;
    emu::IrqLine irq_;
    ethernet::Eeprom eeprom_;

    emu::MacAddress station_{};
    std::array<u8, 8> groups_{};
    // In C+ mode, the first two statuses are DTCCR, and the addresses are those of the two rings.
    std::array<u32, kSlotCount> slotStatuses_{}, slotAddresses_{};
    std::array<u8, 96> settings_{};  // The PHY's parameters and the wake-up frames, which change nothing.
    u32 command_ = 0, plusCommand_ = 0, causes_ = 0, enabled_ = 0, transmitConfig_ = 0, receiveConfig_ = 0;
    u32 eepromControl_ = 0, config1_ = 0, config3_ = 0, config4_ = 0, config5_ = 0, earlyInterrupts_ = 0;
    u32 phyControl_ = 0, advertisement_ = 0, mitigation_ = 0, earlyThreshold_ = 0;
    u32 bufferAddress_ = 0, readOffset_ = 0, writeOffset_ = 0, missed_ = 0, timerLimit_ = 0;
    u32 receiveRingLow_ = 0, receiveRingHigh_ = 0;
    u32 nextSlot_ = 0, nextToFill_ = 0;
    std::array<u32, 2> nextToSend_{};  // In the ring of normal priority, and in that of high.
    u32 polledRings_ = 0;
    Tallies tallies_{};
    std::vector<u8> gathered_, held_;
    u32 firstOptions_ = 0, firstTag_ = 0;  // Of the packet that is being gathered.
    u32 heldStatus_ = 0, heldTag_ = 0,
        heldFrom_ = 0;  // In the form of a descriptor, and how far it is stored.
    emu::Nanoseconds timerStart_{0};
    emu::Timer timeOut_, moreToSend_, nextLook_;
};

}  // namespace glassbox::devices::rtl8139

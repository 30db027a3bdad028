#pragma once

#include "devices/e1000/offload.h"
#include "devices/e1000/phy.h"
#include "devices/ethernet/eeprom.h"
#include "emu/base/clock.h"
#include "emu/bus/device.h"
#include "emu/bus/dma_port.h"
#include "emu/bus/irq_line.h"
#include "emu/io/network.h"

namespace glassbox::devices::e1000 {

inline constexpr u16 kVendorId = 0x8086, kDeviceId = 0x100e;

// Intel's 82540EM. Sections are those of the 8254x Software Developer's Manual. Interrupts are never delayed,
// and a frame for which there is no descriptor waits in the channel.
class Controller : public emu::Device {
public:
    static constexpr u32 kBytes = 128 << 10;

    // With no link, frames go nowhere. `afterSending` lets the far end answer.
    Controller(emu::Bus& bus, emu::Clock& clock, emu::InputQueue& inputs,
               std::optional<emu::NetworkLink> link, const emu::MacAddress& address,
               std::function<void()> afterSending, u32 boardRevision, u16 deviceId = kDeviceId);

    void connect(emu::IrqLine irq) { irq_ = std::move(irq); }
    emu::DmaPort& dma() { return dma_; }

    std::span<const emu::Register> registers() const override;
    u64 read(u64 offset, unsigned bytes) override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

protected:
    // Bits of ICR
    enum Cause : u32 {
        kSent = 1 << 0,
        kNothingToSend = 1 << 1,
        kLinkChanged = 1 << 2,
        kFewDescriptors = 1 << 4,
        kReceived = 1 << 7,
        kPhyDone = 1 << 9,
    };
    // Where the counters of one direction are (13.7).
    struct Counters {
        u32 bySize, good, total, broadcast, multicast, goodOctets, totalOctets;
    };
    struct Ring {
        u32 low, high, bytes, head, tail;

        u32 size() const { return bytes / sizeof(Descriptor); }
        // Those that belong to the card.
        u32 pending() const { return head < size() ? (tail % size() + size() - head) % size() : 0; }
        u64 headAddress() const { return (u64{high} << 32 | low) + head * sizeof(Descriptor); }
        void advance() { head = (head + 1) % size(); }
    };
    // Everything that a reset clears.
    struct State {
        u32 control, eepromControl, eepromRead, phyAccess, vlanType, causes, enabled;
        u32 receiveControl, transmitControl, receiveChecksums;
        Ring receiveRing, transmitRing;
        std::array<u32, 32> addresses, others;
        std::array<u32, 128> multicastTable, vlanTable;
        std::array<u32, 64> counters;
        Descriptor checksumContext, segmentContext;
        u32 firstCommand, firstOptions;  // Of the packet that is being gathered.
        u32 heldTag, heldFrom;           // Of the frame that is being stored: its status, and how far it is.

        void visitState(emu::StateVisitor& v);
    };
    static constexpr u32 kFirstCounter = 0x4000, kCrcBytes = 4, kTypeOffset = 12, kShortestFrame = 60;

    // For the table: the field of the state to which the members lead, or an element of it.
    template <auto... kPath>
    u32 get() const {
        return (state_.*....*kPath);
    }
    template <auto... kPath>
    void set(u32 value) {
        (state_.*....*kPath) = value;
    }
    template <auto kArray, unsigned kFirst = 0>
    u32 getAt(unsigned index) const {
        return (state_.*kArray)[kFirst + index];
    }
    template <auto kArray, unsigned kFirst = 0>
    void setAt(unsigned index, u32 value) {
        (state_.*kArray)[kFirst + index] = value;
    }

    virtual void resetMac();
    void setControl(u32 value);
    u32 eepromControl() const;
    void setEepromControl(u32 value);
    void readEeprom(u32 value);
    void accessPhy(u32 value);
    virtual u16 readPhy(unsigned number) const { return phy_.read(number); }
    virtual bool writePhy(unsigned number, u16 value) { return phy_.write(number, value); }
    virtual void raise(u32 causes);
    void lower(u32 causes);
    void lowerAll() { lower(~u32{0}); }
    void enable(u32 causes);
    void disable(u32 causes);
    virtual void driveLine() { irq_.set((state_.causes & state_.enabled) != 0); }
    bool handlesVlanTags() const { return bitSet(state_.control, 30); }  // CTRL.VME
    void count(u32 offset, u32 amount = 1);
    void countFrame(const Counters& counters, std::span<const u8> frame);

    virtual void transmit();
    unsigned takeDescriptor(const Descriptor& descriptor);
    unsigned finishPacket(const Descriptor& last);
    void send(Bytes frame, const Descriptor& last);

    void receive();
    bool isWanted(std::span<const u8> frame) const;
    void accept(Bytes frame);
    // Sees a frame that is about to be held, as it was on the wire.
    virtual void inspect(std::span<const u8> /*frame*/) {}
    // The one that the held frame is for.
    virtual Ring& heldRing() { return state_.receiveRing; }
    virtual u32 receiveCapacity() const { return state_.receiveRing.size(); }
    u32 freeDescriptors(const Ring& ring) const;
    virtual std::size_t bufferBytes() const;
    // Moves the next part of the held frame into a buffer, and returns its size.
    std::size_t storePart(u64 buffer, std::size_t room);
    bool isAllStored() const { return state_.heldFrom >= held_.size(); }
    // Fills the descriptor at the head, and moves the head on.
    virtual void fillDescriptor(Ring& ring);
    void storeInDescriptor();

    emu::DmaPort dma_;
    emu::Clock& clock_;
    emu::InputQueue& inputs_;
    const std::optional<emu::NetworkLink> link_;
    const std::function<void()> afterSending_;
    const u32 boardRevision_;
    emu::IrqLine irq_;
    ethernet::Eeprom eeprom_;
    Phy phy_;
    State state_{};
    std::vector<u8> gathered_, held_;
    emu::Timer moreToSend_;
};

}  // namespace glassbox::devices::e1000

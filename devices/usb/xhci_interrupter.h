#pragma once

#include <utility>
#include <vector>

#include "emu/base/state_visitor.h"
#include "emu/bus/dma_port.h"

namespace glassbox::devices::usb {

// A transfer request block (xHCI 1.0, 6.4).
struct Trb {
    enum Type : u8 {
        kNormal = 1,
        kSetup,
        kData,
        kStatus,
        kIsochronous,
        kLink,
        kEventData,
        kNoTransfer,
        kEnableSlot,
        kDisableSlot,
        kAddressDevice,
        kConfigureEndpoints,
        kEvaluateContext,
        kResetEndpoint,
        kStopEndpoint,
        kSetDequeue,
        kResetDevice,
        kGetBandwidth = 21,
        kNoCommand = 23,
        kTransferEvent = 32,
        kCommandEvent,
        kPortEvent,
        kControllerEvent = 37,
        kWrapEvent = 39,
    };
    // 6.4.5
    enum class Code : u8 {
        Success = 1,
        BufferError,
        TransactionError = 4,
        TrbError,
        Stall,
        NoSlots = 9,
        SlotNotEnabled = 11,
        ShortPacket = 13,
        ParameterError = 17,
        ContextStateError = 19,
        EventRingFull = 21,
        CommandRingStopped = 24,
        Stopped = 26,
    };

    u64 parameter = 0;
    u32 status = 0, control = 0;

    static Trb event(Type type, u64 parameter, Code code = Code::Success, u32 length = 0, u32 details = 0) {
        return {parameter, static_cast<u32>(code) << 24 | (length & 0xff'ffff), u32{type} << 10 | details};
    }
    u8 type() const { return bitField(control, 10, 6); }
    u8 slot() const { return control >> 24; }
    u8 endpoint() const { return bitField(control, 16, 5); }
};

// An interrupter's registers (5.5.2) and its ring of events (4.9.4). It never delays an interrupt.
class Interrupter {
public:
    static constexpr unsigned kWords = 8;

    u32 word(unsigned index) const;
    void setWord(const emu::DmaPort& dma, unsigned index, u32 value);
    void post(const emu::DmaPort& dma, const Trb& event);
    // Its ring is full, and the controller must wait for the driver.
    bool isBlocked() const { return !backlog_.empty(); }
    bool isPending() const { return bitSet(management_, 0); }
    bool isEnabled() const { return bitSet(management_, 1); }
    void clearPending() { management_ &= ~1U; }
    // Returns whether it has become pending since the last call.
    bool takeNews() { return std::exchange(hasNews_, false); }

    // Its address, its dequeue pointer and its state, for a debugger. Empty if it has no ring.
    std::vector<std::string> describe() const;
    void visitState(emu::StateVisitor& v);

private:
    struct Place {
        u32 segment = 0, index = 0, cycle = 1;
    };

    u64 addressOf(const emu::DmaPort& dma, const Place& place) const;
    Place after(const emu::DmaPort& dma, Place place) const;
    void drain(const emu::DmaPort& dma);
    void raise();

    u32 management_ = 0, moderation_ = 4000, segments_ = 0;
    u64 table_ = 0, dequeue_ = 0;
    Place enqueue_;
    std::vector<Trb> backlog_;
    bool hasToldOfFullRing_ = false;
    bool hasNews_ = false;  // It lasts only until the controller drives its interrupts.
};

}  // namespace glassbox::devices::usb

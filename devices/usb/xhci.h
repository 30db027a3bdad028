#pragma once

#include "devices/usb/controller.h"
#include "devices/usb/xhci_interrupter.h"

namespace glassbox::devices::usb {

// The eXtensible Host Controller Interface, revision 1.0, with contexts of 32 bytes and no streams. It never
// polls: a doorbell or a device sets it to work.
class Xhci final : public Controller {
public:
    static constexpr u32 kBytes = 0x4000;
    static constexpr unsigned kInterrupterCount = 8, kSlotCount = 64, kMostPortsOfKind = 15;
    static constexpr std::chrono::microseconds kLatency{5};

    // Each socket has a port of either kind, as far as there are enough. Those of USB 3 are numbered first.
    Xhci(emu::Bus& bus, emu::Clock& clock, unsigned usb2Ports, unsigned usb3Ports);

    std::span<Port> ports() override { return sockets_; }

    std::span<const emu::Register> registers() const override { return registers_; }
    std::vector<emu::Table> decoded() const override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    using Code = Trb::Code;
    using Context = std::array<u32, 8>;  // 6.2
    // From Enabled on, each is one more than in a context.
    enum class SlotState : u32 { Disabled, Enabled, Default, Addressed, Configured };
    enum class EndpointState : u8 { Disabled, Running, Halted, Stopped, Error };
    struct Slot {
        u64 context = 0;
        SlotState state = SlotState::Disabled;
        u32 path = 0;  // The root port in the top byte, and the route string.
    };
    // A place in a ring has the cycle bit that it expects in its lowest bit.
    struct Endpoint {
        u64 dequeue;
        emu::Nanoseconds::rep dueAt;
        u64 moved;        // Of the transfer at the dequeue pointer.
        u32 microframes;  // Between two transfers. A bulk or control endpoint has none.
        u8 slot, index;   // The index of its context.
        EndpointState state;
        u8 isRung;
    };
    struct Fetched : Trb {
        u64 address;
    };
    // A transfer descriptor.
    struct Transfer {
        std::vector<Fetched> trbs;
        u64 end;  // The place after it.
    };
    static constexpr u32 kPortEnabled = 1 << 1;

    // xhci.cpp: the registers.
    std::vector<emu::Register> layOutRegisters() const;
    bool isRunning() const { return bitSet(command_, 0); }
    void obeyCommand();
    u32 status() const { return status_ | (isRunning() ? 0 : 1); }
    void acknowledge(u32 bits) { status_ &= ~bits; }
    u32 commandRing(unsigned half) const { return half == 0 && isCommandRingRunning_ ? 1 << 3 : 0; }
    void setCommandRing(unsigned half, u32 value);
    u32 contextTable(unsigned half) const { return halfOf(contextTable_, half); }
    void setContextTable(unsigned half, u32 value) {
        contextTable_ = withHalf(contextTable_, half, value) & ~u64{0x3f};
    }
    u32 microframe() const;
    void armWrap();
    u32 interrupterWord(unsigned index) const;
    void setInterrupterWord(unsigned index, u32 value);
    void ring(unsigned slot, u32 value);
    void post(const Trb& event, unsigned interrupter = 0);
    void driveInterrupts();
    void schedule(emu::Nanoseconds time);
    bool canWork() const;
    void work() override;

    // xhci_ports.cpp
    unsigned portCount() const { return portStatus_.size(); }
    bool isUsb3(unsigned index) const { return index < usb3Ports_; }
    usb::Device* deviceAt(unsigned index) const;
    usb::Device* deviceOn(u32 path) const;
    void connectPort(unsigned index);
    u32 portWord(unsigned index) const;
    void setPortWord(unsigned index, u32 value);
    void resetPort(unsigned index, bool isWarm);
    void setLinkState(unsigned index, u32 state);
    void notePortChange(unsigned index, u32 changes);
    emu::Table describePorts() const;

    // xhci_commands.cpp
    void serveCommands();
    Code execute(const Trb& command, u8& slot);
    Code enableSlot(u8& slot);
    Code addressDevice(const Trb& command);
    Code configureEndpoints(const Trb& command);
    Code evaluateContext(const Trb& command);
    Code resetDevice(u8 slot);
    Code controlEndpoint(const Trb& command);
    Code tellBandwidth(const Trb& command);
    u64 contextOf(u8 slot, u64 index) const { return slots_[slot].context + index * sizeof(Context); }
    void setState(u8 slot, SlotState state);
    void setState(Endpoint& endpoint, EndpointState state);
    Endpoint* endpointAt(unsigned slot, unsigned index);
    void addEndpoint(u8 slot, u8 index, const Context& context);
    void dropEndpoints(u8 slot, u32 indices);

    // xhci_transfers.cpp
    // Follows links, and moves the place on. Empty if the driver has put nothing there.
    std::optional<Fetched> fetch(u64& place);
    std::optional<Transfer> gather(const Endpoint& endpoint);
    void serve(Endpoint& endpoint);
    // Empty if the device is not ready.
    std::optional<Code> perform(Endpoint& endpoint, const Transfer& transfer);
    void report(const Endpoint& endpoint, const Transfer& transfer, Code code);
    void stop(Endpoint& endpoint);

    const unsigned usb2Ports_, usb3Ports_;
    std::vector<Port> sockets_;
    const std::vector<emu::Register> registers_;

    u32 command_ = 0, status_ = 0, notifications_ = 0, configuration_ = 0;
    u64 commandRing_ = 0, contextTable_ = 0;
    bool isCommandRingRunning_ = false, hasCommands_ = false;
    emu::Nanoseconds::rep startedAt_ = 0;
    emu::Timer wrap_;
    std::vector<u32> portStatus_, portPower_;
    std::array<Interrupter, kInterrupterCount> interrupters_;
    std::array<Slot, 1 + kSlotCount> slots_{};  // The first is not used.
    std::vector<Endpoint> endpoints_;           // Those that are not disabled.

    // These last for one spell of work.
    u64 workDone_ = 0;
    std::vector<u8> scratch_;
};

}  // namespace glassbox::devices::usb

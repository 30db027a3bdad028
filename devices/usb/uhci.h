#pragma once

#include "devices/usb/controller.h"

namespace glassbox::devices::usb {

// Intel's Universal Host Controller Interface, revision 1.1.
class Uhci final : public Controller {
public:
    static constexpr u32 kPortBytes = 32;
    static constexpr unsigned kPortCount = 2;

    Uhci(emu::Bus& bus, emu::Clock& clock) : Controller(bus, clock) {}

    // Takes two ports of an EHCI controller in place of its own.
    void accompany(std::span<Port> shared);
    std::span<Port> ports() override { return ports_; }

    std::span<const emu::Register> registers() const override;
    std::vector<emu::Table> decoded() const override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    struct Transfer {
        u32 link, status, token, buffer;
    };

    bool isRunning() const { return bitSet(command_, 0); }
    void obeyCommand();
    u32 status() const;
    void acknowledge(u32 bits);
    void driveLine();
    usb::Device* deviceAt(unsigned index) const;
    void sense(unsigned index);
    u32 portStatus(unsigned index) const;
    void controlPort(unsigned index, u32 value);

    void work() override;
    void followList(u32 link);
    // Returns whether its queue moves on.
    bool execute(u32 address, Transfer& transfer);
    usb::Device* find(u8 address) const;

    std::array<Port, kPortCount> ownPorts_;
    std::span<Port> ports_ = ownPorts_;
    u32 command_ = 0, enabled_ = 0, frame_ = 0, frameList_ = 0, frameLength_ = 0;
    u32 causes_ =
        0;  // The bits of USBINTR that stand for what has happened, and those of USBSTS that have none.
    std::array<u32, kPortCount> portStatus_{};
};

}  // namespace glassbox::devices::usb

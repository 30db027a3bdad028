#pragma once

#include "devices/usb/controller.h"

namespace glassbox::devices::usb {

// The Enhanced Host Controller Interface, revision 1.0, with addresses of 32 bits.
class Ehci final : public Controller {
public:
    static constexpr u32 kBytes = 0x1000;
    static constexpr unsigned kPortCount = 6;

    Ehci(emu::Bus& bus, emu::Clock& clock);

    std::span<Port> ports() override { return ports_; }

    std::span<const emu::Register> registers() const override;
    std::vector<emu::Table> decoded() const override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    // USBCMD and USBSTS
    static constexpr u32 kRun = 1 << 0, kPeriodicOn = 1 << 4, kAsyncOn = 1 << 5, kDoorbell = 1 << 6;
    static constexpr u32 kByCompletion = 1 << 0, kByError = 1 << 1, kByPort = 1 << 2, kByRollOver = 1 << 3,
                         kByAdvance = 1 << 5;
    static constexpr u32 kPortEnabled = 1 << 2;

    // 3.5 and 3.6
    struct Transfer {
        u32 next, alternate, token;
        std::array<u32, 5> pages;
    };
    struct QueueHead {
        u32 link, endpoint, capabilities, current;
        Transfer overlay;
    };

    // ehci.cpp: the registers.
    u32 structure() const;
    void obeyCommand();
    u32 status() const;
    void driveLine() { card().setInterrupt((causes_ & enabled_) != 0); }
    u32 frameIndex() const;
    void setFrameIndex(u32 index);
    void route(u32 isConfigured);
    void handOver(unsigned index, bool toCompanion);
    u32 portStatus(unsigned index) const;
    void controlPort(unsigned index, u32 value);

    // ehci_schedule.cpp
    void work() override;
    void followPeriodicList(u32 link);
    void followAsyncList();
    void failIsochronous(u32 address, bool isSplit);
    // Returns whether it has finished a transfer.
    bool serve(u32 address);
    bool fetch(u32 address, QueueHead& queue);
    bool execute(QueueHead& queue);
    usb::Device* find(u8 address) const;

    std::array<Port, kPortCount> ports_;
    u32 command_ = 0, causes_ = 0, enabled_ = 0, frameList_ = 0, asyncList_ = 0, isConfigured_ = 0;
    std::array<u32, kPortCount> portStatus_{};
    bool isRunning_ = false;
    u32 frameIndex_ = 0;  // At that time.
    emu::Nanoseconds::rep countedAt_ = 0;
    u32 briskPolls_ = 0;  // After a transfer, so many come a microframe apart instead of a frame.
};

}  // namespace glassbox::devices::usb

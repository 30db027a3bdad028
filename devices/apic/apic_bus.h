#pragma once

#include "devices/apic/message.h"
#include "emu/bus/device.h"

namespace glassbox::devices {

class Apic;

// What the local APICs share: the way that messages take to them, and the memory bus, on which each CPU must
// find its own. As a bus target it takes physical addresses.
class ApicBus final : public emu::Device {
public:
    static constexpr u32 kBroadcast = 0xff;  // As a destination, except from an x2APIC.

    ApicBus(std::function<unsigned()> runningCpu, u32 boardRevision)
        : runningCpu_(std::move(runningCpu)), boardRevision_(boardRevision) {}

    // They join in the order of their CPUs.
    void join(Apic& apic) { apics_.push_back(&apic); }
    // The sender is null for an I/O APIC.
    void send(const ApicMessage& message, const Apic* sender = nullptr, u32 broadcast = kBroadcast) const;

    // A PCI function's write of a message. One to any other address than the APICs' is lost.
    void takeMessage(u64 address, u32 data);

    u64 read(u64 address, unsigned bytes) override;
    u64 peek(u64 address, unsigned bytes) override;
    void write(u64 address, unsigned bytes, u64 value) override;
    emu::AccessCost costOf(u64 address, bool isStore) const override;

private:
    // Null if only other CPUs have their APIC there.
    Apic* apicAt(u64 address) const;

    std::function<unsigned()> runningCpu_;
    u32 boardRevision_;
    std::vector<Apic*> apics_;
};

}  // namespace glassbox::devices

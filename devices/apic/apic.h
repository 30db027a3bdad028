#pragma once

#include <array>

#include "devices/apic/apic_bus.h"
#include "devices/apic/apic_timer.h"
#include "emu/bus/device.h"
#include "emu/bus/irq_line.h"

namespace glassbox::devices {

// A processor's local APIC, in xAPIC and x2APIC mode (Intel SDM volume 3, "Advanced Programmable Interrupt
// Controller"). It places its own page on the bus. The one with ID 0 is the bootstrap processor's.
class Apic final : public emu::Device {
public:
    static constexpr u64 kDefaultBase = 0xfee0'0000, kIdOffset = 0x20;

    struct Features {
        bool isPresent = true, hasX2 = true, hasTscDeadline = true;
        unsigned addressBits = 36;
        u32 id = 0;  // At reset.
        emu::Nanoseconds leastTimerSpacing{0};
    };
    struct Wiring {
        emu::IrqLine intr, nmi;
        std::function<void()> init;
        std::function<void(u8 page)> startUp;
        ApicTimer::TimeOfTimestamp timeOfTimestamp;
        std::function<void()> smi = [] {};
    };

    Apic(emu::Clock& clock, emu::Bus& bus, ApicBus& peers, const Features& features, Wiring wiring);

    // For the board.
    void connect(std::function<u8()> acknowledgeExternal, std::function<void(u8 vector)> endLevelInterrupt);
    emu::IrqLine lint0Input();
    bool canSendNmi() const;

    // For the ApicBus.
    bool decodes(u64 address) const;
    bool isAddressedBy(const ApicMessage& message, u32 broadcast) const;
    bool isSoftwareEnabled() const { return bitSet(state_.spurious, 8); }
    u32 processorPriority() const;
    void deliver(const ApicMessage& message);

    // For the CPU. Empty, or false, is a #GP. `index` is an MSR's number less 800h.
    u32 initialId() const { return initialId_; }
    u8 acknowledge();
    u64 base() const { return base_; }
    bool setBase(u64 value);
    bool isEnabled() const { return bitSet(base_, 11); }
    std::optional<u64> readX2(u32 index) const;
    bool writeX2(u32 index, u64 value);
    u8 taskPriority() const { return state_.taskPriority; }
    void setTaskPriority(u8 priority);
    ApicTimer& timer() { return timer_; }

    // The monitor's "info lapic".
    std::string info() const;

    std::vector<emu::Table> decoded() const override;
    std::vector<std::string> unfinishedInterrupts() const override;
    u64 read(u64 offset, unsigned bytes) override;
    u64 peek(u64 offset, unsigned bytes) override;
    emu::AccessCost costOf(u64 offset, bool isStore) const override;
    void write(u64 offset, unsigned bytes, u64 value) override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    enum Lvt : u8 { kTimerLvt, kThermalLvt, kPerformanceLvt, kLint0Lvt, kLint1Lvt, kErrorLvt, kLvtCount };
    enum Error : u32 {
        kSentIllegalVector = 1 << 5,
        kReceivedIllegalVector = 1 << 6,
        kIllegalRegister = 1 << 7
    };
    struct VectorSet {
        std::array<u32, 8> words{};

        bool has(u8 vector) const { return bitSet(words[vector / 32], vector % 32); }
        void set(u8 vector, bool isIn);
        u8 highest() const;  // 0 if it is empty.
        std::vector<u8> members() const;
    };
    struct State {
        u32 id = 0, taskPriority = 0, logicalId = 0, format = ~0U, spurious = 0xff;
        u32 errors = 0, newErrors = 0;
        ApicMessage command{};
        VectorSet inService, levelTriggered, requested;
        std::array<u32, kLvtCount> lvt{};
    };

    // apic.cpp
    bool isX2() const { return bitSet(base_, 10); }
    void resetRegisters(u32 id);
    void place();
    u32 x2LogicalId() const { return initialId_ >> 4 << 16 | 1U << initialId_ % 16; }
    void raise(Lvt source);
    void send(const ApicMessage& command);
    void noteError(Error error);
    void endInterrupt();
    bool wantsExternal() const;
    bool wantsVector() const { return state_.requested.highest() >> 4 > processorPriority() >> 4; }
    void driveIntr() { wiring_.intr.set(wantsExternal() || wantsVector()); }

    // apic_registers.cpp
    std::optional<u32> load(u32 index) const;
    std::optional<u32> writableBits(u32 index) const;
    void store(u32 index, u32 value);

    // apic_report.cpp
    std::string whyWaiting(u8 vector) const;
    std::string infoOf(const VectorSet& vectors) const;
    std::string commandInfo() const;

    emu::Bus& bus_;
    ApicBus& peers_;
    u32 initialId_;
    emu::Bus::WindowId window_;
    Features features_;
    Wiring wiring_;
    std::function<u8()> acknowledgeExternal_;
    std::function<void(u8)> endLevelInterrupt_;
    ApicTimer timer_;
    State state_;
    u64 base_ = 0;
    bool lint0Level_ = false, hasExternalMessage_ = false;
};

}  // namespace glassbox::devices

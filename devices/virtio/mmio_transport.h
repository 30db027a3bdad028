#pragma once

#include <memory>

#include "devices/virtio/function.h"
#include "emu/device.h"
#include "emu/irq_line.h"

namespace glassbox::devices::virtio {

// 4.2: the registers through which a driver reaches one device.
class MmioTransport final : public emu::Device {
public:
    enum class Version : u8 { Legacy = 1, Modern = 2 };
    struct Wiring {
        emu::IrqLine irq;
        std::function<void()> afterWork;  // Serving a queue may take the host far longer than a step.
    };

    MmioTransport(emu::Bus& bus, Version version, std::unique_ptr<Function> function, Wiring wiring);

    std::span<const emu::Register> registers() const override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    struct Slot {
        Queue queue;
        u32 alignment = 4096, pageNumber = 0;  // Legacy only.
    };

    static std::vector<emu::Register> describe(Version version);
    // Null if the driver has selected a queue that does not exist.
    const Slot* selected() const {
        return queueSelector_ < slots_.size() ? &slots_[queueSelector_] : nullptr;
    }
    void changeSelected(const std::function<void(Slot&)>& change);

    u32 deviceId() const { return function_->id(); }
    u64 offeredFeatures() const;
    u32 deviceFeatures() const;
    void setDriverFeatures(u32 word);
    u32 mostEntries() const { return selected() != nullptr ? Queue::kMostEntries : 0; }
    u32 queueSize() const { return selected() != nullptr ? selected()->queue.size : 0; }
    void setQueueSize(u32 size);
    void setAlignment(u32 bytes);
    u32 pageNumber() const { return selected() != nullptr ? selected()->pageNumber : 0; }
    void setPageNumber(u32 number);
    u32 queueReady() const { return selected() != nullptr && selected()->queue.isReady ? 1 : 0; }
    void setQueueReady(u32 value);
    template <u64 Queue::*kAddress>
    u32 addressHalf(unsigned half) const;
    template <u64 Queue::*kAddress>
    void setAddressHalf(unsigned half, u32 value);
    void notify(u32 index);
    void acknowledge(u32 causes);
    void setStatus(u32 status);
    void driveLine() const { wiring_.irq.set(interruptCauses_ != 0); }

    emu::Bus& bus_;
    const Version version_;
    const std::unique_ptr<Function> function_;
    const Wiring wiring_;
    const std::vector<emu::Register> registers_;

    std::vector<Slot> slots_;
    u64 driverFeatures_ = 0;
    u32 deviceFeatureSelector_ = 0, driverFeatureSelector_ = 0, queueSelector_ = 0;
    u32 pageBytes_ = 0, interruptCauses_ = 0, status_ = 0;
};

}  // namespace glassbox::devices::virtio

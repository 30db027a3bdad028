#pragma once

#include "devices/pci/msix_table.h"
#include "devices/virtio/queue.h"
#include "emu/bus/device.h"
#include "emu/bus/irq_line.h"

namespace glassbox::devices::virtio {

// Chapter 2: what every device has, whatever its transport. Each kind adds what it does with requests.
class Function : public emu::Device {
public:
    // Chapter 5
    enum class Id : u8 { Network = 1, Block, Console, Entropy, Scsi = 8, Share = 9, Gpu = 16, Input = 18 };
    static constexpr u64 kAnyLayout = 1 << 27, kIndirect = 1 << 28, kVersion1 = u64{1} << 32;

    // For the board.
    void connect(emu::IrqLine irq) { irq_ = std::move(irq); }
    // Before its transports are made.
    void connect(MsixTable& table) { msix_ = &table; }
    // Each queue, and then changes of the configuration.
    unsigned interruptSources() const { return vectors_.size(); }
    emu::DmaPort& dma() { return dma_; }
    // Serving a queue may take the host far longer than a step, or leave something for it to send.
    void afterWork(std::function<void()> listener) { afterWork_ = std::move(listener); }

    // For transports.
    Id id() const { return id_; }
    u64 offeredFeatures(bool isLegacy) const {
        return features_ | kIndirect | (isLegacy ? kAnyLayout : kVersion1);
    }
    u64& driverFeatures() { return driverFeatures_; }
    std::span<Queue> queues() { return queues_; }
    u8 status() const { return status_; }
    void setStatus(u8 status, bool isLegacy);
    u32 interruptCauses() const { return interruptCauses_; }
    void acknowledge(u32 causes);
    // 4.1.5.1.2. Each source of interrupts may have a vector.
    static constexpr u16 kNoVector = 0xffff;
    MsixTable* msix() const { return msix_; }
    bool usesMessages() const { return msix_ != nullptr && msix_->isEnabled(); }
    unsigned configurationSource() const { return queues_.size(); }
    u16 vectorOf(unsigned source) const { return vectors_[source]; }
    void setVector(unsigned source, u16 vector);
    void notify(u32 index);
    // What its PCI function shows of a VGA that it has too.
    struct VgaBars {
        u64 memoryOffset;  // In the machine's RAM.
        u32 memoryBytes;
        emu::BusTarget* registers;
        u32 registerBytes;
    };
    virtual std::optional<VgaBars> vgaBars() const { return std::nullopt; }
    virtual Bytes configuration() const { return {}; }
    virtual void configure(u64 offset, u8 value);

    void reset() override { restart(); }
    void visitState(emu::StateVisitor& v) override;

protected:
    Function(emu::Bus& bus, Id id, unsigned queueCount, u64 features = 0)
        : dma_(bus), id_(id), features_(features), queues_(queueCount), vectors_(queueCount + 1, kNoVector) {}

    bool hasAccepted(u64 feature) const { return (driverFeatures_ & feature) != 0; }
    bool isRunning(unsigned index) const;
    // Serves what waits in a queue, for as long as the device isReadyFor() it. Returns whether more waits.
    bool drain(unsigned index);
    // A reset by the driver or by the machine.
    virtual void restart();

private:
    virtual void onNotify(unsigned index) { drain(index); }
    virtual bool isReadyFor(unsigned /*index*/) const { return true; }
    // Returns how many bytes it has written, or throws DriverError.
    virtual u32 serve(unsigned index, const Chain& chain) = 0;

    void interrupt(unsigned source);

    emu::DmaPort dma_;
    const Id id_;
    const u64 features_;
    emu::IrqLine irq_;
    MsixTable* msix_ = nullptr;
    std::function<void()> afterWork_ = [] {};

    std::vector<Queue> queues_;
    std::vector<u16> vectors_;
    u64 driverFeatures_ = 0;
    u32 interruptCauses_ = 0;
    u8 status_ = 0;
};

}  // namespace glassbox::devices::virtio

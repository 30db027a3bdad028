#pragma once

#include <map>

#include "devices/nvme/command.h"
#include "devices/pci/pci_function.h"
#include "devices/storage/block_store.h"
#include "devices/virtio/queue.h"
#include "emu/base/clock.h"

namespace glassbox::devices::nvme {

// The registers of a controller, its queues and its namespaces. Commands stay in their queues until their
// time is up, so none is ever half done.
class Controller final : public emu::Device {
public:
    static constexpr u16 kVendorId = 0x1b36, kDeviceId = 0x0010;  // Those of QEMU's controller.
    static constexpr u32 kBytes = 0x4000;
    static constexpr unsigned kQueueCount = MsixTable::kMostVectors;  // With the admin queue.
    static constexpr u32 kMostNamespaces = 256;
    static constexpr std::size_t kSerialBytes = 20;
    static constexpr std::chrono::microseconds kAccessTime{10};

    // `afterWork` is called after commands, which may take the host far longer than a step.
    Controller(emu::Bus& bus, emu::Clock& clock, std::string serial, std::function<void()> afterWork);

    void connect(PciFunction& card) { card_ = &card; }
    emu::DmaPort& dma() { return dma_; }
    // With the id 0 it takes the first that is free, and returns it. Throws InputError.
    u32 addNamespace(u32 id, BlockStore store);

    std::span<const emu::Register> registers() const override;
    std::vector<emu::Table> decoded() const override;
    void reset() override;
    void visitState(emu::StateVisitor& v) override;

private:
    static constexpr u32 kVersion = 0x0001'0400, kMostEntries = 2048;
    static constexpr u64 kMostTransferBytes = 4 << 20;
    static constexpr u64 kMostEventRequests = 4, kErrorEntries = 4;
    static constexpr u32 kKelvin = 310;

    // It does not exist while it has no entries.
    struct Queue {
        u64 base = 0;
        u16 entries = 0, head = 0, tail = 0;
        u16 link = 0;  // A submission queue's completion queue, or a completion queue's vector.
        u32 phase = 1, interrupts = 0;  // These two bits are a completion queue's.

        bool exists() const { return entries != 0; }
        bool isEmpty() const { return head == tail; }
        u16 after(u16 index) const { return (index + 1) % entries; }
        bool isFull() const { return after(tail) == head; }
    };
    struct Error {
        u64 number = 0;
        u16 queue = 0, command = 0;
        u32 status = 0;
    };
    struct Counters {
        u64 bytesRead = 0, bytesWritten = 0, reads = 0, writes = 0, mediaErrors = 0;
    };
    enum class EventType : u8 { Error, Health };
    using Memory = virtio::Buffers;

    // controller.cpp: the registers.
    bool isReady() const { return status_ % 4 == 1; }
    u64 pageBytes() const { return u64{4096} << bitField(configuration_, 7, 4); }
    void configure();
    void enable();
    void disable();
    void maskInterrupts(u32 bits);
    void unmaskInterrupts(u32 bits);
    u32 adminBase(unsigned half) const { return adminBases_[half]; }
    void setAdminBase(unsigned half, u32 value) {
        adminBases_[half] = value & (half % 2 == 0 ? ~0xfffU : ~0U);
    }
    void ring(unsigned doorbell, u32 value);
    void driveInterrupts(u64 newVectors);

    // queues.cpp
    void schedule();
    void serveQueues();
    bool canServe(unsigned index) const;
    void serve(unsigned index);
    void post(unsigned index, u16 commandId, Outcome outcome);
    void noteError(u16 queue, u16 commandId, Status status);
    void raiseEvent(EventType type, u8 information);
    void reportEvents();
    Memory memoryOf(const Command& command, u64 bytes, bool forWrite) const;
    Outcome send(const Command& command, std::span<const u8> data) const;

    // admin.cpp
    Outcome administer(const Command& command);
    Queue describeQueue(const Command& command, std::span<const Queue> others) const;
    Outcome createSubmissionQueue(const Command& command);
    Outcome createCompletionQueue(const Command& command);
    Outcome deleteSubmissionQueue(const Command& command);
    Outcome deleteCompletionQueue(const Command& command);
    Outcome abort(const Command& command);
    Outcome requestEvent(const Command& command);
    void restoreFeatures();
    Outcome getFeature(const Command& command);
    Outcome setFeature(const Command& command);
    bool isCacheOn() const;
    bool isTemperatureOutOfBounds() const;

    // reports.cpp
    Outcome identify(const Command& command);
    Bytes identifyController() const;
    Bytes identifyNamespace(u32 id) const;
    Outcome getLogPage(const Command& command);

    // transfers.cpp
    Outcome transfer(const Command& command);
    bool flushAll() const;
    void readBlocks(const Command& command, const BlockStore& store);
    void writeBlocks(const Command& command, const BlockStore& store);
    void compare(const Command& command, const BlockStore& store);
    void manageDataSet(const Command& command, const BlockStore& store);
    void forEachPart(const Command& command, const BlockStore& store, bool forWrite,
                     const std::function<void(const Memory&, u64 done, u64 offset, std::span<u8>)>& move);

    emu::Clock& clock_;
    emu::DmaPort dma_;
    const std::string serial_;
    const std::function<void()> afterWork_;
    PciFunction* card_ = nullptr;
    std::map<u32, BlockStore> namespaces_;

    emu::Timer access_;
    u32 configuration_ = 0, written_ = 0;  // CC as it is in effect, and as it was written.
    u32 status_ = 0, interruptMask_ = 0, adminSizes_ = 0;
    std::array<u32, 4> adminBases_{};
    std::array<Queue, kQueueCount> submissions_{}, completions_{};
    std::array<u32, 13> features_{};  // By their identifiers. The last is the lower threshold of temperature.
    u64 uncoalescedVectors_ = 0;
    std::vector<u16> eventRequests_;
    std::vector<u32> events_;                    // At most one of each type.
    u32 maskedEvents_ = 0;                       // By type, from its report until its log is read.
    std::array<Error, kErrorEntries> errors_{};  // The latest first.
    Counters counters_;

    // These last for one access.
    u64 workDone_ = 0, newVectors_ = 0;
    std::vector<u8> scratch_;
};

}  // namespace glassbox::devices::nvme

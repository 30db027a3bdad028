#pragma once

#include <utility>

#include "emu/base/execution_stats.h"
#include "emu/memory/page_table_watch.h"
#include "emu/memory/watchpoints.h"
#include "emu/processor/cpu.h"

namespace glassbox::emu {

// The running CPU's view of memory, behind the inline TLB: page walks, refills, devices and watched frames.
class GuestMemory final : public ir::MemoryPort, private RamWatcher {
public:
    // Where an instruction lies.
    struct Fetch {
        PageFrame frame;
        bool transient;
    };

    GuestMemory(Bus& bus, Tlb& tlb, CodeWatch& code, ExecutionStats& stats);
    GuestMemory(const GuestMemory&) = delete;
    GuestMemory& operator=(const GuestMemory&) = delete;
    ~GuestMemory() override;

    // Points the CPU's context at the tables for its present address spaces.
    void attach(Cpu& cpu);
    void dropTranslations();
    void forgetPosition();

    bool access(const ir::Access& access, void* data) override { return perform(access, data, false); }
    bool accessQuietly(const ir::Access& access, void* data) override { return perform(access, data, true); }

    void refresh() override { attach(*cpu_); }

    // Empty if the fetch faults; the CPU then has an exception pending.
    std::optional<Fetch> fetch(u64 address);
    void cacheFetch(u64 address, const Fetch& fetch, const ir::TlbTable::CodeEntry& entry) {
        tlb_.addCode(current_, address, entry, fetch.transient);
    }

    Watchpoints& watchpoints() { return watchpoints_; }

    // Whether the access that failed last did so for a watchpoint, with no exception pending.
    bool takeAbandonment() { return std::exchange(isAbandoned_, false); }

private:
    // The part of an access that lies in one page.
    struct Piece {
        u64 address = 0;
        unsigned bytes = 0;
        std::optional<u64> ramOffset;
        Bus::DeviceHit device{};
        AccessCost cost{Nanoseconds{0}};
        std::optional<Watchpoints::Target> watched;  // If a watchpoint may cover it.
    };

    // The TLB holds only RAM, so the latest walks that led to devices are remembered here.
    struct DevicePage {
        u64 page = 1, physicalPage = 0, tlbDropCount = 0;
        ir::AccessMode mode;
        Tlb::SpaceId space{};
        bool isStrictlyAligned = false;
    };

    const ir::TlbTable::DataEntry& entryOf(const ir::Access& access, u64 address) const {
        return tlb_.table(access.mode.otherPrivilege != 0 ? other_ : current_)
            .data[ir::TlbTable::dataIndex(address)];
    }
    u64 ramOffsetIn(const ir::TlbTable::DataEntry& entry, u64 address) const {
        return address + entry.hostOffset - reinterpret_cast<u64>(bus_.ram().unwatched());
    }
    bool storeBesideCode(const ir::Access& access, const void* data);
    bool perform(const ir::Access& access, void* data, bool quietly);
    std::optional<MemoryFault> resolve(const ir::Access& access, Piece& piece);
    std::optional<MemoryFault> walkAndRefill(const ir::Access& access, Piece& piece);
    DevicePage& devicePageFor(const ir::Access& access, u64 address);
    bool findDevice(const ir::Access& access, u64 physical, Piece& piece) const;
    bool recallDevice(const ir::Access& access, Piece& piece);

    bool stopsBefore(const ir::Access& access, const Piece& piece, const u8* data);
    void noteWatched(const Watchpoints::Target& target, bool isStore, const u8* data);
    void setDescriptorBits(const PageWalk& walk);
    void accessPort(const ir::Access& access, void* data);
    void chargeDeviceAccess(const AccessCost& cost);
    void transfer(const Piece& piece, bool isStore, u8* data);
    void transferToDevice(const Piece& piece, bool isStore, u8* data);

    bool isWatched(PageFrame frame) const {
        return pageTables_.watches(frame) || code_.watches(frame) || bus_.ram().awaitsFirstWrite(frame);
    }
    bool disturbs(u64 ramOffset, unsigned bytes) const;
    bool changes(const Piece& piece, const u8* data) const;
    void beforeWrite(u64 offset, u64 bytes) override;

    Bus& bus_;
    Tlb& tlb_;
    CodeWatch& code_;
    PageTableWatch pageTables_;
    ExecutionStats& stats_;

    Cpu* cpu_ = nullptr;
    u64 busGeneration_ = 0;
    std::optional<AddressSpaces> spaces_;
    Tlb::SpaceId current_{};
    Tlb::SpaceId other_{};
    bool refillDisturbedTlb_ = false;
    std::array<std::array<DevicePage, 16>, 2> devicePages_;  // For loads, and for stores.

    Watchpoints watchpoints_;
    std::optional<u64> passedStep_;  // An instruction that was abandoned goes through when it is tried again.
    bool isAbandoned_ = false;
};

}  // namespace glassbox::emu

#pragma once

#include "emu/memory/frame_claims.h"
#include "emu/memory/page_table_watch.h"
#include "emu/processor/cpu.h"

namespace glassbox::emu {

// Remembers where page walks have led, for the address spaces of whichever CPU was attached last.
//
// The guest's own TLB flushes are ignored. Instead the descriptors that a walk has read are watched, and a
// store to one drops what came from it. So mappings outlive context switches, and no guest can see that they
// are kept.
class MappingCache {
public:
    // A page that is not RAM.
    struct DeviceMapping {
        u64 physical;  // Of the address itself.
        bool isStrictlyAligned;
    };

    MappingCache(Bus& bus, ExecutionStats& stats);

    Ram& ram() const { return bus_.ram(); }
    Tlb& tlb() { return tlb_; }
    PageTableWatch& pageTables() { return pageTables_; }

    ApartPolicy& policy() { return policy_; }
    FrameClaims& claims() { return claims_; }

    // The next attach() heeds what the policy has decided meanwhile. No table may be in use.
    void review() {
        if (policy_.takeChange() || claims_.isFull() || claims_.isInVain()) {
            applyPolicy();
        }
    }
    // Points the CPU's context at the tables for its present address spaces.
    void attach(Cpu& cpu);
    void dropAll();
    // These are about the CPU that was attached last.
    Tlb::SpaceId current() const { return current_; }
    bool isInKernel() const { return spaces_ && spaces_->isKernel; }

    // The one entry that may hold the address.
    const ir::TlbTable::DataEntry& entryFor(ir::AccessMode mode, u64 address) const {
        return tlb_.table(spaceFor(mode)).data[ir::TlbTable::dataIndex(address)];
    }
    u64 ramOffsetIn(const ir::TlbTable::DataEntry& entry, u64 address) const {
        return address + entry.hostOffset - reinterpret_cast<u64>(bus_.ram().unwatched());
    }
    std::optional<DeviceMapping> findDevice(const ir::Access& access, u64 address) const;

    // Comes before the result of the walk is added, and may make frames watched.
    CacheEffect noteWalk(ir::AccessMode mode, u64 address, const PageWalk& walk, bool transient);
    void addRam(const ir::Access& access, u64 address, PageFrame frame, Tlb::Rights rights, bool transient);
    void addCode(u64 address, PageFrame frame, const ir::TlbTable::CodeEntry& entry, bool transient);
    // The mapping is not transient, and the access has the CPU's own privilege.
    void addDevice(const ir::Access& access, u64 address, const Mapping& mapping);

private:
    static constexpr unsigned kDevicePages = 16;

    // The TLB holds only RAM, so these are kept beside it, until it drops any entry.
    struct DevicePage {
        std::optional<u64> page;
        u64 physicalPage = 0;
        u64 tlbDropCount = 0;
        ir::AccessMode mode;
        Tlb::SpaceId space{};
        bool isStrictlyAligned = false;
    };

    void applyPolicy();
    Tlb::SpaceId select(AddressSpaceKey key);
    u64 nameOfRoot(u64 root);
    void noteHalfWritten(PageFrame root);
    void dropSelected();
    Tlb::SpaceId spaceFor(ir::AccessMode mode) const { return mode.otherPrivilege != 0 ? other_ : current_; }
    static unsigned deviceIndexOf(const ir::Access& access, u64 address) {
        return address / ir::kPageSize % kDevicePages + (access.isStore ? kDevicePages : 0);
    }

    Bus& bus_;
    Tlb tlb_;
    PageTableWatch pageTables_;
    CommonHalves halves_;
    ApartPolicy policy_;
    FrameClaims claims_;
    std::array<DevicePage, 2 * kDevicePages> devicePages_;  // For loads, and then for stores.

    const Cpu* cpu_ = nullptr;
    u64 busGeneration_ = 0;
    std::optional<AddressSpaces> spaces_;
    bool mustSelect_ = false;
    std::optional<PageFrame> namedRoot_;  // If a selected table goes by the name of its upper half.
    bool isNameOutdated_ = false;
    Tlb::SpaceId current_{};
    Tlb::SpaceId other_{};
};

}  // namespace glassbox::emu

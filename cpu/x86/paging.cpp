// Intel SDM vol. 3, chapter 4: paging. AMD APM vol. 2, 15.25: nested paging.

#include "cpu/x86/system/physical.h"
#include "cpu/x86/walk.h"
#include "cpu/x86/x86_cpu.h"

namespace glassbox::x86 {
namespace {

using emu::Intent;

namespace entry {
constexpr u64 kPresent = 1 << 0, kWritable = 1 << 1, kUser = 1 << 2, kAccessed = 1 << 5, kDirty = 1 << 6,
              kLarge = 1 << 7, kGlobal = 1 << 8, kNoExecute = u64{1} << 63;
constexpr unsigned kFirstAboveLargePat = 13, kKeyShift = 59;
}  // namespace entry

namespace error = walk_error;

constexpr unsigned kPageLog2 = 12, kPdptLog2 = 5;
constexpr u64 kA20 = 1 << 20;

enum class Format : u32 { Off, TwoLevel, Pae, FourLevel, FiveLevel };

// All that a walk depends on, but for its root. What makes no difference is 0, so that spaces are shared.
struct Rules {
    Format format : 3 = Format::Off;
    u32 wraps : 1 = 0;  // Linear addresses have 32 bits.
    u32 masksA20 : 1 = 0;
    u32 hasLargePages : 1 = 0;
    u32 hasNoExecute : 1 = 0;
    u32 isUser : 1 = 0;
    u32 protectsFromWrites : 1 = 0;
    u32 refusesUserCode : 1 = 0;
    u32 refusesUserData : 1 = 0;
    u32 sharesUpperHalf : 1 = 0;
    u32 hasUserKeys : 1 = 0;
    u32 hasKernelKeys : 1 = 0;
    u32 isInSmm : 1 = 0;
    u32 isInner : 1 = 0;  // The two halves of nested paging.
    u32 isOuter : 1 = 0;
    u32 isLooking : 1 = 0;  // For a debugger.
    u32 unused : 14 = 0;
};

void setFormat(Rules& rules, u64 cr4, u64 efer) {
    const bool isWide = (cr4 & cr4::kPae) != 0;
    if ((efer & efer::kLma) != 0) {
        rules.format = (cr4 & cr4::kLa57) != 0 ? Format::FiveLevel : Format::FourLevel;
    } else {
        rules.format = isWide ? Format::Pae : Format::TwoLevel;
    }
    rules.hasLargePages = isWide || (cr4 & cr4::kPse) != 0;
    rules.hasNoExecute = isWide && (efer & efer::kNxe) != 0;
}

// The nested tables have the host's format, and every access to them is a user's.
Rules outerRulesOf(const State& state) {
    Rules rules{.isUser = 1, .protectsFromWrites = 1, .isOuter = 1};
    setFormat(rules, state.svm.host.cr4, state.svm.host.efer);
    return rules;
}

Rules rulesOf(const State& state, bool a20, bool isImplicit) {
    Rules rules{.wraps = wrapsAddresses(state, isImplicit),
                .masksA20 = !a20 && !state.smm.isActive,
                .isInSmm = state.smm.isActive,
                .isInner = state.svm.usesNestedPaging()};
    if ((state.cr0 & cr0::kPg) == 0) {
        return rules;
    }
    setFormat(rules, state.cr4, state.efer);
    rules.hasUserKeys = state.isLongMode() && (state.cr4 & cr4::kPke) != 0;
    rules.hasKernelKeys = state.isLongMode() && (state.cr4 & cr4::kPks) != 0;
    rules.isUser = state.cpl == 3 && !isImplicit;
    rules.protectsFromWrites = rules.isUser || (state.cr0 & cr0::kWp) != 0;
    if (!rules.isUser) {
        // A kernel that lives in the upper half probably maps it alike for all its processes.
        rules.sharesUpperHalf = state.isLongMode() && !rules.wraps && a20 && bitSet(state.idt.base, 63) &&
                                !rules.isInSmm && !rules.isInner;
        rules.refusesUserCode = (state.cr4 & cr4::kSmep) != 0;
        rules.refusesUserData =
            (state.cr4 & cr4::kSmap) != 0 && (isImplicit || (state.systemFlags & rflags::kAc) == 0);
    }
    return rules;
}

emu::AddressSpaceKey keyOf(const State& state, Rules rules) {
    emu::AddressSpaceKey key{.traits = std::bit_cast<u32>(rules),
                             .sharesUpperHalf = rules.sharesUpperHalf != 0};
    if (rules.format == Format::Pae && !rules.isInner) {
        std::ranges::copy(state.pdptes, key.cached.begin());
    } else if (rules.format != Format::Off) {
        key.root = state.cr3 & ~lowMask(rules.format == Format::Pae ? kPdptLog2 : kPageLog2);
        key.cached[4] = (rules.hasUserKeys ? state.pkru : 0) | (rules.hasKernelKeys ? state.pkrs << 32 : 0);
    }
    if (rules.isInner) [[unlikely]] {
        key.traits |= u64{std::bit_cast<u32>(outerRulesOf(state))} << 32;
        key.cached[5] = state.svm.nestedRoot;
    }
    return key;
}

// An inner walk makes outer ones, which make none.
// NOLINTBEGIN(misc-no-recursion)
class Walk {
public:
    Walk(const X86Cpu& cpu, Rules rules, u64 address, Intent intent, emu::PageWalk& tables)
        : cpu_(cpu),
          model_(cpu.model()),
          state_(cpu.state()),
          tables_(tables),
          rules_(rules),
          address_(rules.wraps ? address & UINT32_MAX : address),
          intent_(intent),
          frameMask_(lowMask(model_.physicalAddressBits()) & ~lowMask(kPageLog2)) {}

    emu::Mapping run() const {
        emu::Mapping mapping = runStage();
        if (mapping.faultCode == 0 && rules_.isInner) [[unlikely]] {
            const emu::Mapping outer = walkOuter(mapping.physical, intent_);
            if (outer.faultCode != 0) {
                return outer;
            }
            mapping.physical = outer.physical;
            mapping.writable = mapping.writable && outer.writable;
        }
        mapping.physical = onBus(mapping.physical);
        return mapping;
    }

private:
    // An entry, unless the nested tables refuse its place.
    struct Fetched {
        u64 entry;
        u32 faultCode = 0;
    };

    bool isNarrow() const { return rules_.format == Format::TwoLevel; }
    bool isLong() const { return rules_.format >= Format::FourLevel; }
    u64 onBus(u64 physical) const {
        if (rules_.isInSmm) [[unlikely]] {
            return seenFromSmm(tables_.bus(), physical);
        }
        return rules_.masksA20 ? physical & ~kA20 : physical;
    }

    emu::Mapping walkOuter(u64 guestPhysical, Intent intent) const {
        emu::Mapping mapping = Walk{cpu_, outerRulesOf(state_), guestPhysical, intent, tables_}.runStage();
        if (mapping.faultCode != 0) {
            return {.physical = guestPhysical, .faultCode = mapping.faultCode | error::kNested};
        }
        return mapping;
    }

    emu::Mapping runStage() const {
        const u64 root = rules_.isOuter ? state_.svm.nestedRoot : state_.cr3;
        if (rules_.format == Format::Off) {
            return {.physical = address_, .readable = true, .writable = true};
        }
        if (rules_.isOuter &&
            address_ >> (isLong() ? (rules_.format == Format::FiveLevel ? 57 : 48) : 32) != 0) {
            return refuse(0);
        }
        if (!rules_.isOuter && !state_.isCanonical(address_)) {
            return {.faultCode = error::kNotCanonical};
        }
        switch (rules_.format) {
            case Format::TwoLevel: return descend(root, 22);
            case Format::Pae: return descendFromPdpt(root);
            case Format::FourLevel: return descend(root, 39);
            default: return descend(root, 48);
        }
    }

    // Under nested paging, no PDPTE is kept in the CPU.
    emu::Mapping descendFromPdpt(u64 root) const {
        constexpr unsigned kSpanLog2 = 30;
        u64 pointer = state_.pdptes[address_ >> kSpanLog2];
        if (rules_.isInner || rules_.isOuter) {
            const u64 place =
                (root & UINT32_MAX & ~lowMask(kPdptLog2)) + (address_ >> kSpanLog2) * sizeof(u64);
            const Fetched fetched = fetch(place, sizeof(u64), kSpanLog2);
            if (fetched.faultCode != 0) {
                return {.physical = place, .faultCode = fetched.faultCode};
            }
            pointer = fetched.entry;
            if (reservedBitsOfPdpte(model_, pointer) != 0) {
                return refuse(error::kProtection | error::kReserved);
            }
        }
        return (pointer & entry::kPresent) != 0 ? descend(pointer, 21) : refuse(0);
    }

    Fetched fetch(u64 place, unsigned bytes, unsigned spanLog2) const {
        if (rules_.isOuter) [[unlikely]] {
            return {tables_.readOuterDescriptor(place & -sizeof(u64)).value_or(0) >> place % sizeof(u64) * 8 &
                    lowMask(8 * bytes)};
        }
        if (rules_.isInner) [[unlikely]] {  // 15.25.5: it counts as a write.
            const emu::Mapping outer = walkOuter(place, rules_.isLooking ? Intent::Read : Intent::Write);
            if (outer.faultCode != 0) {
                return {0, outer.faultCode | error::kInTable};
            }
            place = outer.physical;
        }
        return {tables_.readDescriptor(onBus(place), bytes, spanLog2).value_or(0)};
    }

    void mark(u64 place, u64 bits) const {
        if (rules_.isOuter) {
            tables_.setOuterBits(bits << place % sizeof(u64) * 8);
        } else {
            tables_.setBits(bits);
        }
    }

    // Each entry of the first table governs 2^spanLog2 bytes.
    emu::Mapping descend(u64 table, unsigned spanLog2) const {
        const unsigned entryBytes = isNarrow() ? 4 : 8;
        const unsigned indexBits = isNarrow() ? 10 : 9;
        u64 rights = entry::kWritable | entry::kUser;
        bool isExecutable = true;
        for (;; spanLog2 -= indexBits) {
            const u64 place = (table & frameMask_) + bitField(address_, spanLog2, indexBits) * entryBytes;
            const auto [found, faultCode] = fetch(place, entryBytes, spanLog2);
            if ((found & entry::kPresent) == 0) {
                return faultCode != 0 ? emu::Mapping{.physical = place, .faultCode = faultCode} : refuse(0);
            }
            const bool isLarge = spanLog2 > kPageLog2 && rules_.hasLargePages && (found & entry::kLarge) != 0;
            if ((found & reservedBits(spanLog2, isLarge)) != 0) {
                return refuse(error::kProtection | error::kReserved);
            }
            rights &= found;
            isExecutable = isExecutable && (found & entry::kNoExecute) == 0;
            const bool isPage = isLarge || spanLog2 == kPageLog2;
            const u64 marks = entry::kAccessed | (isPage && intent_ == Intent::Write ? entry::kDirty : 0);
            if ((marks & ~found) != 0) {
                mark(place, marks);
            }
            if (isPage) {
                return permit(pageAddress(found, spanLog2), found | marks, rights, isExecutable);
            }
            table = found;
        }
    }

    // PSE-36 keeps the bits of the address above 31 in the entry's low half.
    unsigned pse36Bits() const { return model_.has(Feature::Pse36) ? model_.physicalAddressBits() - 32 : 0; }

    u64 reservedBits(unsigned spanLog2, bool isLarge) const {
        if (isNarrow()) {
            return isLarge ? lowMask(spanLog2) & ~lowMask(entry::kFirstAboveLargePat + pse36Bits()) : 0;
        }
        u64 reserved =
            lowMask(rules_.format == Format::Pae ? 63 : 52) & ~lowMask(model_.physicalAddressBits());
        reserved |= rules_.hasNoExecute ? 0 : entry::kNoExecute;
        if (spanLog2 >= 39 && (model_.followsAmdStrictly() || rules_.isOuter)) {
            reserved |= entry::kGlobal;  // AMD APM vol. 2, 5.3.3.
        }
        if (isLarge) {
            const unsigned largestLog2 = model_.has(Feature::GigabytePages) ? 30 : 21;
            reserved |= spanLog2 > largestLog2 ? entry::kLarge
                                               : lowMask(spanLog2) & ~lowMask(entry::kFirstAboveLargePat);
        }
        return reserved;
    }

    u64 pageAddress(u64 found, unsigned spanLog2) const {
        const u64 high =
            isNarrow() && spanLog2 > kPageLog2 ? bitField(found, entry::kFirstAboveLargePat, pse36Bits()) : 0;
        return high << 32 | (found & frameMask_ & ~lowMask(spanLog2)) | (address_ & lowMask(spanLog2));
    }

    // 4.6.2: bit 0 forbids reads and writes, and bit 1 writes.
    unsigned denialsOfKey(u64 leaf, bool isUserPage) const {
        if (!(isUserPage ? rules_.hasUserKeys : rules_.hasKernelKeys)) {
            return 0;
        }
        const u64 denials =
            bitField(isUserPage ? state_.pkru : state_.pkrs, 2 * bitField(leaf, entry::kKeyShift, 4), 2);
        return denials & (rules_.protectsFromWrites ? 3 : 1);
    }

    emu::Mapping permit(u64 physical, u64 leaf, u64 rights, bool isExecutable) const {
        const bool isUserPage = (rights & entry::kUser) != 0;
        const unsigned denials = denialsOfKey(leaf, isUserPage);
        const bool readable =
            (rules_.isUser ? isUserPage : !(isUserPage && rules_.refusesUserData)) && !bitSet(denials, 0);
        const bool writable =
            readable && ((rights & entry::kWritable) != 0 || !rules_.protectsFromWrites) && denials == 0;
        const bool executable =
            isExecutable && (rules_.isUser ? isUserPage : !(isUserPage && rules_.refusesUserCode));
        if (!(intent_ == Intent::Read ? readable : (intent_ == Intent::Write ? writable : executable))) {
            const bool isByKey =
                intent_ == Intent::Write ? denials != 0 : intent_ == Intent::Read && bitSet(denials, 0);
            return refuse(error::kProtection | (isByKey ? error::kKey : 0));
        }
        return {.physical = physical,
                .readable = readable,
                .writable = writable && (leaf & entry::kDirty) != 0,
                .transient = rules_.sharesUpperHalf != 0 && !bitSet(address_, 63),
                .isGlobal = (leaf & entry::kGlobal) != 0 && (state_.cr4 & cr4::kPge) != 0};
    }

    emu::Mapping refuse(u32 cause) const {
        const u64 cr4 = rules_.isOuter ? state_.svm.host.cr4 : state_.cr4;
        const bool reportsFetches = rules_.hasNoExecute || (cr4 & cr4::kSmep) != 0;
        return {.faultCode = error::kRefused | cause | (rules_.isUser ? error::kUser : 0) |
                             (intent_ == Intent::Write ? error::kWrite : 0) |
                             (intent_ == Intent::Execute && reportsFetches ? error::kFetch : 0),
                .strictlyAligned = isLong() && !rules_.wraps};
    }

    const X86Cpu& cpu_;
    const Model& model_;
    const State& state_;
    emu::PageWalk& tables_;
    const Rules rules_;
    const u64 address_;
    const Intent intent_;
    const u64 frameMask_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

emu::AddressSpaces X86Cpu::addressSpaces() const {
    return {keyOf(state_, rulesOf(state_, a20_, false)), keyOf(state_, rulesOf(state_, a20_, true)),
            state_.cr3, state_.cpl != 3};
}

emu::Mapping X86Cpu::walk(u64 address, Intent intent, bool otherPrivilege, emu::PageWalk& tables) const {
    return Walk{*this, rulesOf(state_, a20_, otherPrivilege), address, intent, tables}.run();
}

emu::Mapping X86Cpu::walkFreely(u64 address, emu::PageWalk& tables) const {
    Rules rules = rulesOf(state_, a20_, true);
    rules.refusesUserData = rules.hasUserKeys = rules.hasKernelKeys = 0;
    rules.isLooking = 1;
    if (rules.wraps && address > UINT32_MAX) {
        return {.faultCode = error::kNotCanonical};
    }
    return Walk{*this, rules, address, Intent::Read, tables}.run();
}

emu::Mapping X86Cpu::walkNestedTables(u64 guestPhysical, emu::PageWalk& tables) const {
    return Walk{*this, outerRulesOf(state_), guestPhysical, Intent::Read, tables}.run();
}

emu::TlbContext X86Cpu::tlbContext() const {
    const u32 pcid = (state_.cr4 & cr4::kPcide) != 0 ? state_.cr3 & lowMask(kPageLog2) : 0;
    return {state_.cr3 & ~lowMask(kPageLog2), pcid, !state_.svm.isGuest};
}

bool X86Cpu::leavesAlone(std::span<const u64> descriptors) const {
    return std::ranges::none_of(descriptors, [](u64 each) {
        return (each & (entry::kPresent | entry::kAccessed)) == entry::kPresent;
    });
}

}  // namespace glassbox::x86

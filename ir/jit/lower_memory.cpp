#include <algorithm>

#include "ir/jit/stack_access.h"
#include "ir/tlb_table.h"

namespace glassbox::ir::jit {

using namespace asmjit::x86;
using Area = Emitter::Area;

namespace {

// Leaves the offset in the TLB of the address's data entry in rcx.
void emitDataIndex(Emitter& a, const Gp& address) {
    constexpr unsigned kEntryShift = std::countr_zero(sizeof(TlbTable::DataEntry));
    static_assert(offsetof(TlbTable, data) == 0);
    a.rorx(ecx, address.r32(), kPageShift - kEntryShift);
    a.and_(ecx, (TlbTable::kDataEntries - 1) << kEntryShift);
}

// Whether the base is likely to lie in the same page as the bytes at this distance from it.
constexpr bool isNearBase(i32 begin, i64 bytes) {
    constexpr i32 kMostBytesBetween = 48;
    return begin <= kMostBytesBetween && begin + bytes > -kMostBytesBetween;
}

// The inline checks of addresses near a base.
class Probe {
public:
    Probe(Emitter& emitter, const Gp& base, bool otherPrivilege = false)
        : a_(emitter), base_(base), otherPrivilege_(otherPrivilege) {}

    // Returns the end of the jump to `slow`, or 0 if any address will do.
    u32 checkAlignment(i32 displacement, unsigned alignLog2, u32 slow) {
        if (alignLog2 == 0) {
            return 0;
        }
        const bool isMultiple = (displacement & lowMask(alignLog2)) == 0;
        if (!isMultiple) {
            a_.lea(eax, ptr(base_, displacement));
        }
        a_.test(isMultiple ? base_.r8() : al, lowMask(alignLog2));
        return a_.jumpTo(Condition::kNZ, slow);
    }

    // Returns the end of the jump to `slow`. One subtraction tells both that the entry is this page's and
    // that the range ends within it. Taking the entry of the base itself saves a cycle, and fails if that
    // lies in another page.
    u32 checkRange(i32 begin, unsigned bytes, bool writes, const Gp& hostOffset, u32 slow, bool byBase) {
        if (begin == 0) {
            a_.mov(rax, base_);
        } else {
            a_.lea(rax, ptr(base_, begin));
        }

        emitDataIndex(a_, begin == 0 || byBase ? base_ : Gp{rax});
        Mem entry = ptr(kTlb, rcx);
        if (otherPrivilege_) {
            a_.add(rcx, field(offsetof(Context, otherTlb)));
            entry = ptr(rcx);
        }
        a_.sub(rax, entry.cloneAdjusted(writes ? offsetof(TlbTable::DataEntry, writePage)
                                               : offsetof(TlbTable::DataEntry, readPage)));
        a_.cmp(rax, kPageSize - bytes);
        const u32 missed = a_.jumpTo(Condition::kA, slow);
        a_.mov(hostOffset, entry.cloneAdjusted(offsetof(TlbTable::DataEntry, hostOffset)));
        return missed;
    }

    // The group's distances are from `displacement`.
    void checkGroup(const AccessGroup& group, i32 displacement, const Gp& hostOffset, u32 slow) {
        const i32 begin = displacement + group.begin;
        const i32 bytes = group.end - group.begin;
        checkAlignment(displacement + group.aligned, group.alignLog2, slow);
        checkRange(begin, bytes, group.writes, hostOffset, slow, isNearBase(begin, bytes));
    }

private:
    Emitter& a_;
    Gp base_;
    bool otherPrivilege_;
};

// A load or a store: the inline TLB probe, the access, and the slow path behind them.
class MemoryOp {
public:
    // `stored` is the value to store, if any. A cas is two of these, a load and then a store.
    MemoryOp(Lowering& lowering, Value position, Value stored)
        : l_(lowering),
          a_(lowering.a),
          inst_(lowering[position]),
          position_(position),
          stored_(stored),
          mode_(inst_.accessMode(!stored)),
          isStore_(stored),
          bytes_(lowering.typeOf(isStore_ ? stored : position).bytes()),
          group_(lowering.plan.groupOf(position)),
          onStack_(StackAccess::begin(lowering, position)) {}

    void lower() {
        takeRegisters();
        Site site = l_.describeSite(isStore_ ? Site::Kind::Store : Site::Kind::Load, inst_.stateMap());
        site.arguments.access = {mode_, static_cast<u8>(bytes_)};
        site.valueOffset = immediate_ ? kImmediate : savedOffset(data_);

        const u32 skipped = skipUnless_ ? a_.jumpTo(negateCond(*skipUnless_), 0) : 0;
        const u32 slow = a_.next(Area::Stubs);
        const bool triesBase = l_.favoursLatency && mode_.usesDataTlb() && displacement_ != 0 &&
                               isNearBase(displacement_, bytes_);
        const std::span<const u8> between = codeSinceLatestMember();
        if (mode_.space == Space::kPort || mode_.space == Space::kPhysical) {
            a_.jumpTo(slow);
        } else if (mode_.space == Space::kCode) {
            probeCodeAndAccess(slow);
        } else if (group_ == nullptr) {
            probeAndAccess(slow, triesBase);
        } else {
            accessInGroup(slow, between.data() == nullptr);
        }
        const u32 done = a_.here();
        if (skipUnless_) {
            a_.retarget(skipped, done);
        }

        const Emitter::Detour detour{a_, Area::Stubs};
        if (between.data() != nullptr) {
            std::ranges::for_each(l_.latestMember.returns, [&](u32 jump) { a_.retarget(jump, slow); });
            a_.embed(between.data(), between.size());
        }
        const u32 probed = group_ != nullptr || triesBase ? accessAlone(done) : 0;
        a_.lea(rax, ptr(base_, displacement_));
        if (immediate_) {
            a_.mov(field(kImmediate, sizeof(u64)), *immediate_);
        }
        if (onStack_) {
            onStack_->emitSlowPath(site, data_);
        } else {
            l_.callSite(site);
        }
        const u32 served = a_.jumpTo(done);
        l_.latestMember = {group_, done, a_.relativeCount(), {probed, served}};
        l_.mayHaveStored |= isStore_;
    }

private:
    static constexpr u32 kImmediate = kFrame + offsetof(Frame, immediate);

    // A member that closely follows another need not ask again whether the shared check has failed: the
    // other's slow path runs on into its own, through a copy of the code between them. Null if it cannot.
    std::span<const u8> codeSinceLatestMember() const {
        constexpr u32 kMostBytesToCopy = 64;
        const auto& latest = l_.latestMember;
        const u32 bytes = a_.here() - latest.end;
        const bool follows = group_ != nullptr && latest.group == group_ && bytes <= kMostBytesToCopy &&
                             latest.relativeCount == a_.relativeCount();
        return follows ? std::span{a_.address(latest.end), bytes} : std::span<const u8>{};
    }

    bool isAtomic() const { return info(inst_.op).has(kAtomic); }

    Condition testFoundExpected() {
        const Value expected = inst_.args[1];
        if (inst_.type.isWord()) {
            const Gp found = exactly(l_.use(position_), inst_.type.bits());
            a_.emit(asmjit::x86::Inst::kIdCmp, found, l_.useOperand(expected, inst_.type.bits()));
            return Condition::kE;
        }
        const Xmm found = l_.useVector(position_);
        a_.vpxor(xmm0, found, l_.useVector(expected));
        if (bytes_ == sizeof(u64)) {
            a_.vmovq(xmm0, xmm0);
        }
        a_.vptest(xmm0, xmm0);
        return Condition::kZ;
    }

    void takeRegisters() {
        const ValuePlan::Address address = l_.plan.addressOf(inst_);
        base_ = l_.use(address.base);
        displacement_ = address.displacement;
        if (isStore_) {
            immediate_ = l_.plan.immediate(stored_);
            data_ = immediate_ ? kNoRegister : l_.useRegister(stored_);
        }
        if (inst_.accessCondition()) {
            skipUnless_ = l_.test(inst_.accessCondition());
        } else if (isAtomic() && isStore_) {
            skipUnless_ = inst_.op == Op::CompareSwap ? testFoundExpected() : l_.test(position_);
        }
        if (group_ != nullptr) {
            hostOffset_ =
                group_->first == position_ ? l_.define(group_->hostOffset) : l_.use(group_->hostOffset);
        }
        if (inst_.op == Op::LoadIf) {
            data_ = l_.defineRegister(position_);
            a_.loadRegister(data_, a_.constant({}), bytes_);
        } else if (isAtomic() && !isStore_) {
            data_ = l_.defineRegister(position_);  // The address is needed again.
        } else if (!isStore_) {
            data_ =
                l_.defineRegister(position_, address.base, group_ != nullptr ? group_->hostOffset : Value{});
        }
    }

    void access(const Gp& hostOffset) {
        const Mem memory = ptr(hostOffset, base_, 0, displacement_, bytes_);
        if (onStack_) {
            onStack_->emit(memory);
        } else if (immediate_) {
            a_.mov(memory, *immediate_);
        } else if (isStore_) {
            a_.storeRegister(memory, data_, bytes_);
        } else {
            a_.loadRegister(data_, memory, bytes_);
        }
    }

    // Returns the ends of the jumps to `slow`.
    std::array<u32, 2> probeAndAccess(u32 slow, bool byBase) {
        Probe probe{a_, base_, mode_.otherPrivilege != 0};
        const u32 misaligned = probe.checkAlignment(displacement_, mode_.alignLog2, slow);
        const u32 missed =
            probe.checkRange(displacement_, bytes_, isStore_ || mode_.forWrite != 0, rcx, slow, byBase);
        access(rcx);
        return {misaligned != 0 ? misaligned : missed, missed};
    }

    void probeCodeAndAccess(u32 slow) {
        const Mem entry = ptr(kTlb, rcx, 0, offsetof(TlbTable, code));
        a_.lea(rax, ptr(base_, displacement_));
        l_.runtime.emitCodeIndex();
        a_.and_(rax, static_cast<i64>(~kPageOffsetMask));
        a_.or_(rax, field(offsetof(Context, keyId)));
        a_.cmp(rax, entry.cloneAdjusted(offsetof(TlbTable::CodeEntry, tag)));
        a_.jumpTo(Condition::kNE, slow);
        a_.mov(rcx, entry.cloneAdjusted(offsetof(TlbTable::CodeEntry, hostOffset)));
        access(rcx);
    }

    // The shared check never faults: if it fails, each member makes its own, out of line.
    void accessInGroup(u32 slow, bool asks) {
        if (group_->first == position_) {
            Probe{a_, base_}.checkGroup(*group_, displacement_, hostOffset_, slow);
        } else if (asks) {
            a_.test(hostOffset_, hostOffset_);
            a_.jumpTo(Condition::kZ, slow);
        }
        access(hostOffset_);
    }

    // Returns the end of the jump to `done`, and falls through if the member's own check fails too.
    u32 accessAlone(u32 done) {
        if (group_ != nullptr && group_->first == position_) {
            a_.xor_(hostOffset_.r32(), hostOffset_.r32());
        }
        const std::array<u32, 2> failures = probeAndAccess(0, false);
        const u32 jump = a_.jumpTo(done);
        std::ranges::for_each(failures, [&](u32 failure) { a_.retarget(failure, a_.here()); });
        return jump;
    }

    Lowering& l_;
    Emitter& a_;
    const ir::Inst& inst_;
    Value position_;
    Value stored_;
    AccessMode mode_;
    bool isStore_;
    unsigned bytes_;
    const AccessGroup* group_;
    std::optional<StackAccess> onStack_;

    Gp base_;
    i32 displacement_ = 0;
    Gp hostOffset_;
    HostRegister data_ = kNoRegister;
    std::optional<i32> immediate_;
    std::optional<Condition> skipUnless_;
};

Mem linkedAddress(const Lowering& l) {
    return field(offsetof(Context, state) + l.runtime.layout.monitor.addressOffset, sizeof(u64));
}

Mem linkIsHeld(const Lowering& l) {
    return field(offsetof(Context, state) + l.runtime.layout.monitor.isHeldOffset, sizeof(bool));
}

void loadAddress(Lowering& l, ValuePlan::Address address) {
    l.a.lea(rax, ptr(l.use(address.base), address.displacement));
}

void testLink(Lowering& l, Value result, ValuePlan::Address address) {
    loadAddress(l, address);
    const Gp isLinked = l.define(result).r32();
    l.a.cmp(rax, linkedAddress(l));
    l.a.sete(al);
    l.a.and_(al, linkIsHeld(l));
    l.a.movzx(isLinked, al);
}

}  // namespace

void lowerAccess(Lowering& l, Value position) {
    const ir::Inst& inst = l[position];
    MemoryOp{l, position, inst.isLoad() ? Value{} : inst.args[1]}.lower();
}

void lowerHoistedCheck(Lowering& l, const AccessGroup& group) {
    const Registers::Scope scope = l.registers.openScope();
    const Gp base = l.use(group.base);
    const Gp hostOffset = l.define(group.hostOffset);
    Probe{l.a, base}.checkGroup(group, 0, hostOffset, l.a.next(Area::Stubs));
    l.registers.closeScope(scope);
    const u32 done = l.a.here();
    const Emitter::Detour detour{l.a, Area::Stubs};
    l.a.xor_(hostOffset.r32(), hostOffset.r32());
    l.a.jumpTo(done);
}

// A CPU that writes to a page has it to itself, so nothing needs the host's own atomics.
void lowerAtomic(Lowering& l, Value position) {
    switch (const ir::Inst& inst = l[position]; inst.op) {
        case Op::CompareSwap: lowerAccess(l, position); return MemoryOp{l, position, inst.args[2]}.lower();
        case Op::LoadLinked:
            lowerAccess(l, position);
            loadAddress(l, l.plan.addressOf(inst));
            l.a.mov(linkedAddress(l), rax);
            l.a.mov(linkIsHeld(l), 1);
            return;
        case Op::IsLinked: return testLink(l, position, {inst.args[0]});
        case Op::StoreConditional:
            testLink(l, position, l.plan.addressOf(inst));
            lowerAccess(l, position);
            [[fallthrough]];
        default: l.a.mov(linkIsHeld(l), 0);
    }
}

// An entry for another page only makes the host prefetch something useless.
void lowerPrefetch(Lowering& l, const ir::Inst& prefetch) {
    const Gp address = l.use(prefetch.args[0]);
    emitDataIndex(l.a, address);
    l.a.mov(rcx, ptr(kTlb, rcx, 0, offsetof(TlbTable::DataEntry, hostOffset)));
    l.a.prefetcht0(ptr(rcx, address));
}

void lowerRunAhead(Lowering& l, Value result) {
    constexpr i32 kLeastWorthACall = 4;
    const ir::Inst& inst = l[result];
    const Gp count = l.use(inst.args[2]);
    const Gp done = l.define(result);
    Site site = l.describeSite(Site::Kind::RunAhead, {}, inst.operands());
    site.valueOffset = savedOffset(done.id());
    site.arguments.runAhead = {inst.op, static_cast<u8>(inst.imm)};
    l.a.xor_(done.r32(), done.r32());
    l.a.cmp(count, kLeastWorthACall);
    l.callSiteIf(Condition::kAE, site);
}

}  // namespace glassbox::ir::jit

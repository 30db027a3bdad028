#include "cpu/x86/state.h"

#include "cpu/x86/names.h"
#include "cpu/x86/system/debug.h"

namespace glassbox::x86 {
namespace {

// Intel SDM vol. 3, 21.3 and 21.4.
Mode withExtensions(Mode mode, const State& state) {
    constexpr u32 kDue = rflags::kVif | rflags::kVip;
    mode.hasFiveLevels = mode.is64Bit && (state.cr4 & cr4::kLa57) != 0;
    mode.virtualisesIf =
        state.cpl == 3 && (state.cr4 & (mode.usesDescriptors() ? cr4::kPvi : cr4::kVme)) != 0;
    mode.owesVirtualInterrupt = mode.virtualisesIf && (state.systemFlags & kDue) == kDue;
    return mode;
}

}  // namespace

u32 State::flags() const {
    using namespace rflags;
    return systemFlags | kAlwaysSet | (cf ? kCf : 0) | (pf ? kPf : 0) | (af ? kAf : 0) | (zf ? kZf : 0) |
           (sf ? kSf : 0) | (of ? kOf : 0);
}

void State::setFlags(u32 value) {
    using namespace rflags;
    systemFlags = value & kSystem;
    cf = (value & kCf) != 0;
    pf = (value & kPf) != 0;
    af = (value & kAf) != 0;
    zf = (value & kZf) != 0;
    sf = (value & kSf) != 0;
    of = (value & kOf) != 0;
}

Mode State::mode() const {
    Mode mode{
        .simd = simdMode(*this),
        .operation = operation(),
        .is64Bit = is64Bit(),
        .cpl = cpl,
        .passesIopl = cpl <= iopl(),
        .checksAlignment = checksAlignment(),
        .singleSteps = (systemFlags & rflags::kTf) != 0,
        .isGuest = svm.isGuest,
    };
    if ((cr4 & (cr4::kVme | cr4::kPvi | cr4::kLa57)) != 0) {
        mode = withExtensions(mode, *this);
    }
    if ((dr7 & dr7::kEnables) != 0) [[unlikely]] {
        mode = withBreakpoints(mode, dr7);
    }
    if (mode.is64Bit) {
        mode.allowsFsGsBase = (cr4 & cr4::kFsGsBase) != 0;
        return mode;
    }
    mode.bigCode = segments[Cs].has(attribute::kBig);
    mode.bigStack = segments[Ss].has(attribute::kBig);
    if (mode.usesDescriptors()) {
        mode.flatSegments = segments[Es].isFlatData() << Es | segments[Cs].isFlatCode() << Cs |
                            segments[Ss].isFlatData() << Ss | segments[Ds].isFlatData() << Ds;
    }
    return mode;
}

u64 State::footing() const {
    const u32 code = (segments[Cs].attributes & (attribute::kBig | attribute::kLong)) |
                     (segments[Cs].isFlatCode() ? 1 : 0);
    return u64{(systemFlags & rflags::kModeBits) | cpl} << 32 | code;
}

ir::StateLayout makeStateLayout() {
    using namespace ir;
    StateLayout layout{.slots = std::vector<Slot>(slot::Count),
                       .conditionFlags = {slot::Cf, slot::Pf, slot::Af, slot::Zf, slot::Sf, slot::Of}};
    const auto define = [&](unsigned id, std::string name, Type type, std::size_t offset) {
        layout.slots[id] = {std::move(name), type, static_cast<u16>(offset)};
    };
    for (unsigned index = 0; index < kGprCount; ++index) {
        define(slot::Gpr0 + index, kGprNames[index], I64, offsetof(State, gpr) + index * sizeof(u64));
    }
    define(slot::Cf, "rflags.cf", I1, offsetof(State, cf));
    define(slot::Pf, "rflags.pf", I1, offsetof(State, pf));
    define(slot::Af, "rflags.af", I1, offsetof(State, af));
    define(slot::Zf, "rflags.zf", I1, offsetof(State, zf));
    define(slot::Sf, "rflags.sf", I1, offsetof(State, sf));
    define(slot::Of, "rflags.of", I1, offsetof(State, of));
    define(slot::SystemFlags, "rflags.system", I32, offsetof(State, systemFlags));
    define(slot::RaisedLines, "raised_lines", I32, offsetof(State, raisedLines));
    define(slot::VirtualLines, "virtual_lines", I32, offsetof(State, svm.virtualLines));
    for (unsigned index = 0; index < svm::kInterceptWords; ++index) {
        define(slot::Intercepts0 + index, "intercepts" + std::to_string(index), I64,
               offsetof(State, svm.intercepts) + index * sizeof(u64));
    }
    define(slot::StiShadow, "sti_shadow", I64, offsetof(State, stiShadow));
    define(slot::KernelGsBase, "kernel_gs_base", I64, offsetof(State, kernelGsBase));
    define(slot::Cr4, "cr4", I64, offsetof(State, cr4));
    define(slot::MustLeave, "must_leave", I1, offsetof(State, mustLeave));
    define(slot::IsRepeating, "is_repeating", I1, offsetof(State, isRepeating));
    define(slot::IgnoresX87Errors, "ignne", I1, offsetof(State, ignoresX87Errors));
    define(slot::TscOffset, "tsc_offset", I64, offsetof(State, tscOffset));
    for (unsigned index = 0; index < kBreakpointCount; ++index) {
        define(slot::Dr0 + index, "dr" + std::to_string(index), I64,
               offsetof(State, breakpoints) + index * sizeof(u64));
    }
    for (unsigned id = 0; id < kSegmentCount; ++id) {
        const std::string name = kSegmentNames[id];
        const std::size_t start = offsetof(State, segments) + id * sizeof(Segment);
        define(slot::Selector0 + id, name, I16, start + offsetof(Segment, selector));
        define(slot::Attributes0 + id, name + ".attributes", I16, start + offsetof(Segment, attributes));
        define(slot::Base0 + id, name + ".base", I64, start + offsetof(Segment, base));
        define(slot::Lowest0 + id, name + ".lowest", I32, start + offsetof(Segment, lowest));
        define(slot::ReadableBytes0 + id, name + ".readable", I64, start + offsetof(Segment, readableBytes));
        define(slot::WritableBytes0 + id, name + ".writable", I64, start + offsetof(Segment, writableBytes));
        if (id == Cs) {
            define(slot::CsLimit, "cs.limit", I32, start + offsetof(Segment, limit));
        }
    }
    defineSimdSlots(layout, offsetof(State, simd));
    return layout;
}

}  // namespace glassbox::x86

// System-management mode. A model with long mode has AMD's map of saved state (APM vol. 2, table 10-1),
// whoever its vendor, since that is what firmware for QEMU reads. The others have the map of the P6 family.

#include "cpu/x86/system/smm.h"

#include <cstring>

#include "cpu/x86/system/control.h"
#include "cpu/x86/system/helper.h"
#include "cpu/x86/system/physical.h"
#include "cpu/x86/tables.h"
#include "cpu/x86/translator.h"

namespace glassbox::x86 {
namespace {

constexpr u32 kEntry = 0x8000, kMapStart = 0xfe00, kMapBytes = 0x200;
constexpr u32 kRevision = 0xfefc, kCanRelocate = 1 << 17, kWideRevision = 0x64;

// What the map holds apart from State's own fields.
struct Extras {
    u64 ip;
    u32 flags;
    bool wasHalted;
};

// The functions below call place(offset from SMBASE, bytes, field) for each field.
void forWideMap(State& state, Extras& extras, auto place) {
    const auto segment = [&](u32 at, Segment& each) {
        place(at, 2, each.selector);
        place(at + 2, 2, each.attributes);
        place(at + 4, 4, each.limit);
        place(at + 8, 8, each.base);
    };
    const auto table = [&](u32 at, DescriptorTable& each) {
        place(at + 4, 2, each.limit);
        place(at + 8, 8, each.base);
    };
    for (unsigned id = 0; id < kSegmentCount; ++id) {
        segment(0xfe00 + 16 * id, state.segments[id]);
    }
    table(0xfe60, state.gdt);
    segment(0xfe70, state.ldt);
    table(0xfe80, state.idt);
    segment(0xfe90, state.task);
    place(0xfec9, 1, extras.wasHalted);
    place(0xfecb, 1, state.cpl);
    place(0xfed0, 8, state.efer);
    place(0xff00, 4, state.smm.base);
    place(0xff48, 8, state.cr4);
    place(0xff50, 8, state.cr3);
    place(0xff58, 8, state.cr0);
    place(0xff60, 8, state.dr7);
    place(0xff68, 8, state.dr6);
    place(0xff70, 8, extras.flags);
    place(0xff78, 8, extras.ip);
    for (unsigned number = 0; number < kGprCount; ++number) {
        place(0xfff8 - 8 * number, 8, state.gpr[number]);
    }
}

void forNarrowMap(State& state, Extras& extras, auto place) {
    constexpr std::array<u32, kSegmentCount> kDescriptors{0xff84, 0xff90, 0xff9c, 0xff2c, 0xff38, 0xff44};
    const auto segment = [&](u32 selectorAt, u32 at, Segment& each) {
        place(selectorAt, 2, each.selector);
        place(at, 2, each.attributes);
        place(at + 4, 4, each.limit);
        place(at + 8, 4, each.base);
    };
    const auto table = [&](u32 at, DescriptorTable& each) {
        place(at, 2, each.limit);
        place(at + 4, 4, each.base);
    };
    place(0xfef8, 4, state.smm.base);
    place(0xff02, 2, extras.wasHalted);
    place(0xff14, 4, state.cr4);
    table(0xff54, state.idt);
    table(0xff70, state.gdt);
    for (unsigned id = 0; id < kSegmentCount; ++id) {
        segment(0xffa8 + 4 * id, kDescriptors[id], state.segments[id]);
    }
    segment(0xffc0, 0xff78, state.ldt);
    segment(0xffc4, 0xff5c, state.task);
    place(0xffc8, 4, state.dr7);
    place(0xffcc, 4, state.dr6);
    for (unsigned number = 0; number <= Rdi; ++number) {
        place(0xffd0 + 4 * number, 4, state.gpr[number]);
    }
    place(0xfff0, 4, extras.ip);
    place(0xfff4, 4, extras.flags);
    place(0xfff8, 4, state.cr3);
    place(0xfffc, 4, state.cr0);
}

class Map {
public:
    explicit Map(X86Cpu& cpu) : cpu_(cpu), address_(u64{cpu.state().smm.base} + kMapStart) {
        readPhysical(cpu, address_, bytes_);
    }

    bool isWide() const { return cpu_.model().has(Feature::LongMode); }

    void save(Extras extras) {
        const auto put = [&](u32 at, unsigned count, u64 value) {
            std::memcpy(&bytes_[at - kMapStart], &value, count);
        };
        forEachField(extras, put);
        put(kRevision, 4, kCanRelocate | (isWide() ? kWideRevision : 0));
        writePhysical(cpu_, address_, bytes_);
    }

    Extras load() {
        Extras extras{};
        forEachField(extras, [&]<typename Field>(u32 at, unsigned count, Field& field) {
            u64 value = 0;
            std::memcpy(&value, &bytes_[at - kMapStart], count);
            field = static_cast<Field>(value);
        });
        return extras;
    }

private:
    void forEachField(Extras& extras, auto place) {
        if (isWide()) {
            forWideMap(cpu_.state(), extras, place);
        } else {
            forNarrowMap(cpu_.state(), extras, place);
        }
    }

    X86Cpu& cpu_;
    u64 address_;
    std::array<u8, kMapBytes> bytes_{};
};

// A guest that SMM interrupts keeps its controls within the CPU.
void setGuest(State& state, bool isGuest) {
    state.svm.isGuest = isGuest;
    state.tscOffset += isGuest ? state.svm.tscOffset : -state.svm.tscOffset;
}

// Intel SDM vol. 3, 32.3.2.
bool canResume(const Model& model, const State& state) {
    const bool isPaging = (state.cr0 & cr0::kPg) != 0, isLong = isPaging && (state.efer & efer::kLme) != 0;
    return (state.cr4 & ~supportedCr4(model)) == 0 && (state.efer & ~supportedEfer(model)) == 0 &&
           (state.cr0 & (cr0::kCd | cr0::kNw)) != cr0::kNw && (!isLong || (state.cr4 & cr4::kPae) != 0) &&
           (!isPaging || (state.cr0 & cr0::kPe) != 0 || state.smm.hasLeftGuest);
}

u64 resume(X86Cpu& cpu) {
    State& state = cpu.state();
    require(state.smm.isActive, {"the CPU is not in SMM"}, Exception::InvalidOpcode);
    requireKernel(state);
    const State before = state;
    Map map{cpu};
    const Extras extras = map.load();
    if (!canResume(cpu.model(), state)) {
        state = before;
        cpu.shutDown({Exception::GeneralProtection, {"RSM found control registers that cannot be loaded"}});
        return cpu.pc();
    }
    const auto derive = [](Segment& each) {
        each = Segment::make(each.selector, each.base, each.limit, each.attributes);
    };
    std::ranges::for_each(state.segments, derive);
    derive(state.ldt);
    derive(state.task);
    state.dr6 = (state.dr6 & dr6::kStored) | dr6::kAlwaysSet;
    state.dr7 = (state.dr7 & dr7::kStored) | dr7::kAlwaysSet;
    state.smm.isActive = false;
    if (std::exchange(state.smm.hasLeftGuest, false)) {
        setGuest(state, true);
    }
    cpu.setFlags(extras.flags);
    loadOperatingMode(
        cpu, {state.cr0, state.cr4, state.efer, map.isWide() ? state.cpl : state.segments[Ss].dpl()});
    cpu.events().nmiBlocked = state.smm.wasNmiBlocked;
    cpu.events().activity = extras.wasHalted ? EventState::Activity::Halted : EventState::Activity::Running;
    cpu.exceptions().noteReturn();
    return cpu.linearCodeAddress(extras.ip);
}

constexpr ir::Helper kResume{"rsm", asHelper<resume>};

void resumeFromSmm(Translator& t) { t.flow().leave(t.invoke(kResume)); }

constexpr std::array kRows{Row{ZYDIS_MNEMONIC_RSM, resumeFromSmm}};

}  // namespace

// Intel SDM vol. 3, table 32-4.
void enterSmm(X86Cpu& cpu) {
    State& state = cpu.state();
    EventState& events = cpu.events();
    emu::ExceptionRecord record = cpu.recordOf(emu::ExceptionRecord::Kind::Interrupt, X86Cpu::kSmiCode);
    state.smm.isActive = true;
    state.smm.wasNmiBlocked = std::exchange(events.nmiBlocked, true);
    state.smm.hasLeftGuest = state.svm.isGuest;
    if (state.svm.isGuest) {
        setGuest(state, false);
    }
    Map map{cpu};
    map.save({cpu.ip(), cpu.flags(), events.activity == EventState::Activity::Halted});

    events.activity = EventState::Activity::Running;
    events.smiPending = events.isMonitoring = false;
    state.segments.fill(Segment::flat(0, attribute::kPlainData, 0));
    state.segments[Cs] =
        Segment::make(state.smm.base >> 4, state.smm.base, UINT32_MAX, state.segments[Ds].attributes);
    state.dr7 = dr7::kAlwaysSet;
    cpu.setFlags(0);
    loadOperatingMode(
        cpu, {state.cr0 & ~(cr0::kPe | cr0::kEm | cr0::kTs | cr0::kPg), 0, map.isWide() ? 0 : state.efer, 0});
    cpu.setPc(cpu.linearCodeAddress(kEntry));
    cpu.noteDelivery(record, cpu.pc());
}

Rows smmRows() { return kRows; }

}  // namespace glassbox::x86

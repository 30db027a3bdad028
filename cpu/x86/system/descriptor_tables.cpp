// The instructions that load the table registers, and that inspect descriptors.

#include "cpu/x86/system/control.h"
#include "cpu/x86/system/descriptor.h"
#include "cpu/x86/tables.h"
#include "cpu/x86/translator.h"

namespace glassbox::x86 {
namespace {

using enum SystemType;
using Table = DescriptorTable State::*;

bool requireDescriptors(Translator& t) {
    return t.require(t.mode().usesDescriptors(), Exception::InvalidOpcode, Cause::WrongMode);
}

template <Table kTable>
void setTable(X86Cpu& cpu, u64 base, u64 limit) {
    requireCanonical(cpu.model(), base);
    cpu.state().*kTable = {base, limit};
}

// With a 16-bit operand the base has 24 bits.
template <Table kTable>
void loadTable(Translator& t) {
    static constexpr ir::Helper kSet{"set_descriptor_table", asHelper<setTable<kTable>>, {}, {}};
    if (t.requireKernel()) {
        const Value limit = t.read(0, I16);
        const Value base = t.load(t.mode().is64Bit ? I64 : I32, t.displaced(t.address(0), 2));
        t.invoke(kSet, !t.mode().is64Bit && t.operandSize() == I16 ? t.bitAnd(base, lowMask(24)) : base,
                 limit);
    }
}

template <Table kTable>
u64 readTable(X86Cpu& cpu, bool wantsBase) {
    checkUmip(cpu.state());
    return wantsBase ? (cpu.state().*kTable).base : (cpu.state().*kTable).limit;
}

template <Table kTable>
void storeTable(Translator& t) {
    static constexpr ir::Helper kRead{"read_descriptor_table", asHelper<readTable<kTable>>, {}, {}};
    const Value limit = t.trunc(I16, t.invoke(kRead, t.number(0)));
    const Value base = t.trunc(t.mode().is64Bit ? I64 : I32, t.invoke(kRead, t.number(1)));
    t.load(I16, t.address(0), {.forWrite = true});
    t.store(t.displaced(t.address(0), 2), base);
    t.write(0, limit);
}

void setLocalTable(X86Cpu& cpu, u16 selector) {
    cpu.state().ldt = localTable(cpu, selector, Exception::GeneralProtection, Exception::SegmentNotPresent);
}

void setTask(X86Cpu& cpu, u16 selector) {
    Descriptor task = fetchGlobalDescriptor(cpu, selector);
    task.check(task.is(Tss) || (task.is(Tss16) && !cpu.state().isLongMode()),
               "selector {:#x} does not name an available TSS");
    task.checkPresent();
    fetchUpperHalf(cpu, task);
    setTypeBits(cpu, task, kBusyBit, true);
    cpu.state().task = task;
}

template <void (*kSet)(X86Cpu&, u16)>
void loadSystemSegment(Translator& t) {
    static constexpr ir::Helper kLoad{"load_system_segment", asHelper<kSet>};
    if (requireDescriptors(t) && t.requireKernel()) {
        t.invoke(kLoad, t.read(0, I16));
        t.flow().leave();
    }
}

template <Segment State::*kRegister>
u16 readSelector(X86Cpu& cpu) {
    checkUmip(cpu.state());
    return (cpu.state().*kRegister).selector;
}

template <Segment State::*kRegister>
void storeSelector(Translator& t) {
    static constexpr ir::Helper kRead{"read_system_selector", asHelper<readSelector<kRegister>>, {}, {}};
    if (requireDescriptors(t)) {
        t.write(0, t.trunc(t.sizeOf(0), t.invoke(kRead)));
    }
}

enum class Query : u8 { Rights, Limit, Readable, Writable };

bool answers(const Descriptor& found, Query query, bool isLongMode) {
    if (query == Query::Readable || query == Query::Writable) {
        return query == Query::Readable ? found.isReadable() : found.isWritable();
    }
    const bool hasLimit = !found.isSystem() || found.is(Ldt) || found.is(Tss) || found.is(BusyTss) ||
                          (!isLongMode && (found.is(Tss16) || found.is(BusyTss16)));
    const bool isGate = found.is(CallGate) || (!isLongMode && (found.is(CallGate16) || found.is(TaskGate)));
    return hasLimit || (isGate && query == Query::Rights);
}

// Returns a negative number if the answer is no.
u64 inspect(X86Cpu& cpu, u16 selector, Query query) {
    const std::optional<Descriptor> found = findDescriptor(cpu, selector);
    if (!found || !found->isVisibleAt(cpu.state().cpl) || !answers(*found, query, cpu.state().isLongMode())) {
        return ~u64{0};
    }
    return query == Query::Limit ? found->limit : found->low >> 32 & 0x00ff'ff00;
}

constexpr ir::Helper kInspect{"inspect_descriptor", asHelper<inspect>};

template <Query kQuery>
void inspectDescriptor(Translator& t) {
    if (!requireDescriptors(t)) {
        return;
    }
    const Value selector = t.read(t.operandCount() - 1, I16);
    const Value answer = t.invoke(kInspect, selector, t.number(static_cast<u64>(kQuery)));
    const Value succeeds = t.icmp(Predicate::NotNegative, answer, 0);
    if (t.operandCount() == 2) {
        t.writeRegisterIf(succeeds, 0, t.trunc(t.sizeOf(0), answer));
    }
    t.setFlags({.zf = succeeds});
    t.flow().leave();
}

// Memory is written only if the RPL changes.
void adjustRpl(Translator& t) {
    if (!requireDescriptors(t)) {
        return;
    }
    const Value selector = t.read(0, I16);
    const Value wanted = t.bitAnd(t.read(1, I16), 3);
    const Value raises = t.icmp(Predicate::Ult, t.bitAnd(selector, 3), wanted);
    const Value adjusted = t.bitOr(t.bitAnd(selector, ~3U), wanted);
    if (t.isMemory(0)) {
        t.store(t.address(0), adjusted, {.condition = raises});
    } else {
        t.writeRegisterIf(raises, 0, adjusted);
    }
    t.setFlags({.zf = raises});
}

constexpr std::array kRows{
    Row{ZYDIS_MNEMONIC_LGDT, loadTable<&State::gdt>},
    Row{ZYDIS_MNEMONIC_LIDT, loadTable<&State::idt>},
    Row{ZYDIS_MNEMONIC_SGDT, storeTable<&State::gdt>},
    Row{ZYDIS_MNEMONIC_SIDT, storeTable<&State::idt>},
    Row{ZYDIS_MNEMONIC_LLDT, loadSystemSegment<setLocalTable>},
    Row{ZYDIS_MNEMONIC_LTR, loadSystemSegment<setTask>},
    Row{ZYDIS_MNEMONIC_SLDT, storeSelector<&State::ldt>},
    Row{ZYDIS_MNEMONIC_STR, storeSelector<&State::task>},
    Row{ZYDIS_MNEMONIC_LAR, inspectDescriptor<Query::Rights>},
    Row{ZYDIS_MNEMONIC_LSL, inspectDescriptor<Query::Limit>},
    Row{ZYDIS_MNEMONIC_VERR, inspectDescriptor<Query::Readable>},
    Row{ZYDIS_MNEMONIC_VERW, inspectDescriptor<Query::Writable>},
    Row{ZYDIS_MNEMONIC_ARPL, adjustRpl},
};

}  // namespace

Rows descriptorRows() { return kRows; }

}  // namespace glassbox::x86

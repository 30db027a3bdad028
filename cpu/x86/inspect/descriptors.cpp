// X86Inspector: descriptor tables and the TSS.

#include <fmt/format.h>

#include "cpu/x86/inspect/x86_inspector.h"
#include "cpu/x86/system/descriptor.h"
#include "emu/processor/memory_view.h"

namespace glassbox::x86 {
namespace {

using emu::Table;
using Cells = std::vector<std::string>;

// By SystemType.
constexpr std::array kSystemTypeNames{"reserved type",
                                      "16-bit TSS",
                                      "LDT",
                                      "busy 16-bit TSS",
                                      "16-bit call gate",
                                      "task gate",
                                      "16-bit interrupt gate",
                                      "16-bit trap gate",
                                      "reserved type",
                                      "TSS",
                                      "reserved type",
                                      "busy TSS",
                                      "call gate",
                                      "reserved type",
                                      "interrupt gate",
                                      "trap gate"};
constexpr unsigned kVectors = 256;
constexpr unsigned kMostDescriptors = 8192;

std::string hex(u64 value) { return fmt::format("{:#x}", value); }

std::string segmentText(const Descriptor& segment, bool isLongMode) {
    using namespace attribute;
    const char* size =
        segment.has(kLong) && segment.isCode() && isLongMode ? "64" : (segment.has(kBig) ? "32" : "16");
    if (segment.isCode()) {
        return fmt::format("{}-bit code{}{}", size, segment.isReadable() ? "" : ", execute-only",
                           segment.isConforming() ? ", conforming" : "");
    }
    return fmt::format("{}-bit data{}{}", size, segment.isWritable() ? "" : ", read-only",
                       segment.has(kExpandDown) ? ", expand-down" : "");
}

class TableReader {
public:
    TableReader(const X86Cpu& cpu, const emu::Inspector& inspector)
        : state_(cpu.state()), memory_(cpu.bus(), inspector) {}

    // Of selectors [first, end).
    Table descriptors(bool isLdt, unsigned first = 0, unsigned end = kMostDescriptors * 8) const {
        const DescriptorTable table = gdtOrLdt(state_, isLdt);
        Table result = start(isLdt ? "LDT" : "GDT", table, "selector");
        for (unsigned offset = first; offset < end && offset + 7 <= table.limit; offset += 8) {
            const std::optional<Descriptor> found = read(table.base + offset);
            if (!found || found->low != 0 || end == first + 8) {
                result.rows.push_back(row(offset | (isLdt ? 4 : 0), found));
            }
            if (!found) {
                break;
            }
            offset += isTwiceAsLong(*found) ? 8 : 0;
        }
        return result;
    }

    Table vectors(unsigned first = 0, unsigned end = kVectors) const {
        const bool isReal = state_.operation() == Operation::Real;
        const unsigned bytes = isReal ? 4 : (state_.isLongMode() ? 16 : 8);
        Table result = start("IDT", state_.idt, "vector");
        if (isReal) {
            result.columns = {"vector", "handler"};
        }
        for (unsigned vector = first; vector < end && (vector + 1) * bytes - 1 <= state_.idt.limit;
             ++vector) {
            const u64 address = state_.idt.base + vector * bytes;
            const u64 pointer = memory_.readWord(address, 4).value_or(0);
            result.rows.push_back(
                isReal ? Cells{hex(vector), fmt::format("{:04x}:{:04x}", pointer >> 16, pointer & UINT16_MAX)}
                       : row(vector, read(address)));
        }
        return result;
    }

    // Intel SDM vol. 3, figures 8-2, 8-10 and 8-11.
    Table task() const {
        const Segment& tss = state_.task;
        Table result{fmt::format("TSS {:#x} at {:#x}, limit {:#x}", tss.selector, tss.base, tss.limit),
                     {"offset", "field", "value"}};
        if (isNull(tss.selector)) {
            result.note = "No task register has been loaded.";
            return result;
        }
        const auto add = [&](unsigned offset, unsigned bytes, std::initializer_list<const char*> names) {
            for (const char* name : names) {
                const std::optional<u64> value = memory_.readWord(tss.base + offset, bytes);
                result.rows.push_back({hex(offset), name, value ? hex(*value) : "not mapped"});
                offset += bytes;
            }
        };
        if (state_.isLongMode()) {
            add(0x04, 8, {"rsp0", "rsp1", "rsp2"});
            add(0x24, 8, {"ist1", "ist2", "ist3", "ist4", "ist5", "ist6", "ist7"});
        } else if (isWideSystemType(tss)) {
            add(0, 4, {"link",   "esp0", "ss0", "esp1", "ss1", "esp2", "ss2", "cr3", "eip",
                       "eflags", "eax",  "ecx", "edx",  "ebx", "esp",  "ebp", "esi", "edi",
                       "es",     "cs",   "ss",  "ds",   "fs",  "gs",   "ldt"});
        } else {
            add(0, 2, {"link", "sp0", "ss0", "sp1", "ss1", "sp2", "ss2", "ip", "flags", "ax", "cx",
                       "dx",   "bx",  "sp",  "bp",  "si",  "di",  "es",  "cs", "ss",    "ds", "ldt"});
            return result;
        }
        add(0x66, 2, {"I/O bitmap"});
        return result;
    }

    std::optional<Descriptor> read(u64 address) const {
        const std::optional<u64> raw = memory_.readWord(address, 8);
        if (!raw) {
            return std::nullopt;
        }
        Descriptor descriptor = Descriptor::decode(*raw, address, 0);
        if (isTwiceAsLong(descriptor)) {
            descriptor.high = memory_.readWord(address + 8, 8).value_or(0);
            descriptor.base |= descriptor.high << 32;
        }
        return descriptor;
    }

private:
    bool isTwiceAsLong(const Descriptor& found) const {
        return state_.isLongMode() && found.isSystem() && (found.attributes & attribute::kType) != 0;
    }

    static Table start(const char* name, const DescriptorTable& table, const char* key) {
        return {fmt::format("{} at {:#x}, limit {:#x}", name, table.base, table.limit),
                {key, "bytes", "kind", "DPL", "range or target"}};
    }

    Cells row(unsigned key, const std::optional<Descriptor>& found) const {
        if (!found) {
            return {hex(key), "", "not mapped", "", ""};
        }
        const unsigned type = found->attributes & attribute::kType;
        Cells cells{hex(key), fmt::format("{:016x}", found->low), "empty", "", ""};
        if (found->low == 0) {
            return cells;
        }
        cells[2] = found->isSystem() ? kSystemTypeNames.at(type) : segmentText(*found, state_.isLongMode());
        cells[2] += found->isPresent() ? "" : ", not present";
        cells[3] = std::to_string(found->dpl());
        if (found->isSystem() && bitSet(type, 2)) {
            const unsigned stack = state_.isLongMode() ? found->gateStackIndex() : 0;
            cells[4] = fmt::format("{:04x}:{:08x}{}", found->gateSelector(), found->gateOffset(),
                                   stack == 0 ? "" : fmt::format(", IST {}", stack));
        } else {
            cells[4] = fmt::format("base {:#x}, limit {:#x}", found->base, found->limit);
        }
        return cells;
    }

    const State& state_;
    emu::MemoryView memory_;
};

}  // namespace

std::optional<u64> X86Inspector::segmentBase(u16 selector) const {
    const State& state = cpu_.state();
    if (!state.usesDescriptors()) {
        return selector == state.segments[Cs].selector ? state.segments[Cs].base : u64{selector} << 4;
    }
    const DescriptorTable table = gdtOrLdt(state, isLocal(selector));
    const std::optional<Descriptor> found = TableReader{cpu_, *this}.read(table.base + (selector & ~7U));
    return found && (selector | 7U) <= table.limit ? std::optional{found->base} : std::nullopt;
}

std::vector<Table> X86Inspector::descriptorTables() const {
    const TableReader reader{cpu_, *this};
    const State& state = cpu_.state();
    // After a reset the limit spans 64 KiB of whatever lies at address 0.
    const bool isUnset = state.gdt.base == 0 && state.gdt.limit == UINT16_MAX;
    std::vector<Table> tables{isUnset ? Table{.title = "GDT", .note = "No GDT has been loaded."}
                                      : reader.descriptors(false)};
    if (!isNull(state.ldt.selector)) {
        tables.push_back(reader.descriptors(true));
    }
    tables.push_back(reader.vectors());
    tables.push_back(reader.task());
    return tables;
}

// Intel SDM vol. 3, 6.13: the error code names the entry.
std::optional<Table> X86Inspector::culpritOf(const emu::ExceptionRecord& record) const {
    const auto exception = static_cast<Exception>(record.code);
    if (record.kind != emu::ExceptionRecord::Kind::Fault) {
        return std::nullopt;
    }
    if (record.code == X86Cpu::kVmExitCode) {
        const bool isNested = record.detail == static_cast<u32>(svm::ExitCode::NestedPageFault);
        return isNested ? std::optional{nestedWalk(record.address)} : std::nullopt;
    }
    if (isPageFault(record)) {
        return walkOfFault(record);
    }
    if (!namesSelector(exception) || record.detail < 2) {
        return std::nullopt;
    }
    const TableReader reader{cpu_, *this};
    const unsigned offset = record.detail & ~7U;
    Table table = bitSet(record.detail, 1) ? reader.vectors(offset / 8, offset / 8 + 1)
                                           : reader.descriptors(isLocal(record.detail), offset, offset + 8);
    if (table.rows.empty()) {
        table.note = "The entry would lie past the limit.";
    }
    return table;
}

}  // namespace glassbox::x86

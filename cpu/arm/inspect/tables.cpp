// ArmInspector: translation tables and the vector table.

#include <fmt/core.h>

#include "cpu/arm/inspect/arm_inspector.h"
#include "cpu/arm/mode.h"
#include "cpu/arm/syndrome.h"
#include "emu/processor/memory_view.h"
#include "emu/processor/value_text.h"

namespace glassbox::arm {
namespace {

constexpr auto kTableFields =
    std::to_array<emu::BitField>({{"PXNTable", 59}, {"UXNTable", 60}, {"APTable", 61, 2}});
constexpr auto kLeafFields = std::to_array<emu::BitField>(
    {{"AttrIndx", 2, 3}, {"AP", 6, 2}, {"SH", 8, 2}, {"AF", 10}, {"nG", 11}, {"PXN", 53}, {"UXN", 54}});

constexpr auto kPageTableFields = std::to_array<emu::BitField>({{"PXN", 2}, {"Domain", 5, 4}});
constexpr auto kSectionFields = std::to_array<emu::BitField>({{"PXN", 0},
                                                              {"B", 2},
                                                              {"C", 3},
                                                              {"XN", 4},
                                                              {"AP", 10, 2},
                                                              {"TEX", 12, 3},
                                                              {"AP2", 15},
                                                              {"S", 16},
                                                              {"nG", 17},
                                                              {"Domain", 5, 4}});
constexpr auto kLargePageFields = std::to_array<emu::BitField>(
    {{"B", 2}, {"C", 3}, {"AP", 4, 2}, {"AP2", 9}, {"S", 10}, {"nG", 11}, {"TEX", 12, 3}, {"XN", 15}});
constexpr auto kSmallPageFields = std::to_array<emu::BitField>(
    {{"XN", 0}, {"B", 2}, {"C", 3}, {"AP", 4, 2}, {"TEX", 6, 3}, {"AP2", 9}, {"S", 10}, {"nG", 11}});

// The span of an entry at level 3 is the granule, of 4 or 64 KiB, and each level above adds an index.
unsigned levelOf(unsigned spanLog2) {
    return (spanLog2 - 12) % 9 == 0 ? 3 - (spanLog2 - 12) / 9 : 3 - (spanLog2 - 16) / 13;
}

std::string longMeaning(unsigned level, u64 value) {
    const bool isLast = level == 3;
    if (bitSet(value, 0) && bitSet(value, 1) && !isLast) {
        return "table " + emu::fieldsText(kTableFields, value);
    }
    const bool isLeaf = bitSet(value, 0) && bitSet(value, 1) == isLast;
    return isLeaf ? (isLast ? "page " : "block ") + emu::fieldsText(kLeafFields, value) : "invalid";
}

std::string shortMeaning(unsigned level, u64 value) {
    if ((value & 3) == 0) {
        return "invalid";
    }
    if (level == 2) {
        return bitSet(value, 1) ? "small page " + emu::fieldsText(kSmallPageFields, value)
                                : "large page " + emu::fieldsText(kLargePageFields, value);
    }
    if (!bitSet(value, 1)) {
        return "table " + emu::fieldsText(kPageTableFields, value);
    }
    const std::span fields{kSectionFields};
    return bitSet(value, 18) ? "supersection " + emu::fieldsText(fields.first(fields.size() - 1), value)
                             : "section " + emu::fieldsText(fields, value);
}

std::vector<std::string> rowOf(const emu::PageWalk::Descriptor& descriptor, u64 value) {
    const bool isShort = descriptor.bytes == sizeof(u32);
    const unsigned level = isShort ? (descriptor.spanLog2 == 12 ? 2 : 1) : levelOf(descriptor.spanLog2);
    return {std::to_string(level), fmt::format("{:#x}", descriptor.physical),
            fmt::format("{:0{}x}", value, 2 * descriptor.bytes),
            isShort ? shortMeaning(level, value) : longMeaning(level, value)};
}

}  // namespace

std::optional<u64> ArmInspector::translate(u64 address) const {
    const Translation result = cpu_.translate(address, emu::Intent::Read, false);
    return result.isMapped() ? std::optional{result.physical} : std::nullopt;
}

emu::Table ArmInspector::pageWalk(u64 address) const {
    const State& state = cpu_.state();
    const bool isUpper = usesTtbr1(state, address);
    emu::Table table{fmt::format("Page walk for {:#x}, from TTBR{:d}{} {:#x}", address, isUpper,
                                 state.el1IsAarch32 ? "" : "_EL1", isUpper ? state.ttbr1 : state.ttbr0),
                     {"level", "at", "entry", "meaning"}};
    emu::PageWalk walk{bus_};
    const Translation result =
        translateAddress(state, cpu_.model().physicalAddressBits, {address, emu::Intent::Read, false}, walk);
    for (const emu::PageWalk::Descriptor& each : walk.descriptors()) {
        table.rows.push_back(rowOf(each, inTableOrder(state, walk.valueOf(each), each.bytes)));
    }
    table.note = (state.sctlr & sctlr::kM) == 0 ? "The MMU is off: " : "";
    table.note += result.fault ? fmt::format("{:#x} gives {}.", address, faultStatusText(*result.fault))
                               : fmt::format("{:#x} is at physical {:#x}, as {} memory.", address,
                                             result.physical, result.isDevice() ? "Device" : "Normal");
    return table;
}

std::vector<std::string> ArmInspector::vectorRow(u64 address, std::vector<std::string> labels) const {
    const State& state = cpu_.state();
    const Mode mode{.aarch32 = state.el1IsAarch32, .thumb = (state.sctlr & sctlr::kTe) != 0};
    std::array<u8, 4> code{};
    const bool isMapped = emu::MemoryView{bus_, *this}.read(address, code) == code.size();
    labels.insert(labels.begin(), fmt::format("{:#x}", address));
    labels.push_back(isMapped ? disassemble(code, {.pc = address, .mode = mode.bits()}).text : "not mapped");
    return labels;
}

std::vector<emu::Table> ArmInspector::descriptorTables() const {
    const u64 base = cpu_.state().vectorBase();
    emu::Table table{fmt::format("Vector table at {:#x}", base), {"address", "for", "first instruction"}};
    if (cpu_.state().el1IsAarch32) {
        for (const char* kind : {"reset", "undefined instruction", "supervisor call", "prefetch abort",
                                 "data abort", "nothing", "IRQ", "FIQ"}) {
            table.rows.push_back(vectorRow(base + 4 * table.rows.size(), {kind}));
        }
        return {table};
    }
    table.columns.insert(table.columns.begin() + 1, "from");
    for (const char* origin : {"EL1 with SP_EL0", "EL1", "EL0", "EL0 in AArch32"}) {
        for (const char* kind : {"synchronous", "IRQ", "FIQ", "SError"}) {
            table.rows.push_back(vectorRow(base + 0x80 * table.rows.size(), {origin, kind}));
        }
    }
    return {table};
}

}  // namespace glassbox::arm

// ArmInspector: translation tables and the vector table.

#include <fmt/core.h>

#include "cpu/arm/inspect/arm_inspector.h"
#include "cpu/arm/syndrome.h"
#include "emu/debug/memory_view.h"
#include "emu/debug/value_text.h"

namespace glassbox::arm {
namespace {

constexpr auto kTableFields =
    std::to_array<emu::BitField>({{"PXNTable", 59}, {"UXNTable", 60}, {"APTable", 61, 2}});
constexpr auto kLeafFields = std::to_array<emu::BitField>(
    {{"AttrIndx", 2, 3}, {"AP", 6, 2}, {"SH", 8, 2}, {"AF", 10}, {"nG", 11}, {"PXN", 53}, {"UXN", 54}});

// The span of an entry at level 3 is the granule, of 4 or 64 KiB, and each level above adds an index.
unsigned levelOf(unsigned spanLog2) {
    return (spanLog2 - 12) % 9 == 0 ? 3 - (spanLog2 - 12) / 9 : 3 - (spanLog2 - 16) / 13;
}

std::vector<std::string> rowOf(const emu::PageWalk::Descriptor& descriptor, u64 value) {
    const unsigned level = levelOf(descriptor.spanLog2);
    const bool isLast = level == 3;
    std::string meaning = "invalid";
    if (bitSet(value, 0) && bitSet(value, 1) && !isLast) {
        meaning = "table " + emu::fieldsText(kTableFields, value);
    } else if (bitSet(value, 0) && bitSet(value, 1) == isLast) {
        meaning = (isLast ? "page " : "block ") + emu::fieldsText(kLeafFields, value);
    }
    return {std::to_string(level), fmt::format("{:#x}", descriptor.physical), fmt::format("{:016x}", value),
            meaning};
}

}  // namespace

std::optional<u64> ArmInspector::translate(u64 address) const {
    const Translation result = cpu_.translate(address, emu::Intent::Read, false);
    return result.fault ? std::nullopt : std::optional{result.physical};
}

emu::Table ArmInspector::pageWalk(u64 address) const {
    const State& state = cpu_.state();
    const bool isUpper = isUpperHalf(address);
    emu::Table table{fmt::format("Page walk for {:#x}, from TTBR{:d}_EL1 {:#x}", address, isUpper,
                                 isUpper ? state.ttbr1 : state.ttbr0),
                     {"level", "at", "entry", "meaning"}};
    emu::PageWalk walk{bus_};
    const Translation result =
        translateAddress(state, cpu_.model().physicalAddressBits, {address, emu::Intent::Read, false}, walk);
    for (const emu::PageWalk::Descriptor& each : walk.descriptors()) {
        table.rows.push_back(rowOf(each, walk.valueOf(each)));
    }
    table.note = (state.sctlr & sctlr::kM) == 0 ? "The MMU is off: " : "";
    table.note += result.fault ? fmt::format("{:#x} gives {}.", address, faultStatusText(*result.fault))
                               : fmt::format("{:#x} is at physical {:#x}, as {} memory.", address,
                                             result.physical, result.isDevice() ? "Device" : "Normal");
    return table;
}

std::vector<emu::Table> ArmInspector::descriptorTables() const {
    constexpr std::array kOrigins{"EL1 with SP_EL0", "EL1", "EL0", "EL0 in AArch32"};
    constexpr std::array kKinds{"synchronous", "IRQ", "FIQ", "SError"};
    constexpr u64 kEntryBytes = 0x80;
    emu::CodeLocation at{.pc = cpu_.state().vbar};
    emu::Table table{fmt::format("Vector table at {:#x}", at.pc),
                     {"address", "from", "for", "first instruction"}};
    for (const char* origin : kOrigins) {
        for (const char* kind : kKinds) {
            std::array<u8, 4> code{};
            const bool isMapped = emu::MemoryView{bus_, *this}.read(at.pc, code) == code.size();
            table.rows.push_back({fmt::format("{:#x}", at.pc), origin, kind,
                                  isMapped ? disassemble(code, at).text : "not mapped"});
            at.pc += kEntryBytes;
        }
    }
    return {table};
}

}  // namespace glassbox::arm

// X86Inspector: page tables.

#include <fmt/core.h>

#include "cpu/x86/inspect/x86_inspector.h"
#include "emu/processor/value_text.h"

namespace glassbox::x86 {
namespace {

constexpr auto kEntryFields = std::to_array<emu::BitField>({{"P", 0},
                                                            {"W", 1},
                                                            {"U", 2},
                                                            {"PWT", 3},
                                                            {"PCD", 4},
                                                            {"A", 5},
                                                            {"D", 6},
                                                            {"PS", 7},
                                                            {"G", 8},
                                                            {"NX", 63}});

const char* levelName(unsigned spanLog2) {
    return spanLog2 >= 39 ? "PML4E" : (spanLog2 >= 30 ? "PDPTE" : (spanLog2 > 12 ? "PDE" : "PTE"));
}

std::string walkConclusion(const State& state, u64 address, const emu::Mapping& mapping,
                           std::optional<u64> lastEntry) {
    constexpr unsigned kReservedFaultBit = 3;  // Intel SDM vol. 3, figure 4-12.
    if (mapping.faultCode == 0) {
        return fmt::format("{}{:#x} is at physical {:#x}.",
                           (state.cr0 & cr0::kPg) == 0 ? "Paging is off: " : "", address, mapping.physical);
    }
    if (state.isLongMode() ? !isCanonical(address) : address > UINT32_MAX) {
        return "The address does not exist in this mode.";
    }
    if (bitSet(mapping.faultCode, kReservedFaultBit)) {
        return "The last entry has a reserved bit set.";
    }
    return lastEntry && !bitSet(*lastEntry, 0) ? "The last entry is not present."
                                               : "The next table is not in RAM.";
}

}  // namespace

std::optional<u64> X86Inspector::translate(u64 address) const {
    emu::PageWalk tables{cpu_.bus()};
    const emu::Mapping mapping = cpu_.walkFreely(address, tables);
    return mapping.faultCode == 0 ? std::optional{mapping.physical} : std::nullopt;
}

emu::Table X86Inspector::pageWalk(u64 address) const {
    const State& state = cpu_.state();
    emu::Table table{fmt::format("Page walk for {:#x}, from CR3 {:#x}", address, state.cr3),
                     {"level", "at", "entry", "flags"}};
    u64 entry = 0;
    const auto add = [&](const char* level, const std::string& place, unsigned bytes) {
        table.rows.push_back(
            {level, place, fmt::format("{:0{}x}", entry, 2 * bytes), emu::fieldsText(kEntryFields, entry)});
    };
    if ((state.cr0 & cr0::kPg) != 0 && (state.cr4 & cr4::kPae) != 0 && !state.isLongMode()) {
        entry = state.pdptes[bitField(address, 30, 2)];
        add("PDPTE", "in the CPU", 8);
    }
    emu::PageWalk walk{cpu_.bus()};
    const emu::Mapping mapping = cpu_.walkFreely(address, walk);
    for (const emu::PageWalk::Descriptor& each : walk.descriptors()) {
        entry = walk.valueOf(each);
        add(levelName(each.spanLog2), fmt::format("{:#x}", each.physical), each.bytes);
    }
    table.note =
        walkConclusion(state, address, mapping, table.rows.empty() ? std::nullopt : std::optional{entry});
    return table;
}

}  // namespace glassbox::x86

// X86Inspector: page tables.

#include <fmt/core.h>

#include "cpu/x86/inspect/x86_inspector.h"
#include "cpu/x86/walk.h"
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

// Intel SDM vol. 3, figures 4-11 and 4-12.
constexpr unsigned kWritableBit = 1, kUserBit = 2, kUncachedBit = 4, kGlobalBit = 8, kNoExecuteBit = 63;
constexpr unsigned kWriteFaultBit = 1, kUserFaultBit = 2, kReservedFaultBit = 3, kFetchFaultBit = 4;

// In the order of QEMU's "info tlb".
std::string flagLetters(u64 entry) {
    constexpr std::pair<unsigned, char> kLetters[]{{63, 'X'}, {8, 'G'}, {7, 'P'}, {6, 'D'}, {5, 'A'},
                                                   {4, 'C'},  {3, 'T'}, {2, 'U'}, {1, 'W'}};
    std::string letters;
    for (const auto& [bit, letter] : kLetters) {
        letters += bitSet(entry, bit) ? letter : '-';
    }
    return letters;
}

// For an address at which a walk reads no entry.
u64 lastWithoutTable(const State& state, u64 address) {
    const u64 upperHalf = ~lowMask(state.linearAddressBits() - 1);
    if (state.isLongMode()) {
        return address < upperHalf ? upperHalf - 1 : UINT64_MAX;
    }
    return address <= UINT32_MAX ? address | lowMask(30) : UINT64_MAX;
}

// Why one entry forbids the access that a page fault's error code describes. Null if it does not.
const char* denialBy(const State& state, u64 entry, u32 error) {
    const bool isUser = bitSet(error, kUserFaultBit);
    if (isUser && !bitSet(entry, kUserBit)) {
        return "keeps user code out: its U bit is clear";
    }
    if (bitSet(error, kWriteFaultBit) && !bitSet(entry, kWritableBit) &&
        (isUser || (state.cr0 & cr0::kWp) != 0)) {
        return "denies the write: its W bit is clear";
    }
    const bool deniesFetch = bitSet(error, kFetchFaultBit) && bitSet(entry, kNoExecuteBit);
    return deniesFetch ? "denies the fetch: its NX bit is set" : nullptr;
}

// The same for a user page, all of whose entries allow the access.
const char* denialOfUserPage(const State& state, u32 error) {
    if (bitSet(error, kUserFaultBit)) {
        return nullptr;
    }
    if (bitSet(error, kFetchFaultBit)) {
        return (state.cr4 & cr4::kSmep) != 0 ? "has its U bit set, so CR4.SMEP denies the kernel's fetch"
                                             : nullptr;
    }
    const bool isProtection = bitSet(error, 0) && (state.cr4 & cr4::kSmap) != 0;
    return isProtection ? "has its U bit set, so CR4.SMAP denies the kernel's access" : nullptr;
}

const char* levelName(unsigned spanLog2) {
    constexpr std::array kNames{"PTE", "PDE", "PDPTE", "PML4E", "PML5E"};
    return kNames.at((spanLog2 - 12) / 9);
}

std::string walkConclusion(const State& state, u64 address, const emu::Mapping& mapping,
                           std::optional<u64> lastEntry) {
    if (mapping.faultCode == 0) {
        return fmt::format("{}{:#x} is at physical {:#x}.",
                           (state.cr0 & cr0::kPg) == 0 ? "Paging is off: " : "", address, mapping.physical);
    }
    if (state.isLongMode() ? !state.isCanonical(address) : address > UINT32_MAX) {
        return "The address does not exist in this mode.";
    }
    if ((mapping.faultCode & walk_error::kNested) != 0) {
        return fmt::format("The nested tables do not map the guest's physical {:#x}.", mapping.physical);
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

// The rights are those of the entries, whatever CR0.WP, SMEP and SMAP make of them.
std::optional<emu::PageView> X86Inspector::pageAt(u64 address) const {
    if ((cpu_.state().cr0 & cr0::kPg) == 0) {
        return std::nullopt;
    }
    emu::PageWalk walk{cpu_.bus()};
    const emu::Mapping mapping = cpu_.walkFreely(address, walk);
    if (walk.descriptors().empty()) {
        return emu::PageView{lastWithoutTable(cpu_.state(), address)};
    }
    const emu::PageWalk::Descriptor& leaf = walk.descriptors().back();
    emu::PageView page{address | lowMask(leaf.spanLog2)};
    if (mapping.faultCode != 0) {
        return page;
    }
    u64 inAll = UINT64_MAX, inAny = 0;
    for (const emu::PageWalk::Descriptor& each : walk.descriptors()) {
        inAll &= walk.valueOf(each);
        inAny |= walk.valueOf(each);
    }
    page.physical = mapping.physical;
    page.kernel = {true, bitSet(inAll, kWritableBit), !bitSet(inAny, kNoExecuteBit)};
    page.user = bitSet(inAll, kUserBit) ? page.kernel : emu::PageView::Rights{};
    page.isGlobal = bitSet(walk.valueOf(leaf), kGlobalBit);
    page.isUncached = bitSet(walk.valueOf(leaf), kUncachedBit);
    page.flags = flagLetters(walk.valueOf(leaf));
    return page;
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
    if ((state.cr0 & cr0::kPg) != 0 && (state.cr4 & cr4::kPae) != 0 && !state.isLongMode() &&
        !state.svm.usesNestedPaging()) {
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
    if (mapping.faultCode != 0 && !table.rows.empty()) {
        table.markedRow = table.rows.size() - 1;
    }
    return table;
}

emu::Table X86Inspector::nestedWalk(u64 guestPhysical) const {
    emu::Table table{fmt::format("Nested page walk for {:#x}, from nCR3 {:#x}", guestPhysical,
                                 cpu_.state().svm.nestedRoot),
                     {"at", "entry", "flags"}};
    emu::PageWalk walk{cpu_.bus()};
    const emu::Mapping mapping = cpu_.walkNestedTables(guestPhysical, walk);
    for (const emu::PageWalk::Descriptor& each : walk.outerDescriptors()) {
        const u64 entry = walk.valueOf(each);
        table.rows.push_back({fmt::format("{:#x}", each.physical), fmt::format("{:016x}", entry),
                              emu::fieldsText(kEntryFields, entry)});
    }
    table.note = mapping.faultCode == 0
                     ? fmt::format("It is at the host's physical {:#x}.", mapping.physical)
                     : "Each entry must be present, with its U bit set and no reserved bit.";
    return table;
}

bool X86Inspector::isPageFault(const emu::ExceptionRecord& record) const {
    return record.kind == emu::ExceptionRecord::Kind::Fault &&
           record.code == static_cast<u32>(Exception::PageFault);
}

emu::Table X86Inspector::walkOfFault(const emu::ExceptionRecord& record) const {
    emu::Table table = pageWalk(record.address);
    emu::PageWalk walk{cpu_.bus()};
    if (cpu_.walkFreely(record.address, walk).faultCode != 0 || walk.descriptors().empty()) {
        return table;
    }
    const auto blame = [&](std::size_t row, const char* denial) {
        if (denial != nullptr && !table.markedRow) {
            table.markedRow = row;
            table.note += fmt::format(" The {} {}.", table.rows[row][0], denial);
        }
    };
    bool isUserPage = true;
    // PAE's PDPTE has a row, but no rights.
    std::size_t row = table.rows.size() - walk.descriptors().size();
    for (const emu::PageWalk::Descriptor& each : walk.descriptors()) {
        blame(row++, denialBy(cpu_.state(), walk.valueOf(each), record.detail));
        isUserPage = isUserPage && bitSet(walk.valueOf(each), kUserBit);
    }
    blame(row - 1,
          (record.detail & walk_error::kKey) != 0 ? "has a protection key that denies the access" : nullptr);
    if (isUserPage) {
        blame(row - 1, denialOfUserPage(cpu_.state(), record.detail));
    }
    return table;
}

}  // namespace glassbox::x86

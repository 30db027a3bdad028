#include "tests/differential/x86_system/case_file.h"

#include <fmt/format.h>

#include "tests/differential/x86_system/report.h"

namespace glassbox::x86::system_fuzz {
namespace {

using Members = std::vector<std::string>;

std::string registerMember(std::string_view name, u64 value) {
    return fmt::format(R"("{}":"{:#x}")", name, value);
}

std::string hexOf(u64 word) {
    return fmt::format("{:02x}", fmt::join(std::bit_cast<std::array<u8, sizeof word>>(word), ""));
}

std::string stateOf(const Members& registers, const Members& ram) {
    return fmt::format(R"({{"regs":{{{}}},"ram":{{{}}}}})", fmt::join(registers, ","), fmt::join(ram, ","));
}

std::string initialState(const Case& c) {
    const Registers& r = c.registers;
    Members registers{registerMember("cpl", r.cpl())};
    for (const auto& [name, value] : namedRegisters(r)) {
        registers.push_back(registerMember(name, value));
    }
    for (unsigned index = 0; index < State{}.pdptes.size(); ++index) {
        const u32 address = (r.cr3 & 0xffff'ffe0) + index * sizeof(u64);
        registers.push_back(registerMember(fmt::format("pdpte{}", index), wordAt(c, address)));
    }
    std::string arena;
    for (u32 address = 0; address < kArenaBytes; address += sizeof(u64)) {
        arena += hexOf(wordAt(c, address));
    }
    return stateOf(registers, {fmt::format(R"("0x0":"{}")", arena)});
}

std::string finalState(const Case& c, const Outcome& ours, const Outcome& expected) {
    Members registers;
    const auto found = namedRegisters(ours.registers);
    for (const auto& wanted : namedRegisters(expected.registers)) {
        if (std::ranges::count(found, wanted) == 0) {
            registers.push_back(registerMember(wanted.first, wanted.second));
        }
    }
    Members ram;
    for (const u32 address : differingWords(c, ours, expected)) {
        ram.push_back(fmt::format(R"("{:#x}":"{}")", address, hexOf(wordAt(c, address, expected.memory))));
    }
    return stateOf(registers, ram);
}

}  // namespace

std::optional<std::string> caseFileLine(std::string_view name, const Case& c, const Trial& ours,
                                        const Outcome& expected) {
    if (c.signal != Signal::None || expected.ending != Ending::AtRest) {
        return std::nullopt;
    }
    // The format puts `code` above the arena, where it only shows what the case runs.
    return fmt::format(
        R"({{"name":"{}","isa":"x86-64","privileged":true,"steps":{},"code":"{:02x}","initial":{},"final":{}}})"
        "\n",
        name, ours.hasHalted ? ours.steps : kMostSteps, fmt::join(c.code, ""), initialState(c),
        finalState(c, ours.outcome, expected));
}

}  // namespace glassbox::x86::system_fuzz

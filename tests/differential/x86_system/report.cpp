#include "tests/differential/x86_system/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "cpu/x86/names.h"

namespace glassbox::x86::system_fuzz {
namespace {

std::string segmentName(unsigned id) {
    return id < kSegmentCount ? kSegmentNames[id] : std::array{"gdtr", "ldtr", "idtr", "tr"}[id - Gdtr];
}

std::string modeOf(const Registers& r) {
    if (r.isReal() || r.isVirtual8086()) {
        return r.isReal() ? "real" : "virtual-8086";
    }
    if (r.is64Bit()) {
        return "64-bit";
    }
    return fmt::format("{}-bit {}", r.segments[Cs].has(attribute::kBig) ? 32 : 16,
                       r.isLongMode() ? "compatibility" : "protected");
}

u64 flippedAt(std::span<const Change> changes, u32 address) {
    const auto found =
        std::ranges::find_if(changes, [=](const Change& each) { return each.address == address; });
    return found == changes.end() ? 0 : found->flipped;
}

}  // namespace

std::vector<std::pair<std::string, u64>> namedRegisters(const Registers& r) {
    std::vector<std::pair<std::string, u64>> named{
        {"cr0", r.cr0},
        {"cr2", r.cr2},
        {"cr3", r.cr3},
        {"cr4", r.cr4},
        {"efer", r.efer},
        {"dr6", r.dr6},
        {"dr7", r.dr7},
        {"msr_sysenter_cs", r.msrs.sysenterCs},
        {"msr_sysenter_esp", r.msrs.sysenterEsp},
        {"msr_sysenter_eip", r.msrs.sysenterEip},
        {"msr_pat", r.msrs.pat},
        {"msr_star", r.msrs.star},
        {"msr_lstar", r.msrs.lstar},
        {"msr_cstar", r.msrs.cstar},
        {"msr_fmask", r.msrs.fmask},
        {"kernel_gs_base", r.msrs.kernelGsBase},
        {"msr_tsc_aux", r.msrs.tscAux},
    };
    for (unsigned number = 0; number < kBreakpointCount; ++number) {
        named.emplace_back(fmt::format("dr{}", number), r.breakpoints[number]);
    }
    for (unsigned id = 0; id < r.segments.size(); ++id) {
        if (id != Gdtr && id != Idtr) {
            named.emplace_back(segmentName(id), r.segments[id].selector);
            named.emplace_back(segmentName(id) + "_attributes", r.segments[id].attributes);
        }
        named.emplace_back(segmentName(id) + "_base", r.segments[id].base);
        named.emplace_back(segmentName(id) + "_limit", r.segments[id].limit);
    }
    for (unsigned number = 0; number < kGprCount; ++number) {
        named.emplace_back(kGprNames[number], r.gpr[number]);
    }
    named.emplace_back("rflags", r.rflags);
    named.emplace_back("rip", r.rip);
    return named;
}

u64 wordAt(const Case& c, u32 address, std::span<const Change> changes) {
    return kFiller ^ flippedAt(c.memory, address) ^ flippedAt(changes, address);
}

std::vector<u32> differingWords(const Case& c, const Outcome& first, const Outcome& second) {
    std::set<u32> addresses;
    for (const Outcome* outcome : {&first, &second}) {
        for (const Change& change : outcome->memory) {
            if (const u32 address = change.address;
                wordAt(c, address, first.memory) != wordAt(c, address, second.memory)) {
                addresses.insert(address);
            }
        }
    }
    return {addresses.begin(), addresses.end()};
}

std::string describe(const Case& c, bool withMemory) {
    const Registers& r = c.registers;
    std::string text = fmt::format(
        "  {} mode, CPL {}, rsp {:#x}, rflags {:#x}{}: {:02x}\n", modeOf(r), r.cpl(), r.gpr[Rsp], r.rflags,
        std::array{"", ", INTR", ", NMI"}[static_cast<unsigned>(c.signal)], fmt::join(c.code, " "));
    if (!withMemory) {
        return text;
    }
    text += " ";
    for (const auto& [name, value] : namedRegisters(r)) {
        text += value != 0 ? fmt::format(" {}={:x}", name, value) : "";
    }
    u32 next = UINT32_MAX;
    for (const Change& change : c.memory) {
        const u32 address = change.address;
        text += address != next ? fmt::format("\n  {:04x}:", address) : "";
        text += fmt::format(" {:016x}", change.flipped ^ kFiller);
        next = address + sizeof(u64);
    }
    return text + "\n";
}

std::string describe(std::span<const emu::ExceptionRecord> events) {
    std::string text;
    for (const emu::ExceptionRecord& event : events) {
        text +=
            fmt::format("  we raise vector {} ({:#x}): {}\n", event.code, event.detail, event.reason.text());
    }
    return text;
}

std::string describeDifference(const Case& c, const Outcome& expected, const Outcome& found) {
    if (expected.ending != found.ending) {
        constexpr std::array kEndings{"rest", "a shutdown", "no answer, as Bochs crashes or hangs"};
        return fmt::format("  ending: expected {}, found {}\n",
                           kEndings[static_cast<unsigned>(expected.ending)],
                           kEndings[static_cast<unsigned>(found.ending)]);
    }
    std::string text;
    const auto wanted = namedRegisters(expected.registers);
    const auto ours = namedRegisters(found.registers);
    for (unsigned index = 0; index < ours.size(); ++index) {
        if (wanted[index] != ours[index]) {
            text += fmt::format("  {}: expected {:#x}, found {:#x}\n", ours[index].first,
                                wanted[index].second, ours[index].second);
        }
    }
    for (const u32 address : differingWords(c, expected, found)) {
        text += fmt::format("  [{:04x}]: expected {:016x}, found {:016x}, was {:016x}\n", address,
                            wordAt(c, address, expected.memory), wordAt(c, address, found.memory),
                            wordAt(c, address));
    }
    return text;
}

}  // namespace glassbox::x86::system_fuzz

#include "emu/code/byte_lifter.h"

#include <fmt/core.h>

#include "emu/base/input_error.h"
#include "emu/code/block_lifter.h"
#include "ir/jit/listing.h"
#include "ir/printer.h"

namespace glassbox::emu {

std::vector<ir::text::NamedRegion> liftBytes(const Cpu& cpu, std::span<const u8> code) {
    constexpr std::size_t kMaxBytes = ir::kPageSize - Lifter::kLongestInstruction - 1;
    if (code.size() > kMaxBytes) {
        throw InputError(fmt::format("the code is longer than {} bytes", kMaxBytes));
    }
    std::array<u8, ir::kPageSize> bytes{};
    std::ranges::copy(code, bytes.begin());
    const CodeText page{cpu.codeSpace(), bytes};

    std::vector<ir::text::NamedRegion> regions;
    unsigned end = 0;
    while (end < code.size()) {
        ir::text::NamedRegion& named = regions.emplace_back();
        named.names.region = fmt::format("at_{:#x}", end);
        end =
            page.addressOf(liftAlone(cpu, page, cpu.codePointerTo(end), code.size(), named.region).range.end);
    }
    if (end > code.size()) {
        throw InputError("the code ends in the middle of an instruction");
    }
    return regions;
}

std::string printWithHostCode(const ir::text::NamedRegion& named) {
    std::vector<std::string> hot(named.region.insts.size());
    std::string cold;
    for (const ir::HostInstruction& each : ir::listHostCode(named.region)) {
        (each.isCold ? cold : hot[each.op.index]) +=
            fmt::format("      ; {:6x}  {}\n", each.position, each.text);
    }
    std::string text;
    for (const ir::PrintedLine& line : printLines(named.region, named.names)) {
        text += line.text + "\n" + hot[line.op.index];
    }
    return cold.empty() ? text : text + "; out of line:\n" + cold;
}

std::string printRegions(const std::vector<ir::text::NamedRegion>& regions, bool showsHostCode) {
    std::string text = ir::text::declarationsFor(regions);
    for (const ir::text::NamedRegion& named : regions) {
        text.append(text.empty() ? "" : "\n");
        text += showsHostCode ? printWithHostCode(named) : ir::print(named.region, named.names);
    }
    return text;
}

}  // namespace glassbox::emu

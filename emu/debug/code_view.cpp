// Guest instructions, and IR as lines. region_view.cpp makes the regions.

#include "emu/debug/code_view.h"

#include "emu/debug/memory_view.h"
#include "emu/lifter.h"
#include "emu/machine.h"
#include "ir/printer.h"

namespace glassbox::emu {

GuestLine disassemble(Machine& machine, const CodeLocation& location) {
    const Inspector& inspector = machine.cpu().inspector();
    std::vector<u8> code(Lifter::kLongestInstruction);
    code.resize(MemoryView{machine.bus(), inspector}.read(location.pc, code));
    const Disassembly instruction = inspector.disassemble(code, location);
    code.resize(std::min<std::size_t>(code.size(), instruction.length));
    return {location.pc, code, instruction};
}

std::vector<GuestLine> disassemble(Machine& machine, u64 address, unsigned count) {
    CodeLocation location = machine.cpu().inspector().location();
    std::vector<GuestLine> lines;
    for (location.pc = address; lines.size() < count; location.pc += lines.back().instruction.length) {
        lines.push_back(disassemble(machine, location));
    }
    return lines;
}

// Instructions of varied length fall into step after a few, so the start from furthest back is the surest.
u64 instructionBefore(Machine& machine, u64 address, unsigned count) {
    constexpr u64 kTypicalLength = 4;
    constexpr u64 kRunUp = 32;
    const u64 alignment = u64{1} << machine.cpu().instructionAlignmentLog2();
    CodeLocation location = machine.cpu().inspector().location();
    for (u64 distance = std::min(count * kTypicalLength + kRunUp, address & -alignment);
         distance > 0 && count > 0; distance -= alignment) {
        std::vector<u64> starts;
        for (location.pc = address - distance; address - location.pc - 1 < distance;
             location.pc += disassemble(machine, location).instruction.length) {
            starts.push_back(location.pc);
        }
        if (location.pc == address) {
            return starts[starts.size() - std::min<std::size_t>(count, starts.size())];
        }
    }
    return address;
}

std::vector<IrLine> listIr(const ir::Region& region, u64 codePage) {
    std::vector<IrLine> lines;
    const std::vector<ir::PrintedLine> printed = printLines(region);
    for (const ir::PrintedLine& line : std::span{printed}.subspan(1, printed.size() - 2)) {
        lines.push_back({line.guestOffset ? std::optional{codePage + *line.guestOffset} : std::nullopt,
                         line.text.substr(line.text.find_first_not_of(' ')), line.op.index,
                         region[line.op].type});
    }
    return lines;
}

}  // namespace glassbox::emu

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
    std::optional<u64> guestAddress;
    for (ir::BlockId block = 0; block < region.blockCount(); ++block) {
        if (block != 0) {
            lines.push_back({.text = fmt::format("b{}:", block)});
        }
        for (u16 index = region.blocks[block].begin + region.parameterCount(block);
             index < region.blocks[block].end; ++index) {
            const ir::Inst& inst = region.insts[index];
            if (info(inst.op).attribute == ir::Attribute::Offset) {
                guestAddress = codePage + inst.aux;
            }
            if (inst.op != ir::Op::Nop) {
                lines.push_back({guestAddress, print(region, ir::Value{index}), index, inst.type});
            }
        }
    }
    return lines;
}

}  // namespace glassbox::emu

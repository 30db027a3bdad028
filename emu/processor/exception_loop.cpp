#include "emu/processor/exception_loop.h"

#include "emu/processor/cpu.h"
#include "emu/processor/inspector.h"
#include "emu/processor/lifter.h"
#include "emu/processor/memory_view.h"

namespace glassbox::emu {

namespace {
// A handler that moves its stack pointer each time may yet reach memory that works.
constexpr u64 kRepeats = 1 << 16;
constexpr u64 kLongestLap = 256;
}  // namespace

bool isInExceptionLoop(const Cpu& cpu, Bus& bus) {
    using Flow = Disassembly::Flow;
    if (cpu.exceptions().size() == 0) {
        return false;
    }
    const ExceptionRecord& fault = cpu.exceptions().at(0);
    if (fault.repeats == 0 || fault.repeats % kRepeats != 0 ||
        fault.lastStep != cpu.steps() + cpu.exceptions().stepsOfOtherCpus() ||
        fault.kind != ExceptionRecord::Kind::Fault || !fault.wasMasked || fault.period > kLongestLap) {
        return false;
    }
    const Inspector& inspector = cpu.inspector();
    CodeLocation at = inspector.location();
    for (u64 stepsLeft = fault.period - 1; stepsLeft > 0; --stepsLeft) {
        std::array<u8, Lifter::kLongestInstruction> code{};
        MemoryView{bus, inspector}.read(at.pc, code);
        const Disassembly instruction = inspector.disassemble(code, at);
        if (instruction.flow == Flow::Return) {
            return stepsLeft == 1;
        }
        if (instruction.flow != Flow::Next && (instruction.flow == Flow::Branch || !instruction.target)) {
            return false;
        }
        instruction.advance(at);
        at.pc = instruction.target.value_or(at.pc);
    }
    return at.pc == fault.from.pc;
}

}  // namespace glassbox::emu

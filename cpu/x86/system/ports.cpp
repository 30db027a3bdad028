// Intel SDM vol. 1, chapter 19: input and output.

#include "cpu/x86/system/ports.h"

#include "cpu/x86/svm/intercepts.h"
#include "cpu/x86/system/debug.h"
#include "cpu/x86/system/descriptor.h"
#include "cpu/x86/tables.h"

namespace glassbox::x86 {
namespace {

// Two bytes of the bitmap are always read, so both must lie within the TSS.
void checkBitmap(X86Cpu& cpu, u16 port, unsigned bytes) {
    constexpr unsigned kBitmapPointer = 0x66;
    const Segment& task = cpu.state().task;
    const emu::Reason uncovered{"IOPL forbids port {:#x}, and no I/O bitmap in the TSS covers it", {port}};
    require(task.isPresent() && isWideSystemType(task) && task.limit > kBitmapPointer, uncovered);
    const u64 offset = readSystem(cpu, task.base + kBitmapPointer, 2) + port / 8;
    require(offset < task.limit, uncovered);
    require(bitField(readSystem(cpu, task.base + offset, 2), port % 8, bytes) == 0,
            {"the I/O bitmap in the TSS forbids port {:#x}", {port}});
}

void watchPort(X86Cpu& cpu, u16 port, unsigned bytes) {
    if ((cpu.state().cr4 & cr4::kDe) != 0) {
        cpu.events().debugTraps |= breakpointsHit(cpu.state(), Watch::Port, port, bytes);
    }
}

constexpr ir::Helper kCheckBitmap{"check_io_bitmap", asHelper<checkBitmap>, ir::SlotSet::all(), {}};
constexpr ir::Helper kWatchPort{"watch_port", asHelper<watchPort>, {}, {}, false};

void input(Translator& t) { t.setGpr(Rax, t.Builder::load(portSize(t), checkedPort(t, t.read(1, I16)))); }

void output(Translator& t) {
    const Value port = checkedPort(t, t.read(0, I16));
    t.Builder::store(port, t.gpr(Rax, portSize(t)));
}

constexpr std::array kRows{Row{ZYDIS_MNEMONIC_IN, input}, Row{ZYDIS_MNEMONIC_OUT, output}};

}  // namespace

Type portSize(const Translator& t) { return t.operandSize() == I64 ? I32 : t.operandSize(); }

Value checkedPort(Translator& t, Value number) {
    if (!t.mode().passesIopl || t.mode().operation == Operation::Virtual8086) {
        t.invoke(kCheckBitmap, number, t.number(portSize(t).bytes()));
    }
    if (t.mode().isGuest) {
        svm::checkPortIntercept(t, number, portSize(t));
    }
    if (t.mode().breakpoints != 0) {
        t.invoke(kWatchPort, number, t.number(portSize(t).bytes()));
    }
    return t.emit(Op::IntToPtr, ir::PtrIo, {number});
}

Rows portRows() { return kRows; }

}  // namespace glassbox::x86

// The op fextended, as a direct call of its shortcut.
#include <algorithm>

#include "ir/extended.h"
#include "ir/jit/vector_op.h"

namespace glassbox::ir::jit {
namespace {

using x86::Gp, x86::rax, x86::rdx, x86::rsi, x86::rdi, x86::r8, x86::r9, x86::r10, x86::r11;

// Those that a C function may clobber, but for the scratch registers.
constexpr std::array<Gp, 7> kCallerSaved{rdx, rsi, rdi, r8, r9, r10, r11};

class ExtendedCall : VectorOp {
public:
    using VectorOp::VectorOp;

    void lower(extended::Task task, extended::Shortcut shortcut) {
        const Xmm first = in(0);
        const Xmm second = in(1);
        const Gp control = l.use(inst.args[2]);
        const Xmm to = outApart();
        const auto live = liveCallerSaved();
        std::ranges::for_each(live, [&](const Gp& reg) { a.push(reg); });
        a.mov(r8.r32(), control.r32());
        if (task.function != extended::Function::Load) {
            split(rdi, x86::esi, first);
        }
        if (task.function < extended::Function::Store) {
            task.format == extended::Format::Extended ? split(rdx, x86::ecx, second)
                                                      : void(a.vmovq(rdx, second));
        }
        a.call(a.constant(Bits{reinterpret_cast<u64>(shortcut)}, sizeof(u64)));
        a.vmovq(to, rax);
        a.vpinsrq(to, to, rdx, 1);
        a.test(rdx, rdx);
        std::for_each(live.rbegin(), live.rend(), [&](const Gp& reg) { a.pop(reg); });
        a.jumpTo(Condition::kS, a.next(Emitter::Area::Stubs));
        l.evaluateOutOfLine(result);
    }

private:
    void split(const Gp& significand, const Gp& signAndExponent, const Xmm& value) {
        a.vmovq(significand, value);
        a.vpextrw(signAndExponent, value, 4);
    }

    std::vector<Gp> liveCallerSaved() const {
        std::vector<Gp> live;
        std::ranges::copy_if(kCallerSaved, std::back_inserter(live), [&](const Gp& reg) {
            return std::ranges::count(l.registers.state(), reg.id(), &Location::reg) != 0;
        });
        return live;
    }
};

}  // namespace

bool lowerExtended(Lowering& lowering, Value result) {
    const auto task = extended::Task::unpack(lowering[result].aux);
    const extended::Shortcut shortcut = extended::shortcutFor(task);
    if (shortcut != nullptr) {
        ExtendedCall{lowering, result}.lower(task, shortcut);
    }
    return shortcut != nullptr;
}

}  // namespace glassbox::ir::jit

// The float stack on the host's x87: mostly one instruction for each command. See host_stack.h.
#include "ir/jit/lower_stack.h"

#include <algorithm>
#include <utility>

#include "ir/jit/host_stack.h"
#include "ir/jit/stack_instructions.h"

namespace glassbox::ir::jit {
namespace {

namespace fcw = stack::fcw;
namespace fsw = stack::fsw;
using stack::Action, stack::Command, x86::ax, x86::eax;
using Place = Lowering::Path::StackPlace;

constexpr u32 kOperand = kFrame + offsetof(Frame, stackOperand);
constexpr Bits kOne{u64{1} << 63, 0x3fff};

void testIfHostHolds(Emitter& a) { a.cmp(field(kFrame + offsetof(Frame, hostHoldsStack), sizeof(bool)), 0); }

void requireStack(Lowering& l, Place place) {
    if (std::exchange(l.path.stack, place) != place) {
        const bool toHost = place == Place::Host;
        testIfHostHolds(l.a);
        l.callSiteIf(toHost ? Condition::kE : Condition::kNE,
                     l.describeSite(toHost ? Site::Kind::StackToHost : Site::Kind::StackToState));
    }
}

bool diesAt(const Lowering& l, Value value, Value position) {
    return std::ranges::any_of(l.liveness.usesAt(position),
                               [&](const Liveness::Use& use) { return use.value == value && use.isLast; });
}

Value after(Value position, int distance = 1) { return Value{static_cast<u16>(position.index + distance)}; }

// Whether a load feeds only the next op, or a store is all that lies between a command and a peek at it.
std::optional<StackAccess> fusedAt(Lowering& l, Value position) {
    const Inst& access = l[position];
    if ((access.op != Op::Load && access.op != Op::Store) || l[after(position)].op != Op::FStack) {
        return std::nullopt;
    }
    const Inst& next = l[after(position)];
    const Command command = Command::unpack(next.imm);
    const std::optional<asmjit::InstId> instruction = memoryFormOf(command);
    const Value value = access.isLoad() ? position : access.args[1];
    if (!instruction || command.stores() == access.isLoad() ||
        l.typeOf(value).bits() != bitsOf(command.format) || l.liveness.isUsed(after(position))) {
        return std::nullopt;
    }
    const Inst& peek = l[value];
    const auto mapped = l.region->entries(access.stateMap());
    const bool fuses = access.isLoad()
                           ? next.args[0] == value && diesAt(l, value, after(position))
                           : after(value) == position && peek.op == Op::FStackPeek && peek.imm == next.imm &&
                                 peek.args == next.args && l.constantOf(next.args[0]) == Bits{} &&
                                 access.args[0] != value && diesAt(l, value, position) &&
                                 std::ranges::count(mapped, value, &StateEntry::value) == 0;
    return fuses ? std::optional<StackAccess>{std::in_place, l, command, *instruction} : std::nullopt;
}

class StackOp {
public:
    StackOp(Lowering& lowering, Value position)
        : l_(lowering),
          a_(lowering.a),
          position_(position),
          inst_(lowering[position]),
          operand_(inst_.args[0]),
          command_(Command::unpack(inst_.imm)) {}

    void lower() {
        if (!(inst_.op == Op::FStack ? perform() : peek())) {
            callReference();
        }
    }

private:
    x86::Mem member(std::size_t offset) const {
        return field(offsetof(Context, state) + l_.runtime.layout.floatStackOffset() + offset, sizeof(u16));
    }
    x86::Mem control() const { return member(offsetof(stack::State, control)); }
    x86::Mem status() const { return member(offsetof(stack::State, status)); }

    // Emits the code so that it runs only if the host holds the stack.
    template <typename Emit>
    void ifHostHolds(Emit emit) {
        if (l_.path.stack == Place::Host) {
            emit();
        } else if (l_.path.stack == Place::Unknown) {
            testIfHostHolds(a_);
            const u32 skip = a_.skipIf(Condition::kE);
            emit();
            a_.land(skip);
        }
    }

    void callReference() {
        const HostRegister out = l_.defineRegister(position_);
        Site site = l_.describeSite(Site::Kind::StackCommand, {}, inst_.operands());
        site.data = savedOffset(out);
        site.bytes = inst_.type.bytes();
        site.aux = static_cast<u16>(stack::requestOf(inst_));
        site.detail = inst_.imm;
        l_.callSite(site);
        l_.path.stack = Place::State;
    }

    bool peek() {
        if (fusedAt(l_, after(position_))) {
            l_.defineRegister(position_);
            return true;
        }
        if (inst_.type != I16 || (command_.action != Action::Status && command_.action != Action::Control)) {
            return false;
        }
        const x86::Gp word = l_.define(position_).r32();
        command_.action == Action::Status ? readStatus(word) : void(a_.movzx(word, control()));
        return true;
    }

    void readStatus(const x86::Gp& word) {
        if (l_.path.stack != Place::Host) {
            a_.loadWord(eax, member(offsetof(stack::State, top)), sizeof(u8));
            a_.shl(eax, fsw::kTopShift);
            a_.or_(ax, status());
        }
        ifHostHolds([&] { a_.fnstsw(ax); });
        a_.and_(eax, UINT16_MAX & ~fsw::kConditions);
        a_.movzx(word, status());
        a_.and_(word, fsw::kConditions);
        a_.or_(word, eax);
    }

    bool perform() {
        if (command_.action == Action::Order) {
            return order();
        }
        if (l_.liveness.isUsed(position_) ||
            !(fusedAt(l_, after(position_, -1)) || fromRegister() || fromOperand() || manage())) {
            return false;
        }
        if (command_.action == Action::Compare || command_.action == Action::Examine) {
            a_.fnstsw(ax);
            a_.mov(status(), ax);
        }
        return true;
    }

    // Equal, plus one if above, less one if below.
    bool order() {
        const std::optional<u16> form = registerFormOf(command_);
        if (!form || !hostOrderKeepsC1()) {
            return false;
        }
        requireStack(l_, Place::Host);
        const x86::Gp word = l_.define(position_).r32();
        a_.xor_(word, word);
        emitBytes(*form);
        a_.jumpTo(Condition::kP, a_.next(Emitter::Area::Stubs));
        a_.seta(word.r8());
        a_.sbb(word, -static_cast<i32>(Order::Equal));
        const u32 done = a_.here();
        const Emitter::Detour detour{a_, Emitter::Area::Stubs};
        a_.mov(word, static_cast<u32>(Order::Unordered));
        a_.jumpTo(done);
        return true;
    }

    void emitBytes(u16 form) { a_.dw(std::rotl(form, 8)); }

    bool fromRegister() {
        const std::optional<u16> form = registerFormOf(command_);
        if (!form || (command_.action == Action::MoveIf && l_.typeOf(operand_) != I1)) {
            return false;
        }
        requireStack(l_, Place::Host);
        if (command_.action == Action::MoveIf) {
            const x86::Gp truth = l_.use(operand_).r32();
            a_.test(truth, truth);
        }
        emitBytes(*form);
        return true;
    }

    bool fromOperand() {
        const std::optional<Bits> constant = l_.constantOf(operand_);
        if (command_.packed() == Command{Action::Compare, extended::Function::Compare}.packed() &&
            constant == Bits{}) {
            requireStack(l_, Place::Host);
            a_.ftst();
            return true;
        }
        const std::optional<asmjit::InstId> instruction = memoryFormOf(command_);
        if (!instruction || command_.stores() || l_.typeOf(operand_).bits() != bitsOf(command_.format)) {
            return false;
        }
        requireStack(l_, Place::Host);
        const StackAccess access{l_, command_, *instruction};
        if (!constant) {
            access.emitFromRegister(l_.useRegister(operand_));
        } else if (command_.format == extended::Format::Extended &&
                   (constant == Bits{} || constant == kOne)) {
            constant == kOne ? a_.fld1() : a_.fldz();
        } else {
            access.emit(a_.constant(*constant));
        }
        return true;
    }

    bool manage() {
        if (command_.action == Action::Free && command_.pops <= 1) {
            free();
        } else if (command_.action == Action::SetControl && command_.pops == 0 &&
                   l_.typeOf(operand_) == I16) {
            setControl();
        } else if (const std::optional<u64> tags = l_.plan.wordConstant(operand_);
                   command_.action == Action::SetTags && command_.pops == 0 && tags) {
            static_assert(offsetof(stack::State, tags) == offsetof(stack::State, top) + 1);
            requireStack(l_, Place::State);
            a_.mov(member(offsetof(stack::State, top)), static_cast<u16>(*tags << 8));
        } else {
            return false;
        }
        return true;
    }

    // FFREE leaves C1 undefined, and moving TOP clears it.
    void free() {
        requireStack(l_, Place::Host);
        a_.ffree(x86::st(command_.index));
        if (command_.pops != 0) {
            a_.ffree(x86::st0);
        } else {
            a_.fdecstp();
        }
        a_.fincstp();
    }

    void setControl() {
        a_.mov(eax, l_.use(operand_).r32());
        a_.and_(eax, fcw::kWritable);
        a_.or_(eax, fcw::kAlwaysSet);
        a_.mov(control(), ax);
        ifHostHolds([&] {  // As moveStackToHost().
            a_.lea(x86::ecx, x86::ptr(x86::rax, x86::rax));
            a_.and_(x86::ecx, 2 << fcw::kPrecisionShift);
            a_.or_(eax, x86::ecx);
            a_.or_(eax, stack::kAllExceptions);
            a_.mov(field(kOperand, sizeof(u16)), ax);
            a_.fldcw(field(kOperand, sizeof(u16)));
        });
    }

    Lowering& l_;
    Emitter& a_;
    const Value position_;
    const Inst& inst_;
    const Value operand_;
    const Command command_;
};

}  // namespace

void lowerStackOp(Lowering& l, Value position) { StackOp{l, position}.lower(); }

void requireStackInState(Lowering& l) { requireStack(l, Place::State); }

std::optional<StackAccess> StackAccess::begin(Lowering& l, Value access) {
    std::optional<StackAccess> fused = fusedAt(l, access);
    if (fused) {
        requireStack(l, Place::Host);
    }
    return fused;
}

void StackAccess::emit(x86::Mem memory) const {
    memory.setSize(bitsOf(command_.format) / 8);
    l_.a.emit(instruction_, memory);
}

void StackAccess::emitFromRegister(HostRegister loaded) const {
    l_.a.storeRegister(field(kOperand), loaded, bitsOf(command_.format) / 8);
    emit(field(kOperand));
}

// The host's store would change the stack before it is known not to fault, so C++ does it all.
void StackAccess::emitSlowPath(Site site, HostRegister data) const {
    if (command_.stores()) {
        site.kind = Site::Kind::StackStore;
        site.detail = command_.packed();
    }
    l_.callSite(site);
    if (!command_.stores()) {
        emitFromRegister(data);
    }
}

}  // namespace glassbox::ir::jit

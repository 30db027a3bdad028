// String instructions. With a REP prefix, each iteration is a step that branches back to itself.

#include "cpu/x86/control_bits.h"
#include "cpu/x86/integer/status.h"
#include "cpu/x86/system/debug.h"
#include "cpu/x86/system/ports.h"
#include "cpu/x86/tables.h"

namespace glassbox::x86 {
namespace {

// One iteration, which does nothing if a repeat count is 0.
class Iteration {
public:
    Iteration(Translator& t, Type element) : t_(t), element_(element) {
        if (repeats(t.info())) {
            count_ = t.gpr(Rcx, t.addressSize());
            active_ = t.isNonzero(count_);
        }
    }

    Value active() const { return active_; }
    Address source() { return source_ = {t_.dataSegment(), t_.gpr(Rsi, t_.addressSize())}; }
    Address destination() { return destination_ = {Es, t_.gpr(Rdi, t_.addressSize())}; }
    Value load(const Address& address, bool forWrite = false) {
        return t_.load(element_, address, {.forWrite = forWrite, .condition = active_});
    }
    void store(const Address& address, Value value) { t_.store(address, value, {.condition = active_}); }

    // Lets the engine go on in bulk: filling with `value` if there is one, and else copying.
    void runAhead(Value value = {}) {
        const Mode mode = t_.mode();
        if (!count_ || mode.debugs() || (mode.is64Bit && t_.addressSize() != I64)) {
            return;
        }
        Value most = t_.zext(I64, t_.sub(count_, t_.zext(t_.addressSize(), active_)));
        most = t_.select(goesDown(), t_.number(0), most);
        const Value to = nextElement(destination_, slot::WritableBytes0, most);
        if (value) {
            ahead_ = t_.fillAhead(to, value, most, element_.bytes());
        } else {
            const Value from = nextElement(source_, slot::ReadableBytes0, most);
            ahead_ = t_.copyAhead(to, from, most, element_.bytes());
        }
    }

    // Moves the registers on. `flags` are those of a comparison, which may end the repetition.
    void finish(const Flags& flags = {}) {
        const Type type = t_.addressSize();
        Value done = count_ ? t_.zext(type, active_) : t_.constant(type, 1);
        done = ahead_ ? t_.add(done, t_.trunc(type, ahead_)) : done;
        if (count_) {
            repeat(t_.sub(count_, done), flags.zf);
            t_.setFlagsIf(active_, flags);
        } else {
            t_.setFlags(flags);
        }
        const Value bytes = t_.shl(done, std::countr_zero(element_.bytes()));
        const Value distance = t_.select(goesDown(), t_.sub(t_.constant(type, 0), bytes), bytes);
        if (source_.offset) {
            t_.setGpr(Rsi, t_.add(source_.offset, distance));
        }
        if (destination_.offset) {
            t_.setGpr(Rdi, t_.add(destination_.offset, distance));
        }
    }

private:
    Value goesDown() { return t_.isNonzero(t_.bitAnd(t_.get(slot::SystemFlags), rflags::kDf)); }

    // Its linear address. Cuts `most` down to the elements that lie before the limit and the wrap.
    Value nextElement(const Address& address, ir::SlotId allowedBytes, Value& most) {
        const auto keepWithin = [&](Value bytes) {
            const Value elements = t_.lshr(bytes, std::countr_zero(element_.bytes()));
            most = t_.apply(Op::UMin, most, t_.add(t_.apply(Op::UMax, elements, t_.number(1)), -1));
        };
        if (!t_.mode().is64Bit && !t_.isFlat(address.segment)) {
            const Value lowest = t_.get(slot::Lowest0 + address.segment);
            const Value used = t_.zext(I64, t_.sub(t_.zext(I32, address.offset), lowest));
            keepWithin(t_.sub(t_.get(allowedBytes + address.segment), used));
        }
        if (t_.addressSize() != I64) {
            const Value offset = t_.zext(I64, address.offset);
            keepWithin(t_.sub(t_.number(u64{1} << t_.addressSize().bits()), offset));
        }
        return t_.add(t_.uncheckedLinear(address), element_.bytes());
    }

    void repeat(Value remaining, Value equal) {
        Value again = t_.isNonzero(remaining);
        if (equal) {
            const bool whileEqual = (t_.info().attributes & ZYDIS_ATTRIB_HAS_REPNE) == 0;
            again = t_.bitAnd(again, whileEqual ? equal : t_.bitNot(equal));
        }
        if (!t_.model().hasErrata) {
            t_.put(slot::IsRepeating, again);
        } else if (t_.mode().debugs()) {
            t_.invoke(helper::kSetResumeFlagIf, again);
        }
        t_.setGpr(Rcx, remaining);
        t_.flow().branch(again, 0);
    }

    Translator& t_;
    Type element_;
    Value count_;
    Value active_;
    Value ahead_;
    Address source_{};
    Address destination_{};
};

void moveString(Translator& t) {
    Iteration step{t, t.operandSize()};
    const Value value = step.load(step.source());
    step.store(step.destination(), value);
    step.runAhead();
    step.finish();
}

void storeString(Translator& t) {
    Iteration step{t, t.operandSize()};
    const Value value = t.gpr(Rax, t.operandSize());
    step.store(step.destination(), value);
    step.runAhead(value);
    step.finish();
}

void loadString(Translator& t) {
    Iteration step{t, t.operandSize()};
    const Value value = step.load(step.source());
    step.finish();
    if (step.active()) {
        t.setGprIf(step.active(), Rax, value);
    } else {
        t.setGpr(Rax, value);
    }
}

void compareString(Translator& t) {
    Iteration step{t, t.operandSize()};
    const Value left = step.load(step.source());
    step.finish(subtractionFlags(t, left, step.load(step.destination())));
}

void scanString(Translator& t) {
    Iteration step{t, t.operandSize()};
    const Value left = t.gpr(Rax, t.operandSize());
    step.finish(subtractionFlags(t, left, step.load(step.destination())));
}

// A read of a port cannot be taken back, so the destination is tried first.
void inputString(Translator& t) {
    const Type type = portSize(t);
    Iteration step{t, type};
    const Value port = checkedPort(t, t.gpr(Rdx, I16));
    const Address destination = step.destination();
    step.load(destination, true);
    step.store(destination,
               step.active() ? t.loadIf(step.active(), type, port) : t.Builder::load(type, port));
    step.finish();
}

void outputString(Translator& t) {
    Iteration step{t, portSize(t)};
    const Value port = checkedPort(t, t.gpr(Rdx, I16));
    const Value value = step.load(step.source());
    if (step.active()) {
        t.storeIf(step.active(), port, value);
    } else {
        t.Builder::store(port, value);
    }
    step.finish();
}

constexpr std::array kRows{
    Row{ZYDIS_MNEMONIC_MOVSB, moveString},    Row{ZYDIS_MNEMONIC_MOVSW, moveString},
    Row{ZYDIS_MNEMONIC_MOVSD, moveString},    Row{ZYDIS_MNEMONIC_MOVSQ, moveString},
    Row{ZYDIS_MNEMONIC_STOSB, storeString},   Row{ZYDIS_MNEMONIC_STOSW, storeString},
    Row{ZYDIS_MNEMONIC_STOSD, storeString},   Row{ZYDIS_MNEMONIC_STOSQ, storeString},
    Row{ZYDIS_MNEMONIC_LODSB, loadString},    Row{ZYDIS_MNEMONIC_LODSW, loadString},
    Row{ZYDIS_MNEMONIC_LODSD, loadString},    Row{ZYDIS_MNEMONIC_LODSQ, loadString},
    Row{ZYDIS_MNEMONIC_CMPSB, compareString}, Row{ZYDIS_MNEMONIC_CMPSW, compareString},
    Row{ZYDIS_MNEMONIC_CMPSD, compareString}, Row{ZYDIS_MNEMONIC_CMPSQ, compareString},
    Row{ZYDIS_MNEMONIC_SCASB, scanString},    Row{ZYDIS_MNEMONIC_SCASW, scanString},
    Row{ZYDIS_MNEMONIC_SCASD, scanString},    Row{ZYDIS_MNEMONIC_SCASQ, scanString},
    Row{ZYDIS_MNEMONIC_INSB, inputString},    Row{ZYDIS_MNEMONIC_INSW, inputString},
    Row{ZYDIS_MNEMONIC_INSD, inputString},    Row{ZYDIS_MNEMONIC_OUTSB, outputString},
    Row{ZYDIS_MNEMONIC_OUTSW, outputString},  Row{ZYDIS_MNEMONIC_OUTSD, outputString},
};

}  // namespace

Rows stringRows() { return kRows; }

}  // namespace glassbox::x86

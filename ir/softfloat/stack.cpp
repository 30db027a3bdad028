// What the float stack's commands do. Intel SDM vol. 1, chapter 8.
#include "ir/float_stack.h"

namespace glassbox::ir::stack {
namespace {

using extended::Format, extended::Function, extended::kRoundedAway;

constexpr u128 number(u16 signAndExponent, u64 significand) {
    return u128{signAndExponent} << 64 | significand;
}

constexpr u64 kTopBit = u64{1} << 63;
constexpr u16 kTopExponent = 0x7fff;
constexpr u128 kSignBit = number(0x8000, 0), kOne = number(0x3fff, kTopBit),
               kDefaultNan = number(0xffff, u64{3} << 62);
constexpr u128 kUnsupported = number(1, 0);  // It makes any function invalid.

unsigned exponentOf(u128 value) { return value >> 64 & kTopExponent; }
bool isFinite(u128 value) { return exponentOf(value) != kTopExponent; }

// Intel SDM vol. 2, table 3-42.
u32 classOf(u128 value) {
    const auto significand = static_cast<u64>(value);
    if (exponentOf(value) == 0) {
        return significand == 0 ? fsw::kC3 : fsw::kC3 | fsw::kC2;
    }
    if (significand < kTopBit) {
        return 0;
    }
    return isFinite(value) ? fsw::kC2 : (significand == kTopBit ? fsw::kC0 | fsw::kC2 : fsw::kC0);
}

u32 conditionsOf(Order order) {
    switch (order) {
        case Order::Less: return fsw::kC0;
        case Order::Equal: return fsw::kC3;
        case Order::Greater: return 0;
        default: return fsw::kConditions;
    }
}

// One command. It reads, computes, calls decide(), and then writes.
class Execution {
public:
    Execution(State& state, Command command, u128 operand)
        : state_(state),
          command_(command),
          operand_(operand),
          unmasked_(command.heedsMasks != 0 ? toIrOrder(~state.control) : 0) {}

    // Returns the value that the command gives, if any.
    u128 run() {
        const u128 value = command_.action >= Action::Status ? manage() : operate();
        for (unsigned count = 0; count < command_.pops && proceeds_; ++count) {
            free(0);
            rotate(1);
        }
        return value;
    }

    // Unless it names a register, it changes nothing.
    u128 store() {
        u128 value = fetch(0);
        if (command_.format != Format::Extended) {
            value = calculate({Function::Store, command_.format}, value, value);
        }
        if (command_.namesRegister == 0 && operand_ != 0) {
            report_ = kInvalid;
        }
        decide(kInvalid | kOverflow | kUnderflow);
        if (command_.namesRegister != 0) {
            set(command_.index, value);
        }
        return value &
               (number(UINT16_MAX, UINT64_MAX) >> (bitsOf(Format::Extended) - bitsOf(command_.format)));
    }

    u128 answer(Request request, u128 value) const {
        switch (request) {
            case Request::Perform:
                return (command_.action == Action::Order ? value : 0) |
                       ((report_ & unmasked_) != 0 ? kRaisedUnmasked : 0);
            case Request::PeekAtValue: return value;
            default: return proceeds_ ? 1 : 0;
        }
    }

private:
    u128 operate() {
        u128 value = 0;
        switch (command_.action) {
            case Action::Push: load(); break;
            case Action::Compute: replace(0); break;
            case Action::ComputeInto: replace(command_.index); break;
            case Action::Split: split(); break;
            case Action::Compare: setStatus(fsw::kConditions, conditionsOf(compare())); break;
            case Action::Order: value = static_cast<u32>(compare()); break;
            case Action::Store:
            case Action::Truncate: value = store(); break;
            case Action::Copy:
                if (!isEmpty(0)) {
                    set(command_.index, peek(0));
                }
                break;
            case Action::Exchange: exchange(); break;
            case Action::MoveIf: moveIf(); break;
            case Action::Negate: replaceUnlessFault(fetch(0) ^ kSignBit); break;
            case Action::Absolute: replaceUnlessFault(fetch(0) & ~kSignBit); break;
            case Action::Examine: examine(); break;
            case Action::Free: free(command_.index); break;
            default: rotate(command_.index);
        }
        state_.status |= toWordOrder(report_) | (hasStackFault() ? fsw::kStackFault : 0);
        if (hasStackFault() || (command_.action != Action::Order && command_.action != Action::MoveIf)) {
            setStatus(fsw::kC1, (report_ & kRoundedAway) != 0 ? fsw::kC1 : 0);
        }
        return value;
    }

    u16 manage() {
        switch (command_.action) {
            case Action::Status: return state_.statusWord() & ~fsw::kSummaryAndBusy;
            case Action::Control: return state_.control;
            case Action::SetControl: state_.setControlWord(operand_); break;
            case Action::SetTags:
                state_.top = 0;
                state_.tags = operand_;
                break;
            case Action::ClearFlags: setStatus(kAllExceptions | fsw::kStackFault, 0); break;
            default: state_.reset();
        }
        return 0;
    }

    // Even an unmasked subnormal operand is loaded.
    void load() {
        const u128 value = command_.format == Format::Extended
                               ? source()
                               : calculate({Function::Load, command_.format}, 0, operand_);
        makeRoom();
        decide(kInvalid);
        push(value);
    }

    u128 combine() {
        const u128 a = fetch(0);
        return calculate({command_.function, command_.format}, a, source());
    }

    void replace(unsigned index) {
        const u128 result = combine();
        decide();
        set(index, result);
        if (command_.function == Function::Modulus || command_.function == Function::Remainder) {
            noteQuotient(proceeds_ && isFinite(result));
        }
        noteIfIncomplete();
    }

    // With no quotient, C0 and C3 stay as they are.
    void noteQuotient(bool hasQuotient) {
        const auto bitIf = [&](unsigned place, u32 bit) {
            return bitSet(report_, extended::kQuotientShift + place) ? bit : 0;
        };
        if (hasQuotient) {
            setStatus(fsw::kC0 | fsw::kC3, bitIf(2, fsw::kC0) | bitIf(1, fsw::kC3));
        }
        report_ = (report_ & ~kRoundedAway) | bitIf(0, kRoundedAway);
    }

    void noteIfIncomplete() {
        if (command_.function >= Function::Modulus && command_.function <= Function::Tangent) {
            setStatus(fsw::kC2, (report_ & extended::kIncomplete) != 0 ? fsw::kC2 : 0);
        }
    }

    void split() {
        const u128 value = fetch(0);
        makeRoom();
        const u128 first = calculate({command_.function}, value, value);
        u128 second = isFinite(first) ? kOne : first;  // A tangent is finite unless it is a NaN.
        if (command_.function == Function::Sine || command_.function == Function::Exponent) {
            second =
                calculate({command_.function == Function::Sine ? Function::Cosine : Function::Significand},
                          value, value);
        }
        decide();
        noteIfIncomplete();
        proceeds_ &= (report_ & extended::kIncomplete) == 0;
        set(0, first);
        push(second);
    }

    Order compare() {
        const auto order = static_cast<Order>(static_cast<u32>(combine()));
        decide();
        return order;
    }

    void exchange() {
        const u128 first = fetch(0);
        const u128 second = fetch(command_.index);
        decide();
        set(0, second);
        set(command_.index, first);
    }

    void moveIf() {
        const u128 old = fetch(0);
        const u128 other = fetch(command_.index);
        replaceUnlessFault(operand_ != 0 ? other : old);
    }

    void replaceUnlessFault(u128 value) {
        decide();
        set(0, underflows_ ? kDefaultNan : value);
    }

    void examine() {
        setStatus(fsw::kConditions, isEmpty(0) ? fsw::kC3 | fsw::kC0 : classOf(peek(0)));
        report_ = (peek(0) & kSignBit) != 0 ? kRoundedAway : 0;
    }

    u128 calculate(extended::Task task, u128 a, u128 b) {
        static_assert(kOverflow << 2 == extended::kWrapOverflow &&
                      kUnderflow << 2 == extended::kWrapUnderflow);
        constexpr u32 kTowardZero = static_cast<u32>(Rounding::TowardZero) << 2;
        const u32 control = bitField(state_.control, fcw::kPrecisionShift, 4) |
                            (command_.action == Action::Truncate ? kTowardZero : 0) |
                            (unmasked_ & (kOverflow | kUnderflow)) << 2;
        const u128 result = extended::compute(task, hasStackFault() ? kUnsupported : a, b, control);
        report_ |= result >> extended::kReportShift;
        return result;
    }

    // 8.5. An unmasked exception among `cancelling` cancels the writes. After a stack fault, C1 tells
    // overflow from underflow.
    void decide(u32 cancelling = kEarlyExceptions) {
        const u32 stopping = report_ & unmasked_ & cancelling;
        if (hasStackFault()) {
            report_ = underflows_ ? kInvalid : kInvalid | kRoundedAway;
        } else if (stopping != 0) {
            report_ &= (stopping & kEarlyExceptions) != 0 ? kEarlyExceptions : ~(kInexact | kRoundedAway);
        }
        proceeds_ = (report_ & unmasked_ & cancelling) == 0;
    }

    u8 tagOf(unsigned index) const { return 1U << (state_.top + index) % kDepth; }
    bool isEmpty(unsigned index) const { return (state_.tags & tagOf(index)) == 0; }
    bool hasStackFault() const { return underflows_ || overflows_; }
    u128 peek(unsigned index) const { return number(state_.st(index)[1], state_.st(index)[0]); }
    u128 source() { return command_.namesRegister != 0 ? fetch(command_.index) : operand_; }
    void makeRoom() { overflows_ = !isEmpty(kDepth - 1); }
    void free(unsigned index) { state_.tags &= ~tagOf(index); }
    void rotate(unsigned steps) { state_.top = (state_.top + steps) % kDepth; }
    void setStatus(u32 mask, u32 bits) { state_.status = (state_.status & ~mask) | bits; }

    u128 fetch(unsigned index) {
        underflows_ |= isEmpty(index);
        return isEmpty(index) ? kDefaultNan : peek(index);
    }

    void set(unsigned index, u128 value) {
        if (proceeds_) {
            state_.st(index) = {static_cast<u64>(value), static_cast<u16>(value >> 64)};
            state_.tags |= tagOf(index);
        }
    }

    void push(u128 value) {
        rotate(proceeds_ ? kDepth - 1 : 0);
        set(0, overflows_ ? kDefaultNan : value);
    }

    State& state_;
    const Command command_;
    const u128 operand_;
    const u32 unmasked_;  // In the IR's order, as is the report.
    u32 report_ = 0;      // As that of fextended. Its kRoundedAway becomes C1.
    bool underflows_ = false;
    bool overflows_ = false;
    bool proceeds_ = true;
};

[[gnu::noinline]] u128 peekByCopy(State state, Command command, Request request, u128 operand) {
    Execution execution{state, command, operand};
    return execution.answer(request, execution.run());
}

}  // namespace

[[gnu::flatten]] u128 run(State& state, Command command, Request request, u128 operand) {
    Execution execution{state, command, operand};
    if (request == Request::Perform) {
        return execution.answer(request, execution.run());
    }
    return command.stores() && command.namesRegister == 0 ? execution.answer(request, execution.store())
                                                          : peekByCopy(state, command, request, operand);
}

}  // namespace glassbox::ir::stack

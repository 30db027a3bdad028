// The string comparisons of SSE4.2. Intel SDM vol. 2, 4.1.
#include "cpu/x86/simd/tables.h"
#include "cpu/x86/simd/vectors.h"
#include "ir/reference/lanes.h"

namespace glassbox::x86 {
namespace {

enum class Length : u8 { Explicit, Implicit };
enum class Result : u8 { Index, Mask };

// The immediate.
struct Control {
    enum class Aggregation : u8 { EqualAny, Ranges, EqualEach, EqualOrdered };
    enum class Polarity : u8 { Positive, Negative, MaskedPositive, MaskedNegative };

    u8 usesWords : 1;
    u8 isSigned : 1;
    Aggregation aggregation : 2;
    Polarity polarity : 2;
    u8 lastOrExpanded : 1;
    u8 reserved : 1;
};

class TextComparison {
public:
    TextComparison(Vectors& v, Length length)
        : v_(v),
          control_(std::bit_cast<Control>(static_cast<u8>(v.immediate()))),
          lanes_(control_.usesWords != 0 ? kW : kB),
          pattern_(read(0, length, Rax)),
          text_(read(1, length, Rdx)) {}

    void finish(Result result) {
        const Value matches = polarised(aggregate());
        const Value bits = bitsOf(matches);
        const Value none = v_.icmp(Predicate::Eq, bits, 0);
        const bool isSet = control_.lastOrExpanded != 0;
        if (result == Result::Mask) {
            v_.setXmm(0, {isSet ? matches : v_.padded(bits)});
        } else {
            const Value index =
                isSet ? v_.bitXor(v_.apply(Op::Clz, bits), v_.constant(I32, 31)) : v_.apply(Op::Ctz, bits);
            v_.t.setGpr(Rcx, v_.select(none, v_.constant(I32, lanes_.count()), index));
        }
        v_.t.setFlags({.cf = v_.bitNot(none),
                       .pf = v_.boolean(false),
                       .af = v_.boolean(false),
                       .zf = v_.icmp(Predicate::Ult, text_.length, lanes_.count()),
                       .sf = v_.icmp(Predicate::Ult, pattern_.length, lanes_.count()),
                       .of = v_.t.bit(bits, 0)});
    }

private:
    struct Text {
        Value characters;
        Value length;
        Value isValid;  // All ones in each lane before the end.
    };

    Value bitsOf(Value mask) {
        const Value bytes = lanes_.bits == 8 ? mask : v_.emit(Op::SPack, ir::I8x16, {mask, v_.zero(kW)});
        return v_.emit(Op::SignBits, I32, {bytes});
    }

    Text read(unsigned index, Length kind, Gpr holder) {
        const Value characters = v_.read(index, lanes_, Alignment::Any)[0];
        const Type size = v_.t.info().operand_width == 64 ? I64 : I32;
        const Value unbounded =
            kind == Length::Explicit
                ? v_.apply(Op::Abs, v_.t.gpr(holder, size))
                : v_.apply(Op::Ctz, bitsOf(v_.laneCmp(Predicate::Eq, characters, v_.zero(lanes_))));
        const Value length = v_.apply(Op::UMin, unbounded, v_.constantLike(unbounded, lanes_.count()));
        const Value positions =
            v_.constant(lanes_.type(), ir::fromLanes(lanes_.type(), [](unsigned i) { return i; }));
        const Value lengths = v_.splat(lanes_.count(), v_.trunc(lanes_.type().lane(), length));
        return {characters, length, v_.laneCmp(Predicate::Sgt, lengths, positions)};
    }

    // The valid characters of the text that stand in this relation to one of the pattern.
    Value against(Predicate predicate, unsigned position) {
        return v_.bitAnd(text_.isValid, v_.laneCmp(predicate, text_.characters,
                                                   v_.broadcast(pattern_.characters, position)));
    }

    Value ifValid(unsigned position, Value mask) {
        return v_.bitAnd(mask, v_.broadcast(pattern_.isValid, position));
    }

    template <typename Function>
    Value anyOf(unsigned step, Function term) {
        Value any = term(0);
        for (unsigned position = step; position < lanes_.count(); position += step) {
            any = v_.bitOr(any, term(position));
        }
        return any;
    }

    Value aggregate() {
        const bool isSigned = control_.isSigned != 0;
        switch (control_.aggregation) {
            case Control::Aggregation::EqualAny:
                return anyOf(1, [&](unsigned i) { return ifValid(i, against(Predicate::Eq, i)); });
            case Control::Aggregation::Ranges:
                return anyOf(2, [&](unsigned i) {
                    const Value above = against(isSigned ? Predicate::Sge : Predicate::Uge, i);
                    return ifValid(
                        i + 1, v_.bitAnd(above, against(isSigned ? Predicate::Sle : Predicate::Ule, i + 1)));
                });
            case Control::Aggregation::EqualEach: {
                const Value differs = v_.laneCmp(Predicate::Ne, pattern_.characters, text_.characters);
                const Value oneEnded = v_.bitXor(pattern_.isValid, text_.isValid);
                return v_.bitNot(v_.bitOr(oneEnded, v_.bitAnd(differs, text_.isValid)));
            }
            default:
                return v_.bitNot(anyOf(1, [&](unsigned i) {
                    const Value mismatches = ifValid(i, v_.bitNot(against(Predicate::Eq, i)));
                    return v_.window(mismatches, v_.zero(lanes_), i);
                }));
        }
    }

    Value polarised(Value matches) {
        switch (control_.polarity) {
            case Control::Polarity::Negative: return v_.bitNot(matches);
            case Control::Polarity::MaskedNegative: return v_.bitXor(matches, text_.isValid);
            default: return matches;
        }
    }

    Vectors& v_;
    const Control control_;
    const Lanes lanes_;
    const Text pattern_;
    const Text text_;
};

void compareText(Vectors& v, Length length, Result result) { TextComparison{v, length}.finish(result); }

constexpr std::array kRows{
    Row{ZYDIS_MNEMONIC_PCMPESTRI, vector<compareText, Length::Explicit, Result::Index>},
    Row{ZYDIS_MNEMONIC_PCMPESTRM, vector<compareText, Length::Explicit, Result::Mask>},
    Row{ZYDIS_MNEMONIC_PCMPISTRI, vector<compareText, Length::Implicit, Result::Index>},
    Row{ZYDIS_MNEMONIC_PCMPISTRM, vector<compareText, Length::Implicit, Result::Mask>},
};

}  // namespace

Rows textRows() { return kRows; }

}  // namespace glassbox::x86

#pragma once

#include "cpu/x86/translator.h"

// The status flags of the common operations. Each set is made of comparisons of one pair of values, or of
// the first with zero, so that they fuse with conditions and are cheap to store.
namespace glassbox::x86 {

inline Flags subtractionFlags(Translator& t, Value a, Value b) {
    using enum Predicate;
    return {t.icmp(Ult, a, b), t.icmp(EvenParity, a, b), t.icmp(HalfBorrow, a, b),
            t.icmp(Eq, a, b),  t.icmp(Negative, a, b),   t.icmp(Overflow, a, b)};
}

// PF, ZF and SF alone.
inline Flags resultFlags(Translator& t, Value result) {
    const Value zero = t.constantLike(result, 0);
    return {.pf = t.icmp(Predicate::EvenParity, result, zero),
            .zf = t.icmp(Predicate::Eq, result, zero),
            .sf = t.icmp(Predicate::Negative, result, zero)};
}

// Taking the addend off the sum again borrows and overflows where the addition carried and overflowed.
inline Flags additionFlags(Translator& t, Value sum, Value addend) {
    Flags flags = resultFlags(t, sum);
    flags.cf = t.icmp(Predicate::Ult, sum, addend);
    flags.af = t.icmp(Predicate::HalfBorrow, sum, addend);
    flags.of = t.icmp(Predicate::Overflow, sum, addend);
    return flags;
}

// CF, AF and OF are clear. OF is a comparison all the same, so that the signed conditions fuse.
inline Flags logicFlags(Translator& t, Value result) {
    Flags flags = resultFlags(t, result);
    flags.cf = flags.af = t.boolean(false);
    flags.of = t.icmp(Predicate::Overflow, result, 0);
    return flags;
}

inline Flags clearFlags(Translator& t) {
    const Value clear = t.boolean(false);
    return {clear, clear, clear, clear, clear, clear};
}

}  // namespace glassbox::x86

#include "tests/ir/edge_values.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/reference/lanes.h"
#include "ir/softfloat/format.h"

namespace glassbox::ir::test {

// Noise, or else runs of zeros and ones, which make carries, ties and limits.
u128 EdgeValues::pattern(unsigned bits) {
    const auto power = [&] { return u128{1} << below(bits); };
    u128 value = 0;
    switch (below(8)) {
        case 0: value = 0; break;
        case 1: value = below(bits + 2); break;
        case 2: value = (u128{1} << (bits - 1)) + below(2); break;
        case 3: value = power(); break;
        case 4:
            value = power();
            value -= power();
            break;
        default: value = (u128{random_()} << 64 | random_()) << (below(2) * below(bits));
    }
    return (below(3) == 0 ? ~value : value) & ~u128{0} >> (128 - bits);
}

u128 EdgeValues::nextFloat(Type type) {
    const FloatFormat format = FloatFormat::of(type);
    const int bias = format.bias();
    const int top = format.topExponentField();
    // The limits of this format and their square roots, then those of integers and of narrower formats.
    const std::array centres{0,
                             0,
                             top,
                             bias,
                             bias,
                             bias,
                             bias / 2,
                             top - bias / 2,
                             bias + format.precision,
                             bias + 15,
                             bias + 31,
                             bias + 63,
                             bias - 14,
                             bias - 126,
                             bias + 127,
                             static_cast<int>(below(top))};
    const int nudge = below(2) == 0 ? 0 : static_cast<int>(below(5)) - 2;
    const int field = std::clamp(centres[below(centres.size())] + nudge, 0, top);
    const u128 fraction = pattern(format.fractionBits());
    return format.encode(below(2) == 0, field, field == 0 ? fraction : fraction | format.leadingOne());
}

Bits EdgeValues::next(Type type) {
    return fromLanes(type,
                     [&](unsigned) { return type.isFloat() ? nextFloat(type) : pattern(type.laneBits()); });
}

std::string hex(const Bits& bits) {
    return fmt::format("{:x}", fmt::join(bits.words.rbegin(), bits.words.rend(), ":"));
}

}  // namespace glassbox::ir::test

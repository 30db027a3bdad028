#pragma once

#include <fmt/format.h>

#include "ir/float_policy.h"
#include "ir/reference/evaluate.h"
#include "tests/ir/edge_values.h"

namespace glassbox::ir::test {

struct FloatOutcome {
    Bits bits;
    u32 flags = 0;

    bool operator==(const FloatOutcome&) const = default;
    std::string text() const { return fmt::format("{} with flags {:#x}", hex(bits), flags); }
};

// One floating-point op and its operands.
struct FloatCase {
    Op op;
    Type from;
    Type to;
    FloatPolicy policy;
    Rounding rounding = Rounding::NearestEven;
    Operands operands{};

    unsigned valueCount() const { return info(op).operandCount - (info(op).rounds() ? 1 : 0); }

    void draw(EdgeValues& values) {
        for (unsigned index = 0; index < valueCount(); ++index) {
            operands[index] = values.next(from);
        }
    }

    FloatOutcome evaluated() const {
        Operands all = operands;
        all[valueCount()] = Bits{static_cast<u64>(rounding)};
        FloatOutcome outcome;
        outcome.bits = evaluate({op, to, policy.packed(), 0, {from}}, all, outcome.flags);
        return outcome;
    }

    std::string text() const {
        return fmt::format("{} {} to {}, rounding {}, [{}] of {}, {}, {} gives {}", info(op).text,
                           from.name(), to.name(), static_cast<int>(rounding),
                           fmt::join(describe(policy), " "), hex(operands[0]), hex(operands[1]),
                           hex(operands[2]), evaluated().text());
    }
};

bool mpfrGives(const FloatCase& test, const Bits& result);

}  // namespace glassbox::ir::test

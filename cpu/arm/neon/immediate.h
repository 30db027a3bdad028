#pragma once

#include "cpu/arm/neon/lanes.h"

namespace glassbox::arm::neon {

// The fields of an instruction with one register and a modified immediate.
struct ModifiedImmediate {
    bool op;
    unsigned cmode;
    u64 byte;

    // ORR and BIC, as against the moves.
    bool combines() const { return cmode < 0b1100 && bitSet(cmode, 0); }
    // The destination's new value. Only an instruction that combines needs its `old` one.
    Value result(Lanes& b, Type type, Value old) const;

private:
    Value expand(Lanes& b, Type type) const;
};

}  // namespace glassbox::arm::neon

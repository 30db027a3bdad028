#pragma once

#include "cpu/arm/base_translator.h"

namespace glassbox::arm::a64 {

inline constexpr unsigned kLinkRegister = 30;
inline constexpr unsigned kZr = 31;
inline constexpr unsigned kSp = 31;

// The type of a W or an X register, by an instruction's sf bit.
constexpr Type registerType(unsigned sf) { return sf != 0 ? I64 : I32; }

// A builder that knows A64's registers.
class Translator : public BaseTranslator {
public:
    using BaseTranslator::BaseTranslator;

    // Reads give the low bits as an integer `type`, and writes zero-extend. Register 31 is ZR or SP, by name.
    Value x(unsigned number, Type type = I64);
    Value xOrSp(unsigned number, Type type = I64) { return trunc(type, get(slot::X0 + number)); }
    void setX(unsigned number, Value value);
    void setXOrSp(unsigned number, Value value) { put(slot::X0 + number, zext(I64, value)); }

    // The low bits of a V register as any scalar or vector type. A write clears the rest of the register.
    Value v(unsigned number, Type type = I64x2);
    void setV(unsigned number, Value value);

    Value compareSwap(Value address, Value expected, Value replacement, ir::AccessMode access);

    // `compared` if the i1 `condition` holds, else the four bits of `nzcv`: for CCMP and its kin. The flags
    // in `alreadySo` are known to have those bits whenever it fails.
    void setFlagsIf(Value condition, const Flags& compared, unsigned nzcv, unsigned alreadySo = 0);
};

}  // namespace glassbox::arm::a64

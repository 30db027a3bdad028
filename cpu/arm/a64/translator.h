#pragma once

#include "cpu/arm/mode.h"
#include "cpu/arm/model.h"
#include "cpu/arm/state.h"
#include "cpu/arm/syndrome.h"
#include "emu/lifter.h"

namespace glassbox::arm {
class SystemRegisters;
}  // namespace glassbox::arm

namespace glassbox::arm::a64 {

using ir::I1, ir::I8, ir::I16, ir::I32, ir::I64, ir::I64x2;
using ir::intType, ir::Op, ir::Predicate, ir::Type, ir::Value;

inline constexpr unsigned kLinkRegister = 30;
inline constexpr unsigned kZr = 31;
inline constexpr unsigned kSp = 31;

// The type of a W or an X register, by an instruction's sf bit.
constexpr Type registerType(unsigned sf) { return sf != 0 ? I64 : I32; }

// Four i1 values.
struct Flags {
    Value n, z, c, v;
};

// A builder that knows A64's registers. It translates one instruction.
class Translator : public ir::Builder {
public:
    Translator(emu::Lifter& lifter, const Model& model, const SystemRegisters& systemRegisters)
        : Builder(lifter.region()), lifter_(lifter), model_(model), systemRegisters_(systemRegisters) {}

    Mode mode() const { return std::bit_cast<Mode>(lifter_.mode()); }
    const Model& model() const { return model_; }
    const SystemRegisters& systemRegisters() const { return systemRegisters_; }
    // The instruction's address and its control flow.
    emu::Lifter& flow() { return lifter_; }

    // Reads give the low bits as an integer `type`, and writes zero-extend. Register 31 is ZR or SP, by name.
    Value x(unsigned number, Type type = I64);
    Value xOrSp(unsigned number, Type type = I64) { return trunc(type, get(slot::X0 + number)); }
    void setX(unsigned number, Value value);
    void setXOrSp(unsigned number, Value value) { put(slot::X0 + number, zext(I64, value)); }

    // The low bits of a V register as any scalar or vector type. A write clears the rest of the register.
    Value v(unsigned number, Type type = I64x2);
    void setV(unsigned number, Value value);

    // These hide the builder's, so that every access meets the watchpoints.
    Value load(Type type, Value address, ir::AccessMode access);
    void store(Value address, Value value, ir::AccessMode access);
    Value loadLinked(Type type, Value address, ir::AccessMode access);
    Value storeConditional(Value address, Value value);
    Value compareSwap(Value address, Value expected, Value replacement, ir::AccessMode access);
    // `iss` says what kind of access it is, as the exception's syndrome would.
    void checkWatchpoints(Value address, Value bytes, u32 iss, bool unprivileged = false);

    Flags flags() { return {get(slot::N), get(slot::Z), get(slot::C), get(slot::V)}; }
    void setFlags(const Flags& flags);
    // `compared` if the i1 `condition` holds, else the four bits of `nzcv`: for CCMP and its kin.
    void setFlagsIf(Value condition, const Flags& compared, unsigned nzcv);
    // Whether a four-bit condition code holds, as an i1.
    Value condition(unsigned code);

    // Each abandons the instruction, so it comes before any write.
    void undefined() { raise(ExceptionClass::Unknown); }
    void raise(ExceptionClass kind, u32 iss = 0) { lifter_.trap(syndrome(kind, iss)); }

private:
    emu::Lifter& lifter_;
    const Model& model_;
    const SystemRegisters& systemRegisters_;
};

}  // namespace glassbox::arm::a64

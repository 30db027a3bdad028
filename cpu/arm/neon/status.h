#pragma once

#include "cpu/arm/base_translator.h"

// FPSR and FPCR, which AArch32 joins into FPSCR.
namespace glassbox::arm::neon {

// FPCompare(), as an ir::Order.
Value floatOrder(BaseTranslator& t, Value x, Value y, bool signaling);
Flags flagsOfOrder(BaseTranslator& t, Value order);

// FPSCR.NZCV. See State::floatOrder.
Flags comparisonFlags(BaseTranslator& t);
void setComparison(BaseTranslator& t, Value order);

// These are i64. A change of FPCR leaves the region.
Value readFpsr(BaseTranslator& t);
void writeFpsr(BaseTranslator& t, Value value);
void writeFpcr(BaseTranslator& t, Value value);

}  // namespace glassbox::arm::neon

#pragma once

#include "cpu/x86/row.h"

namespace glassbox::x86 {

// integer/
Rows arithmeticRows();
Rows bitRows();
Rows branchRows();
Rows decimalRows();
Rows flagRows();
Rows moveRows();
Rows multiplyRows();
Rows shiftRows();
Rows stackRows();
// These are looked up apart, because MOVSD and CMPSD name SSE instructions too.
Rows stringRows();

// system/
Rows controlRows();
Rows descriptorRows();
Rows interruptRows();
Rows portRows();
Rows processorRows();
Rows segmentRows();
Rows smmRows();
Rows systemCallRows();
Rows waitRows();

Rows svmRows();

}  // namespace glassbox::x86

#pragma once

#include "cpu/arm/a64/row.h"

namespace glassbox::arm::a64 {

Rows arithmeticRows();
Rows logicRows();
Rows branchRows();
Rows loadStoreRows();
Rows atomicRows();
Rows structureRows();
Rows systemRows();
Rows systemRegisterRows();

bool isLoadExclusive(u32 word);

}  // namespace glassbox::arm::a64

#pragma once

#include "emu/code/executor.h"
#include "tests/differential/arm_system/guest.h"

// Each runs the guest from reset, and returns the batch as the guest has left it. If it has not come to the
// end, the first word tells where it stopped.
namespace glassbox::test::arm_system {

Batch runOnGlassbox(const Guest& guest, const arm::Model& model, emu::Engine engine, Batch batch);

// The program is found on PATH. Both throw InputError if it is missing or refuses to start.
Batch runOnQemu(const Guest& guest, const arm::Model& model, Batch batch);
unsigned qemuMajorVersion(const arm::Model& model);

}  // namespace glassbox::test::arm_system

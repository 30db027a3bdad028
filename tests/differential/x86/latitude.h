#pragma once

#include "tests/differential/x86/forms.h"
#include "tests/differential/x86/machine.h"

namespace glassbox::x86::test {

// Copies from our outcome to the host's whatever the architecture leaves undefined, or within a tolerance.
void allowLatitude(const Sample& sample, const Snapshot& start, const Snapshot& ours, Snapshot& host);

}  // namespace glassbox::x86::test

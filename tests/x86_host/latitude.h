#pragma once

#include "tests/x86_host/forms.h"
#include "tests/x86_host/machine.h"

namespace glassbox::x86::test {

// Copies from our outcome to the host's whatever the architecture leaves undefined, or within a tolerance.
void allowLatitude(const Sample& sample, const Snapshot& start, const Snapshot& ours, Snapshot& host);

}  // namespace glassbox::x86::test

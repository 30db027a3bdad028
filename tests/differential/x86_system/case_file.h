#pragma once

#include <optional>
#include <string>

#include "tests/differential/x86_system/subject.h"

namespace glassbox::x86::system_fuzz {

// A line for `glassbox conform`, which expects the other outcome wherever it differs from ours. Empty if the
// format cannot say it: the case has a signal, or the other CPU has not come to rest.
std::optional<std::string> caseFileLine(std::string_view name, const Case& c, const Trial& ours,
                                        const Outcome& expected);

}  // namespace glassbox::x86::system_fuzz

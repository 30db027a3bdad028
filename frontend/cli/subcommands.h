#pragma once

#include <vector>

#include "frontend/base/program.h"

namespace glassbox::frontend {

// The first argument is the program's name.
ExitStatus runProgram(const std::vector<std::string_view>& arguments);

// `system` is what follows "glassbox-system-" in the program's name, if anything.
ExitStatus runCommand(Arguments arguments, std::string_view system);
ExitStatus debugCommand(Arguments arguments);
ExitStatus infoCommand(Arguments arguments);
ExitStatus conformCommand(Arguments arguments);

}  // namespace glassbox::frontend

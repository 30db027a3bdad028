#pragma once

#include "frontend/options/run_flags.h"

namespace glassbox::frontend {

// Takes the value of -smp. Throws InputError with the cause alone.
void setCpus(RunRequest& request, std::string_view text);

}  // namespace glassbox::frontend

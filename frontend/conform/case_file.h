#pragma once

#include <memory>

#include "frontend/conform/input.h"
#include "frontend/conform/test.h"

namespace glassbox::conform {

// Our own format, which docs/reference/test-formats.md describes.
std::unique_ptr<Source> readCases(Input& input);

}  // namespace glassbox::conform

#pragma once

#include "frontend/conform/single_step/record.h"
#include "frontend/conform/test.h"

namespace glassbox::conform::single_step {

// The tests of the records in the file at `path`.
std::unique_ptr<Source> makeSource(std::unique_ptr<RecordReader> reader, const std::string& path);

}  // namespace glassbox::conform::single_step

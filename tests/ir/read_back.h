#pragma once

#include <catch2/catch.hpp>

#include "ir/printer.h"
#include "ir/text/module.h"

namespace glassbox::ir::test {

// The second text is printed without the names of the first, so its numbers show that each op is in its
// place.
inline void requireReadsBack(const Region& region) {
    const std::array<text::NamedRegion, 1> first{{{region}}};
    const std::string printed = text::declarationsFor(first) + print(region);
    INFO(printed);
    const text::Module second = text::parse(printed);
    REQUIRE(text::declarationsFor(second.regions) + print(second.regions.at(0).region) == printed);
}

}  // namespace glassbox::ir::test

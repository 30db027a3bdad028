#include "cpu/x86/model.h"

#include <catch2/catch.hpp>

namespace glassbox::x86 {
namespace {

TEST_CASE("a CPU's features can be switched in each of QEMU's spellings") {
    const Model model = parseModel("qemu64,+sse4_2,popcnt=on,-sse3,lahf_lm=off,-svm");
    CHECK(model.has(Feature::Sse42));
    CHECK(model.has(Feature::Popcnt));
    CHECK(model.has(Feature::LongMode));
    CHECK_FALSE(model.has(Feature::Sse3));
    CHECK_FALSE(model.has(Feature::LahfInLongMode));
    CHECK(parseModel("host").name == "max");
    CHECK(parseModel("max,vendor=AuthenticAMD").vendor == Vendor::Amd);
    CHECK_THROWS_WITH(parseModel("max,vendor=Cyrix"), Catch::Contains("GenuineIntel"));
}

TEST_CASE("a model or a feature that we lack is refused by name") {
    CHECK_THROWS_WITH(parseModel("Skylake"), Catch::Contains("unknown x86 CPU model 'Skylake'"));
    CHECK_THROWS_WITH(parseModel("max,+sse9"), "unknown CPU feature '+sse9'");
    CHECK_THROWS_WITH(parseModel("max,+vmx"), "the CPU feature 'vmx' is not implemented");
}

}  // namespace
}  // namespace glassbox::x86

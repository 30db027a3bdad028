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

TEST_CASE("a model or a feature that is unknown is refused by name") {
    CHECK_THROWS_WITH(parseModel("Skylake"), Catch::Contains("unknown x86 CPU model 'Skylake'"));
    CHECK_THROWS_WITH(parseModel("max,+sse9"), "unknown CPU feature '+sse9'");
    CHECK_THROWS_WITH(parseModel("max,+vmx,enforce"), Catch::EndsWith("not implemented: vmx"));
    CHECK_THROWS_WITH(parseModel("max,phys-bits=60"), "phys-bits= takes a number from 36 to 52");
}

TEST_CASE("a feature that we lack is dropped, and named") {
    using Names = std::vector<std::string>;
    CHECK(droppedFeatures("qemu64,+avx512f,vmx=on,kvm=off") == Names{"avx512f", "vmx"});
    CHECK(droppedFeatures("Haswell,-hle") == Names{"rtm"});
    CHECK(droppedFeatures("Haswell-noTSX-IBRS").empty());
    CHECK(droppedFeatures("max").empty());
}

TEST_CASE("models have the signatures and the versions of their namesakes") {
    CHECK(parseModel("Skylake-Client").signature == 0x506e3);
    CHECK(parseModel("EPYC").signature == 0x800f12);
    CHECK(parseModel("EPYC,family=6,stepping=9").signature == 0x619);
    CHECK_FALSE(parseModel("Skylake-Client-v3").has(Feature::Xsaves));
    CHECK(parseModel("Skylake-Client-v4").has(Feature::Xsaves));
    CHECK(findModel("Skylake-Client-v5") == nullptr);
}

TEST_CASE("a board of revision 2 has none of the later features") {
    const Model old = parseModel("max").asInRevision2();
    CHECK(old.has(Feature::InvariantTsc));
    CHECK_FALSE(old.has(Feature::Vme));
    CHECK_FALSE(old.has(Feature::La57));
}

}  // namespace
}  // namespace glassbox::x86

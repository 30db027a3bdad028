#include "devices/psci/psci.h"

#include <fmt/core.h>

#include <catch2/catch.hpp>

// Function IDs and results are from Arm DEN 0022, chapter 5.
namespace glassbox::test {
namespace {

struct Call {
    std::array<u64, 4> registers;
    i64 result;
    std::string effect;
};

TEST_CASE("PSCI answers as version 1.0 for a CPU that is on and one that is off") {
    std::string effect;
    const devices::Psci psci{2,
                             [](unsigned cpu) { return cpu == 0; },
                             [&](unsigned cpu, u64 entry, u64 context) {
                                 effect += fmt::format("on {} {:x} {:x}", cpu, entry, context);
                             },
                             [&] { effect += "suspend"; },
                             [&] { effect += "cpu off"; },
                             [&] { effect += "off"; },
                             [&] { effect += "reset"; }};
    const Call call = GENERATE(values<Call>({
        {{0x8400'0000}, 0x1'0000},
        {{0xffff'ffff'8400'0000}, 0x1'0000},  // The ID is in w0.
        {{0xc400'0000}, -1},
        {{0xc400'0001, 0}, 0, "suspend"},
        {{0xc400'0001, 0x8000'0000}, -2},
        {{0x8400'0002}, 0, "cpu off"},
        {{0xc400'0003, 0}, -4},
        {{0xc400'0003, 2}, -2},
        {{0xc400'0003, 1, 0x1'0000'0008, 0x2'0000'0007}, 0, "on 1 100000008 200000007"},
        {{0x8400'0003, 1, 0x1'0000'0008, 0x2'0000'0007}, 0, "on 1 8 7"},
        {{0xc400'0003, 1, 2}, -9},
        {{0xc400'0004, 1}, 1},
        {{0x8400'0004, u64{1} << 32}, 0},
        {{0xc400'0004, u64{1} << 32}, -2},
        {{0xc400'0005}, -1},
        {{0x8400'0006}, 2},
        {{0x8400'0008}, 0, "off"},
        {{0x8400'0009}, 0, "reset"},
        {{0x8400'000a, 0x8400'0009}, 0},
        {{0x8400'000a, 0xc400'000e}, -1},
        {{0x8400'000a, 0x8000'0000}, -1},
    }));
    CAPTURE(call.registers);
    CHECK(psci.call(call.registers) == call.result);
    CHECK(effect == call.effect);
}

TEST_CASE("PSCI has no 64-bit functions for a 32-bit CPU") {
    const devices::Psci psci{.isOn = [](unsigned) { return true; }, .has64BitCalls = false};
    CHECK(psci.call(std::array<u64, 4>{0x8400'0004}) == 0);
    CHECK(psci.call(std::array<u64, 4>{0xc400'0004}) == -1);
    CHECK(psci.call(std::array<u64, 4>{0x8400'000a, 0xc400'0004}) == -1);
}

}  // namespace
}  // namespace glassbox::test

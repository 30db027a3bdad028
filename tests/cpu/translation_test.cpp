// Expected values are from the Arm ARM, "The AArch64 Virtual Memory System Architecture".

#include "ir/tlb_table.h"
#include "tests/cpu/paged_rig.h"

namespace glassbox::test {

namespace {
constexpr u64 kCode = Rig::kCode;
constexpr u64 kData = Rig::kData;
constexpr u64 kLow = 0x0000'1234'5678'9000;
constexpr u64 kHigh = 0xffff'8000'0020'0000;
constexpr u64 kReadAbort = 0x96000000;  // From EL1; the fault status is added.
}  // namespace

TEST_ON_EVERY_ENGINE("both halves translate at every size and granule") {
    const unsigned granule = GENERATE(12, 16);
    const unsigned bits = GENERATE(range(25, 49));
    PagedRig rig{engine, "ldr x2, [x0]; ldr x3, [x1]; ldr x4, [x0, #8]", {granule, bits}};
    rig.x(0) = lowMask(bits) - 7;
    rig.x(1) = ~lowMask(bits);
    rig.map(rig.x(0), kData);
    rig.map(rig.x(1), kData);
    rig.poke(kData + lowMask(granule) - 7, 11);
    rig.poke(kData, 22);

    CHECK(rig.runToException() == Exception{kReadAbort | 0x04, kCode + 8, u64{1} << bits});
    CHECK(rig.x(2) == 11);
    CHECK(rig.x(3) == 22);
}

TEST_ON_EVERY_ENGINE("blocks exist only at some levels") {
    const auto [granule, level, valid] = GENERATE(table<unsigned, unsigned, bool>(
        {{12, 0, false}, {12, 1, true}, {12, 2, true}, {16, 1, false}, {16, 2, true}}));
    PagedRig rig{engine, "ldr x1, [x0]", {granule, 48}};
    rig.map(kHigh & ~lowMask(30), 0, 0, level);
    rig.x(0) = (kHigh & ~lowMask(30)) + kData;
    rig.poke(kData, 5);
    if (valid) {
        rig.run();
        CHECK(rig.x(1) == 5);
    } else {
        CHECK(rig.runToException().esr == (kReadAbort | 0x04 | level));
    }
}

TEST_ON_EVERY_ENGINE("a bad descriptor faults with its kind and level") {
    const auto [level, flipped, status] = GENERATE(table<unsigned, u64, u64>({
        {0, 1, 0x04},
        {1, 1, 0x05},
        {2, 1, 0x06},
        {3, 1, 0x07},
        {3, 2, 0x07},
        {3, page::kAccessed, 0x0b},
        {1, u64{1} << 40, 0x01},  // Past TCR.IPS.
        {3, u64{1} << 40, 0x03},
        {1, u64{1} << 39, 0x16},  // The next table is not in memory.
        {3, u64{1} << 39, 0x10},
    }));
    PagedRig rig{engine, "ldr x1, [x0], #8"};
    rig.map(kLow, kData);
    rig.flip(kLow, level, flipped);
    rig.x(0) = kLow + 0x18;
    rig.x(1) = 7;

    CHECK(rig.runToException() == Exception{kReadAbort | status, kCode, kLow + 0x18});
    CHECK(rig.x(0) == kLow + 0x18);
    CHECK(rig.x(1) == 7);
}

TEST_ON_EVERY_ENGINE("EPD and a root past the output size fault at level 0") {
    PagedRig rig{engine, "ldr x1, [x0]"};
    rig.map(kHigh, kData);
    rig.x(0) = kHigh;
    rig.run();
    rig.setBits("ttbr1_el1", u64{1} << 41);
    CHECK(rig.runToException().esr == (kReadAbort | 0x00));
    rig.setBits("tcr_el1", 1 << 23);
    CHECK(rig.runToException().esr == (kReadAbort | 0x04));
}

TEST_ON_EVERY_ENGINE("an access that crosses into a missing page reports that page and loads nothing") {
    PagedRig rig{engine, GENERATE("ldr x1, [x0, #8]!", "ldp x1, x2, [x0]")};
    rig.map(kLow, kData);
    rig.poke(kData + 0xff4, ~u64{0});
    rig.x(0) = kLow + 0xff4;
    CHECK(rig.runToException() == Exception{kReadAbort | 0x07, kCode, kLow + 0x1000});
    CHECK(rig.x(0) == kLow + 0xff4);
    CHECK(rig.x(1) == 0);
}

TEST_ON_EVERY_ENGINE("TBI ignores the top byte of data addresses and strips it from the PC") {
    constexpr u64 kTag = u64{0x5a} << 56;
    PagedRig rig{engine, "ldr x1, [x0]; br x2; adr x3, .; ldr x1, [x0, #4096]"};
    rig.map(kLow, kData);
    rig.x(0) = kTag | kLow;
    rig.x(2) = kTag | (kCode + 8);
    rig.setBits("tcr_el1", u64{1} << 38);
    CHECK(rig.runToException() == Exception{kReadAbort | 0x04, kCode, kTag | kLow});
    rig.setBits("tcr_el1", u64{1} << 37);
    CHECK(rig.runToException() == Exception{kReadAbort | 0x07, kCode + 12, kTag | (kLow + 0x1000)});
    CHECK(rig.x(3) == kCode + 8);
}

TEST_ON_EVERY_ENGINE("new roots and descriptors take effect") {
    PagedRig rig{engine,
                 "ldr x1, [x0]; msr ttbr1_el1, x4; isb; ldr x2, [x0];"
                 "str x6, [x5]; dsb ish; tlbi vmalle1is; dsb ish; isb; ldr x3, [x0]"};
    const u64 firstRoot = rig.get("ttbr1_el1");
    rig.map(kHigh, kData);
    rig.set("ttbr1_el1", rig.x(4) = rig.newTable());
    rig.map(kHigh, kData + 0x1000);
    rig.x(5) = rig.descriptorFor(kHigh);
    rig.x(6) = rig.peek(rig.x(5)) + 0x1000;
    rig.map(rig.x(5), rig.x(5));
    rig.set("ttbr1_el1", firstRoot);
    rig.x(0) = kHigh;
    for (const u64 index : {0, 1, 2}) {
        rig.poke(kData + index * 0x1000, index + 1);
    }
    rig.run();
    CHECK(std::vector{rig.x(1), rig.x(2), rig.x(3)} == std::vector<u64>{1, 2, 3});
}

TEST_ON_EVERY_ENGINE("pages that have the same entry of our TLB each follow their own descriptor") {
    constexpr u64 kFirst = 0x40000000, kSecond = kFirst + ir::TlbTable::kDataEntries * ir::kPageSize;
    PagedRig rig{engine, R"(
        mov x9, #1000
    1:  ldr x2, [x0]; ldr x3, [x1]; add x2, x2, #1; add x3, x3, #2; str x2, [x0]; str x3, [x1]
        subs x9, x9, #1; b.ne 1b
        str x5, [x4]; ldr x6, [x0])"};
    rig.map(kFirst, kData + 0x2000);
    rig.x(4) = rig.descriptorFor(kFirst);
    rig.x(5) = rig.peek(rig.x(4));
    rig.poke(kData + 0x2000, 42);
    rig.map(rig.x(4), rig.x(4));
    rig.map(rig.x(0) = kFirst, kData);
    rig.map(rig.x(1) = kSecond, kData + 0x1000);
    rig.run();
    CHECK(rig.peek(kData) == 1000);
    CHECK(rig.peek(kData + 0x1000) == 2000);
    CHECK(rig.x(6) == 42);
    CHECK((engine == emu::Engine::Interpreter || rig.stats().pageWalks < 200));
}

TEST_ON_EVERY_ENGINE("EL1 sees a new TTBR0 in the lower half") {
    PagedRig rig{engine, "ldr x1, [x0]; ldtr x2, [x0]; msr ttbr0_el1, x5; isb; ldr x3, [x0]; ldtr x4, [x0]"};
    const u64 firstRoot = rig.get("ttbr0_el1");
    rig.map(kLow, kData, page::kUser);
    rig.set("ttbr0_el1", rig.x(5) = rig.newTable());
    rig.map(kCode, kCode);
    rig.map(kLow, kData + 0x1000, page::kUser);
    rig.set("ttbr0_el1", firstRoot);
    rig.x(0) = kLow;
    rig.poke(kData, 1);
    rig.poke(kData + 0x1000, 2);
    rig.run();
    CHECK(std::vector{rig.x(1), rig.x(2), rig.x(3), rig.x(4)} == std::vector<u64>{1, 1, 2, 2});
}

TEST_ON_EVERY_ENGINE("with the MMU off, data is Device memory of the physical size") {
    const auto [address, status] =
        GENERATE(table<u64, u64>({{kData + 4, 0x21}, {u64{1} << 44, 0x00}, {u64{1} << 43, 0x10}}));
    Rig rig{engine, "ldr x1, [x0]"};
    rig.x(0) = address;
    CHECK(rig.runToException() == Exception{kReadAbort | status, kCode, address});
}

TEST_ON_EVERY_ENGINE("AT reports in PAR") {
    PagedRig rig{engine,
                 "at s1e1r, x0; mrs x1, par_el1; at s1e1w, x0; mrs x2, par_el1;"
                 "at s1e0r, x0; mrs x3, par_el1; at s1e1r, x5; mrs x4, par_el1"};
    rig.map(kLow, kData, page::kReadOnly | page::kInnerShareable);
    rig.x(0) = kLow + 0x123;
    rig.x(5) = kHigh;
    rig.run();
    CHECK(rig.x(1) == (0xff00000000000b80 | kData));
    CHECK(rig.x(2) == 0x81f);
    CHECK(rig.x(3) == 0x81f);
    CHECK(rig.x(4) == 0x809);
}

}  // namespace glassbox::test

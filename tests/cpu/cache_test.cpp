// No cache is visible to the guest: not translated code, links, predicted returns or the TLB.
#include <fstream>

#include "ir/tlb_table.h"
#include "tests/cpu/paged_rig.h"

namespace glassbox::test {
namespace {

constexpr u64 kFirstCopy = 0x30000, kSecondCopy = 0x31000, kLibrary = 0x50000;

TEST_ON_EVERY_ENGINE("a store changes the very next instruction") {
    Rig rig{engine, R"(
        adr x1, 1f
        ldr w2, 2f
        str w2, [x1]
    1:  mov x0, #1
        b 3f
    2:  mov x0, #2
    3:)"};
    rig.run();
    CHECK(rig.x(0) == 2);
}

TEST_ON_EVERY_ENGINE("a function that is rewritten between calls runs as rewritten, however it was linked") {
    const std::string distance = GENERATE("16", "8192");
    Rig rig{engine, R"(
        adr x1, 2f
        ldr w2, [x1]
        mov x3, #100
    1:  bl 2f
        add w2, w2, #1 << 10  // The next immediate.
        str w2, [x1]
        subs x3, x3, #1
        b.ne 1b
        b 3f
        .skip )" + distance +
                        R"(
    2:  add x0, x0, #1
        ret
    3:)"};
    rig.run();
    CHECK(rig.x(0) == 5050);
}

TEST_ON_EVERY_ENGINE("a callee may rewrite the instruction that it returns to") {
    Rig rig{engine, R"(
        bl 1f
        mov x0, #1
        b 3f
    1:  ldr w2, 2f
        str w2, [x30]
        ret
    2:  mov x0, #2
    3:)"};
    rig.run();
    CHECK(rig.x(0) == 2);
}

TEST_ON_EVERY_ENGINE("a write from outside the CPU drops translated code") {
    Rig rig{engine, "1: add x0, x0, #1; b 1b"};
    rig.step(2000);
    rig.assemble(Rig::kCode, "add x0, x0, #3");
    rig.step(2000);
    CHECK(rig.x(0) == 4000);
}

TEST_ON_EVERY_ENGINE("a store changes code through a page that another has displaced from our TLB") {
    constexpr u64 kAlias = 0x40000000, kRival = kAlias + ir::TlbTable::kDataEntries * ir::kPageSize;
    constexpr u64 kFunction = Rig::kData, kMovX7 = 0xd2800007;
    PagedRig rig{engine, "str w2, [x0]; ldr x9, [x1]; blr x4; mov x6, x7; str w3, [x0]; blr x4"};
    rig.assemble(kFunction, "nop; ret");
    rig.map(rig.x(0) = kAlias, kFunction);
    rig.map(rig.x(1) = kRival, kFunction + 0x1000);
    rig.map(rig.x(4) = kFunction, kFunction);
    rig.x(2) = kMovX7 | 1 << 5;
    rig.x(3) = kMovX7 | 2 << 5;
    rig.run();
    CHECK(rig.x(6) == 1);
    CHECK(rig.x(7) == 2);
}

TEST_ON_EVERY_ENGINE("a direct call follows its page to another frame, with no TLB maintenance") {
    PagedRig rig{engine, R"(
        mov x3, #10
    1:  bl . + 0x40000 - 4
        ldr x2, [x1]
        eor x2, x2, #0x1000
        str x2, [x1]
        subs x3, x3, #1
        b.ne 1b)"};
    rig.assemble(kFirstCopy, "add x0, x0, #1; ret");
    rig.assemble(kSecondCopy, "add x0, x0, #100; ret");
    rig.map(kLibrary, kFirstCopy);
    rig.x(1) = rig.descriptorFor(kLibrary);
    rig.map(rig.x(1), rig.x(1));
    rig.run();
    CHECK(rig.x(0) == 505);
}

TEST_ON_EVERY_ENGINE(
    "a device that answers at once takes no time, and is found through the present mapping") {
    struct PageNumbers final : emu::BusTarget {
        u64 read(u64 offset, unsigned bytes) override { return peek(offset, bytes); }
        void write(u64, unsigned, u64) override {}
        u64 peek(u64 offset, unsigned) override { return offset < ir::kPageSize ? 1 : 100; }
        emu::AccessCost costOf(u64, bool) const override { return {emu::Nanoseconds{0}}; }
    } device;
    PagedRig rig{engine, R"(
        mov x3, #10
    1:  ldr x5, [x4]
        ldr x6, [x4]
        add x0, x0, x5
        add x0, x0, x6
        ldr x2, [x1]
        eor x2, x2, #0x1000
        str x2, [x1]
        subs x3, x3, #1
        b.ne 1b)"};
    rig.bus.mapDevice(Rig::kRamBytes, 2 * ir::kPageSize, device);
    rig.map(rig.x(4) = kLibrary, Rig::kRamBytes);
    rig.x(1) = rig.descriptorFor(kLibrary);
    rig.map(rig.x(1), rig.x(1));
    rig.run();
    CHECK(rig.x(0) == 1010);
    CHECK(rig.clock.now() < emu::AccessCost::kOfBus);
}

TEST_ON_EVERY_ENGINE("one frame of code serves two addresses") {
    PagedRig rig{engine, "blr x1; mov x3, x0; blr x2"};
    rig.assemble(kFirstCopy, "adr x0, .; ret");
    rig.map(rig.x(1) = kLibrary, kFirstCopy);
    rig.map(rig.x(2) = 0xffff'0000'0000'7000, kFirstCopy);
    rig.run();
    CHECK(rig.x(3) == rig.x(1));
    CHECK(rig.x(0) == rig.x(2));
}

TEST_ON_EVERY_ENGINE("accesses that share a check see a descriptor change between them") {
    PagedRig rig{engine, R"(
        ldr x0, [x4]
        ldr x2, [x1]
        eor x2, x2, #0x1000
        ldr x5, [x4]
        str x2, [x1]
        ldr x6, [x4])"};
    rig.poke(kFirstCopy, 1);
    rig.poke(kSecondCopy, 2);
    rig.map(rig.x(4) = kLibrary, kFirstCopy);
    rig.x(1) = rig.descriptorFor(kLibrary);
    rig.map(rig.x(1), rig.x(1));
    for (u64 round = 0; round < 4; ++round) {
        rig.run();
        CHECK(rig.x(5) == 1 + round % 2);
        CHECK(rig.x(6) == 2 - round % 2);
    }
}

TEST_ON_EVERY_ENGINE("a frame that was written as data is watched once it becomes a page table") {
    PagedRig rig{engine, "str x2, [x1]; ldr x0, [x4]; str x3, [x1]; ldr x5, [x4]"};
    rig.poke(kFirstCopy, 1);
    rig.poke(kSecondCopy, 2);
    rig.x(4) = 0x4000'0000;
    rig.x(1) = rig.descriptorFor(rig.x(4));
    rig.map(rig.x(1), rig.x(1));
    rig.x(2) = kFirstCopy | page::kAccessed | 0b11;
    rig.x(3) = kSecondCopy | page::kAccessed | 0b11;
    rig.run();
    CHECK(rig.x(0) == 1);
    CHECK(rig.x(5) == 2);
}

TEST_ON_EVERY_ENGINE("calls that never return do not overflow the host's stack") {
    Rig rig{engine, "1: bl 1b"};
    rig.step(3'000'000);
    CHECK(rig.cpu.steps() == 3'000'000);
    CHECK(rig.x(30) == Rig::kCode + 4);
}

// Counts the steps of the Collatz sequences from 1 to 200, which are 8418 in all (OEIS A006577).
constexpr std::string_view kCollatz = R"(
        mov x3, #200
    1:  mov x1, x3
        b 3f
    2:  bl 5f
        add x0, x0, #1
    3:  cmp x1, #1
        b.ne 2b
        subs x3, x3, #1
        b.ne 1b
        b 7f
    5:  tbz x1, #0, 6f
        add x1, x1, x1, lsl #1
        add x1, x1, #1
        ret
    6:  lsr x1, x1, #1
        ret
    7:)";

TEST_CASE("every tier stops on the same step, however the run is cut") {
    REQUIRE(emu::hostSupportsJit());
    const u32 compileAfter = GENERATE(1, 7, 20);
    const bool optimises = GENERATE(false, true);
    Rig expected{emu::Engine::Interpreter, kCollatz};
    Rig rig{{.compileAfter = compileAfter,
             .passes = optimises ? ir::PassSet{} : ir::PassSet::none(),
             .verifyIr = true},
            kCollatz};
    for (u64 steps = 1; rig.cpu.steps() < 50'000; steps = steps * 7 % 1999) {
        expected.step(steps);
        rig.step(steps);
        for (const char* name : {"x0", "x1", "x3", "x30", "nzcv"}) {
            REQUIRE(rig.get(name) == expected.get(name));
        }
        REQUIRE(rig.cpu.pc() == expected.cpu.pc());
    }
}

TEST_ON_EVERY_ENGINE("code that is rewritten while it is being compiled runs as rewritten") {
    Rig rig{{.engine = engine, .compileAfter = 2}, R"(
        adr x1, 3f
        ldr w2, [x1]
        mov x3, #30
    1:  mul x4, x3, x3
    2:  bl 3f
        subs x4, x4, #1
        b.ne 2b
        add w2, w2, #1 << 10  // The next immediate.
        str w2, [x1]
        subs x3, x3, #1
        b.ne 1b
        b 4f
    3:  add x0, x0, #1
        ret
    4:)"};
    rig.run();
    u64 expected = 0;
    for (u64 left = 30; left > 0; --left) {
        expected += left * left * (31 - left);
    }
    CHECK(rig.x(0) == expected);
}

TEST_ON_EVERY_ENGINE("a hot loop is formed again with a way that it took only later") {
    constexpr u64 kRounds = 1 << 20;
    Rig rig{{.engine = engine, .verifyIr = true}, R"(
    1:  add x1, x1, #1
        cmp x1, #4000
        b.hi 3f
    2:  cmp x1, x5
        b.ne 1b
        wfi
    3:  add x0, x0, x1
        b 2b)"};
    rig.x(5) = kRounds;
    rig.step(8 * kRounds);
    CHECK(rig.x(0) == kRounds * (kRounds + 1) / 2 - 4000 * 4001 / 2);
    CHECK((rig.stats().regionsReformed != 0) == (engine == emu::Engine::Jit));
}

TEST_ON_EVERY_ENGINE("a full code cache is recycled") {
    Rig rig{{.engine = engine, .compileAfter = GENERATE(0U, 1U), .codeCacheBytes = 64 << 10},
            "mov x3, #3; 1: .rept 3000; add x0, x0, #1; cbz x0, 1b; .endr; subs x3, x3, #1; b.ne 1b;"
            "mov x3, #1000; 2: subs x3, x3, #1; b.ne 2b"};
    rig.run();
    CHECK(rig.x(0) == 9000);
    CHECK(rig.stats().cacheRecycles >= 3);
}

TEST_CASE("code that is rewritten again and again does not fill the cache") {
    Rig rig{{.engine = emu::Engine::Interpreter, .codeCacheBytes = 64 << 10}, R"(
        adr x1, 2f
        ldr w2, [x1]
        mov x3, #4000
    1:  add w2, w2, #1 << 10  // The next immediate.
        str w2, [x1]
    2:  add x0, x0, #0
        subs x3, x3, #1
        b.ne 1b)"};
    rig.run();
    CHECK(rig.x(0) == 4000 * 4001 / 2);
    CHECK(rig.stats().codeInvalidations >= 4000);
    CHECK(rig.stats().cacheRecycles == 0);
}

TEST_ON_EVERY_ENGINE("no memory is both writable and executable") {
    Rig rig{engine, kCollatz};
    rig.run();
    CHECK(rig.x(0) == 8418);

    std::ifstream maps{"/proc/self/maps"};
    unsigned codeMappings = 0;
    for (std::string line; std::getline(maps, line);) {
        CHECK_THAT(line, !Catch::Contains(" rwx"));
        codeMappings += line.find(" r-xs ") != std::string::npos ? 1 : 0;
    }
    CHECK(codeMappings == (engine == emu::Engine::Jit ? 1 : 0));
}

}  // namespace
}  // namespace glassbox::test

// Hot regions reach into other pages, take in functions and hoist checks. None of that shows.
#include <sched.h>

#include "emu/code/code_page.h"
#include "emu/code/code_store.h"
#include "tests/cpu/paged_rig.h"

namespace glassbox::test {
namespace {

constexpr u64 kFirstCopy = 0x30000, kSecondCopy = 0x31000, kLibrary = Rig::kCode + 0x40000;
// Enough for a loop to be formed again for the last time.
constexpr u64 kStepsUntilHot = 4'000'000;

// With one core there is no compile thread, so code arrives at a known time.
class OneCore {
public:
    OneCore() {
        sched_getaffinity(0, sizeof all_, &all_);
        cpu_set_t one{};
        CPU_SET(sched_getcpu(), &one);
        sched_setaffinity(0, sizeof one, &one);
    }
    OneCore(const OneCore&) = delete;
    ~OneCore() { sched_setaffinity(0, sizeof all_, &all_); }

private:
    cpu_set_t all_{};
};

// The program loops for ever, and `library` names a function in a page of its own.
class HotRig : OneCore, public PagedRig {
public:
    HotRig(emu::Engine engine, const std::string& program, std::string_view library)
        : PagedRig({.engine = engine, .verifyIr = true}, "library = . + 0x40000\n" + program),
          isJit_(engine == emu::Engine::Jit) {
        assemble(kFirstCopy, library);
        map(kLibrary, kFirstCopy);
    }

    void warmUp() {
        step(kStepsUntilHot);
        const emu::CodePage& page = *executor().code().cache().find(emu::frameAt(kCode), cpu.codeKey());
        REQUIRE(isJit_ == std::ranges::any_of(page.regions, [](const emu::CompiledRegion& region) {
                    return !region.entries.empty() && !region.plan.farPages.empty();
                }));
    }

    // How much x0 grows in so many steps.
    u64 gain(u64 steps) {
        const u64 before = x(0);
        step(steps);
        return x(0) - before;
    }

private:
    bool isJit_;
};

// Four steps a round, either way.
std::pair<std::string, std::string> loopThroughLibrary() {
    return GENERATE(std::pair<std::string, std::string>{"1: bl library; b 1b", "ret"},
                    std::pair<std::string, std::string>{"1: nop; b library", "b . - 0x40004"});
}

TEST_ON_EVERY_ENGINE("hot code follows another page to another frame") {
    const auto [loop, back] = loopThroughLibrary();
    HotRig rig{engine, loop, "add x0, x0, #1;" + back};
    rig.assemble(kSecondCopy, "add x0, x0, #100;" + back);
    rig.warmUp();
    rig.map(kLibrary, kSecondCopy);
    CHECK(rig.gain(40'000) == 1'000'000);
    rig.map(kLibrary, kFirstCopy);
    CHECK(rig.gain(40'000) == 10'000);
}

TEST_ON_EVERY_ENGINE("hot code sees a write to another page that it has taken in") {
    const auto [loop, back] = loopThroughLibrary();
    HotRig rig{engine, loop, "add x0, x0, #1;" + back};
    rig.warmUp();
    rig.assemble(kFirstCopy, "add x0, x0, #7");
    CHECK(rig.gain(40'000) == 70'000);
}

TEST_ON_EVERY_ENGINE("hot code may not run another page once that is no longer executable") {
    HotRig rig{engine, "1: bl library; b 1b", "add x0, x0, #1; ret"};
    rig.warmUp();
    rig.flip(kLibrary, 3, page::kPxn);
    CHECK(rig.runToException() == Exception{0x8600000f, kLibrary, kLibrary});
}

TEST_ON_EVERY_ENGINE("a fault in a function that has been taken in names the function's own address") {
    HotRig rig{engine, "1: bl library; b 1b", "adrp x2, .; ldr x3, [x1]; ret"};
    rig.map(rig.x(1) = Rig::kData, Rig::kData);
    rig.warmUp();
    rig.x(1) = Rig::kData + 0x1000;
    rig.x(2) = 0;
    CHECK(rig.runToException() == Exception{0x96000007, kLibrary + 4, Rig::kData + 0x1000});
    CHECK(rig.x(2) == kLibrary);
}

TEST_ON_EVERY_ENGINE("a function that has been taken in may return elsewhere") {
    HotRig rig{engine, "1: bl library; add x0, x0, #1; b 1b; add x0, x0, #50; b 1b", "add x30, x30, x1; ret"};
    rig.warmUp();
    rig.x(1) = 8;
    CHECK(rig.gain(50'000) == 500'000);
}

TEST_ON_EVERY_ENGINE("nested functions that have been taken in may leave by a way that is new") {
    HotRig rig{engine, "1: bl library; b 1b", R"(
        mov x29, x30
        bl 1f
        ret x29
    1:  cbnz x1, 2f
        add x0, x0, #1
        ret
    2:  add x0, x0, #9
        ret)"};
    rig.warmUp();
    rig.x(1) = 1;
    CHECK(rig.gain(80'000) == 90'000);
}

TEST_ON_EVERY_ENGINE("a long way through many functions stops on the very step") {
    constexpr u64 kRound = 12 * 62 + 1;
    HotRig rig{engine, "1: .rept 12; bl library; .endr; b 1b", ".rept 60; add x0, x0, #1; .endr; ret"};
    rig.warmUp();
    for (u64 steps = 400; steps < 1200; steps += 7) {
        const u64 before = rig.cpu.steps();
        const u64 gained = rig.gain(steps);
        REQUIRE(rig.cpu.steps() == before + steps);
        REQUIRE(gained + rig.gain(2 * kRound - steps) == 2 * 12 * 60);
    }
}

TEST_ON_EVERY_ENGINE("pausing at a linked exit does not link it again") {
    Rig rig{engine, "1: bl 2f; b 1b; 2: add x0, x0, #1; ret"};
    for (u64 steps = 1000; steps < 1200; ++steps) {
        rig.step(steps);
    }
    CHECK(rig.executor()
              .code()
              .cache()
              .find(emu::frameAt(Rig::kCode), rig.cpu.codeKey())
              ->incomingLinks.size() < 20);
}

TEST_ON_EVERY_ENGINE("a computed jump does not remember code that has been rewritten or unmapped") {
    PagedRig rig{engine, "1: blr x1; b 1b"};
    rig.assemble(kFirstCopy, "add x0, x0, #1; ret");
    rig.assemble(kSecondCopy, "add x0, x0, #100; ret");
    rig.map(rig.x(1) = kLibrary, kFirstCopy);
    rig.step(4000);
    rig.assemble(kFirstCopy, "add x0, x0, #10");
    rig.step(4000);
    rig.map(kLibrary, kSecondCopy);
    rig.step(4000);
    CHECK(rig.x(0) == 111'000);
}

TEST_ON_EVERY_ENGINE("a check that is hoisted out of a loop neither faults early nor minds a page's end") {
    const u64 address = Rig::kData + GENERATE(0, 0xff8);
    PagedRig rig{engine, R"(
        mov x3, #1000
    1:  cbz x4, 2f
        ldr x5, [x2]
    2:  ldp x6, x7, [x1]
        add x0, x0, x6
        add x0, x0, x7
        subs x3, x3, #1
        b.ne 1b)"};
    rig.map(Rig::kData, Rig::kData);
    rig.map(Rig::kData + 0x1000, kFirstCopy);
    rig.poke(address, 3);
    rig.poke(address == Rig::kData ? address + 8 : kFirstCopy, 4);
    rig.x(1) = address;
    rig.x(2) = 0xdead'0000;
    rig.run();
    rig.run();
    CHECK(rig.x(0) == 14'000);
}

}  // namespace
}  // namespace glassbox::test

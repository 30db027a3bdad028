// Conditional execution, IT blocks and interworking: exact wherever an engine stops, and with no trips to the
// dispatcher where it does not.
#include "tests/cpu/a32_rig.h"

namespace glassbox::test {
namespace {

using Vector = A32Rig::Vector;
constexpr u64 kCode = Rig::kCode, kData = Rig::kData;

// Every instruction is 16 bits long. In the block, none sets the flags.
constexpr std::string_view kBlock =
    ".thumb; cmp r0, r0; itete eq; addeq r1, #1; addne r2, #1; ldreq r3, [r4]; addne r5, #1; adds r6, #1; 1: "
    "b 1b";
// ITSTATE before each of its instructions, by ITAdvance().
constexpr std::array<u64, 8> kItStates{0, 0, 0x0b, 0x16, 0x0c, 0x18, 0, 0};

class BlockRig : public A32Rig {
public:
    explicit BlockRig(emu::Engine engine) : A32Rig(engine, kBlock) {
        x(4) = kData;
        poke(kData, 77);
    }

    void finish() {
        step(1000);
        CHECK(std::array{x(1), x(2), x(3), x(5), x(6)} == std::array<u64, 5>{1, 0, 77, 0, 1});
        CHECK(itStateIn("cpsr") == 0);
    }
};

TEST_ON_EVERY_ENGINE("a run may stop at any step of an IT block") {
    const unsigned steps = GENERATE(range(1, 8));
    BlockRig rig{engine};
    rig.step(steps);
    CHECK(rig.cpu.pc() == kCode + 2 * steps);
    CHECK(rig.itStateIn("cpsr") == kItStates[steps]);
    rig.finish();
}

TEST_ON_EVERY_ENGINE("a breakpoint in an IT block stops there, whether or not the condition holds") {
    const unsigned index = GENERATE(range(2, 7));
    BlockRig rig{engine};
    rig.runTo(kCode + 2 * index);
    CHECK(rig.cpu.steps() == index);
    CHECK(rig.itStateIn("cpsr") == kItStates[index]);
    rig.finish();
}

TEST_ON_EVERY_ENGINE("an interrupt in an IT block saves its state, and the return goes on with it") {
    const unsigned steps = GENERATE(range(1, 7));
    BlockRig rig{engine};
    rig.setHandler(Vector::Irq, "subs pc, lr, #4");
    rig.step(steps);
    rig.cpu.irqInput().set(true);
    rig.runTo(Vector::Irq);
    CHECK(rig.get("lr") == kCode + 2 * steps + 4);
    CHECK(rig.itStateIn("spsr_irq") == kItStates[steps]);
    CHECK(rig.itStateIn("cpsr") == 0);
    rig.cpu.irqInput().set(false);
    rig.finish();
}

TEST_ON_EVERY_ENGINE("a fault in an IT block is precise, and the instruction can be run again") {
    BlockRig rig{engine};
    rig.setHandler(Vector::DataAbort, "subs pc, lr, #8");
    rig.unmapPage(kData);
    rig.runTo(Vector::DataAbort);
    CHECK(rig.get("lr") == kCode + 8 + 8);
    CHECK(rig.itStateIn("spsr_abt") == kItStates[4]);
    CHECK(std::array{rig.x(1), rig.x(3), rig.x(6)} == std::array<u64, 3>{1, 0, 0});
    rig.mapPage(kData, kData);
    rig.finish();
}

TEST_ON_EVERY_ENGINE("an instruction that fails its condition neither faults nor traps, and is one step") {
    const std::string set = GENERATE(".arm", ".thumb");
    const std::string instruction =
        GENERATE("ldrne r0, [r1]", "strne r0, [r1]", "svcne #0", "ldmne r1, {r0, pc}", "strexne r2, r0, [r1]",
                 "blxne r1", "mcrne p9, 0, r0, c0, c0");
    A32Rig rig{engine, set + "; cmp r0, r0; it ne;" + instruction + "; adds r7, #1; 1: b 1b"};
    rig.x(1) = 0x8000'0000;
    rig.step(set == ".arm" ? 3 : 4);
    CHECK(rig.x(7) == 1);
    rig.step(1000);
    CHECK(rig.cpu.exceptions().size() == 0);
}

TEST_ON_EVERY_ENGINE("each instruction of an IT block tests the flags as the one before left them") {
    A32Rig rig{engine, ".thumb; cmp r0, #0; itte eq; cmpeq r0, #1; moveq r1, #1; movne r2, #1"};
    rig.run();
    CHECK(std::array{rig.x(1), rig.x(2)} == std::array<u64, 2>{0, 1});
}

TEST_ON_EVERY_ENGINE("BKPT ignores the condition of an IT block") {
    A32Rig rig{engine, ".thumb; cmp r0, r0; it ne; bkpt"};
    rig.runTo(Vector::PrefetchAbort);
    CHECK(rig.itStateIn("spsr_abt") == 0x18);
}

TEST_ON_EVERY_ENGINE("an IT block and a 32-bit instruction in it may run into the next page") {
    constexpr u64 kNextPage = kCode + 0x1000;
    A32Rig rig{engine,
               ".thumb; 1: cmp r0, r0; b.w 2f; .org 0xffc;"
               "2: itt eq; addeq.w r1, r1, #1; addeq r2, #1; b.w 1b"};
    rig.step(6000);
    CHECK(std::array{rig.x(1), rig.x(2)} == std::array<u64, 2>{1000, 1000});

    rig.poke(kNextPage, rig.peek(kNextPage) + 2);  // The immediate is in the second half.
    rig.step(6000);
    CHECK(std::array{rig.x(1), rig.x(2)} == std::array<u64, 2>{4000, 2000});

    rig.unmapPage(kNextPage);
    rig.runTo(Vector::PrefetchAbort);
    CHECK(rig.get("lr") == kNextPage - 2 + 4);
    CHECK(rig.get("ifar") == kNextPage);
    CHECK(rig.itStateIn("spsr_abt") == 0x04);
}

TEST_ON_EVERY_ENGINE("code that a branch enters in the middle of an IT block has no condition") {
    A32Rig rig{engine,
               ".thumb; 1: cmp r0, r0; itt ne; addne.w r1, #1; 2: addne.w r2, #1; eors r3, #1; bne 2b; b 1b"};
    rig.step(10 * 1000);
    CHECK(std::array{rig.x(1), rig.x(2)} == std::array<u64, 2>{0, 1000});
}

TEST_ON_EVERY_ENGINE("a write to the first byte of Thumb code is seen") {
    A32Rig rig{engine, ".thumb; 1: adds r0, #1; b 1b"};
    rig.step(2000);
    rig.ram.modify(kCode, 1)[0] = 3;
    rig.step(2000);
    CHECK(rig.x(0) == 4000);
}

// Each way of changing state, with calls and returns that have conditions. A round adds 1 to r0, and 2 to r1.
constexpr std::string_view kInterworking = R"(.thumb
    1: blx arm_leaf
    adr r4, arm_stub
    blx r4
    cmp r0, r0
    itt eq
    addeq r0, #1
    bleq thumb_leaf
    b 1b
    thumb_leaf: it ne
    bxne lr
    push {r4, lr}
    it eq
    popeq {r4, pc}
    thumb_far: adds r1, #1
    bx lr
    .arm
    .align 2
    arm_leaf: adds r1, #1
    movne pc, lr
    arm_stub: adr r5, thumb_far + 1
    str r5, [sp, #-8]
    ldr pc, [sp, #-8])";
constexpr u64 kStepsOfARound = 20;

TEST_ON_EVERY_ENGINE("interworking and IT blocks stay in generated code, cold or hot") {
    constexpr u64 kRounds = 300'000;
    A32Rig rig{{.engine = engine, .compileAfter = GENERATE(0U, 30U), .verifyIr = true}, kInterworking};
    rig.step(kRounds * kStepsOfARound);
    CHECK(std::array{rig.x(0), rig.x(1)} == std::array{kRounds, 2 * kRounds});
    CHECK(rig.cpu.pc() == kCode);
    CHECK(rig.stats().generatedEntries < kRounds / 20);
}

TEST_ON_EVERY_ENGINE("CPSR.T follows each step of interworking") {
    A32Rig rig{engine, kInterworking};
    std::string states;
    for (unsigned step = 0; step < kStepsOfARound; ++step) {
        states += (rig.get("cpsr") & A32Rig::kThumb) != 0 ? 'T' : 'A';
        CHECK(rig.cpu.pc() % 2 == 0);
        rig.step();
    }
    CHECK(states == "TAATTAAATTTTTTTTTTTT");
}

TEST_ON_EVERY_ENGINE("a jump to Arm code at half a word is a prefetch abort") {
    A32Rig rig{engine, "add r0, pc, #2; bx r0; nop; nop"};
    rig.runTo(Vector::PrefetchAbort);
    CHECK(rig.get("ifar") == kCode + 10);
}

TEST_ON_EVERY_ENGINE("addresses wrap at 4 GiB") {
    constexpr u64 kTop = 0x200000;  // Where the RAM of the last megabyte ends.
    A32Rig rig{engine, "mvn r0, #7; bx r0"};
    rig.mapSection(0xfff00000, kTop - (1 << 20));
    rig.assemble(kTop - 8, "ldm r0, {r1, r2, r3}; bl . + 8");
    rig.assemble(0, "nop; ldr r4, [r0, #6]; ldr r5, [pc, #-24]; 1: b 1b");
    rig.step(1000);
    CHECK(rig.cpu.pc() == 12);
    CHECK(rig.get("lr") == 0);
    CHECK(rig.x(3) == bitField(rig.peek(0), 0, 32));
    CHECK(rig.x(4) == (rig.x(2) >> 16 | bitField(rig.x(3), 0, 16) << 16));
    CHECK(rig.x(5) == rig.x(1));
}

}  // namespace
}  // namespace glassbox::test

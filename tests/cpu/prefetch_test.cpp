// Arm ARM, "Synchronization requirements for AArch64 System registers": a write need not take effect before a
// context synchronisation event, and must after one. docs/reference/arm.md says what we choose
// in between.

#include <fmt/format.h>

#include "emu/machine/digest.h"
#include "tests/cpu/a32_rig.h"
#include "tests/cpu/paged_rig.h"

namespace glassbox::test {
namespace {

constexpr u64 kCode = Rig::kCode;
constexpr u64 kOtherCode = 0x30000;
constexpr u64 kFetchAbort = 0x86000000;  // From EL1; the fault status is added.
constexpr u64 kNotMapped = kFetchAbort | 0x07;

// X0 names tables that map only the vectors, and whatever `addMappings` adds.
void prepareTables(
    PagedRig& rig, const std::function<void()>& addMappings = [] {}) {
    const u64 present = rig.get("ttbr0_el1");
    rig.x(0) = rig.newTable();
    rig.set("ttbr0_el1", rig.x(0));
    rig.map(Rig::kVectors, Rig::kVectors);
    addMappings();
    rig.set("ttbr0_el1", present);
}

std::string digestOf(Rig& rig) {
    emu::Digest digest;
    rig.cpu.visitState(digest);
    return digest.hex();
}

// Saves all that it is shown, and after rewind() loads it.
class Tape final : public emu::StateVisitor {
public:
    void bytes(std::string_view /*name*/, std::span<u8> field) override {
        if (!position_) {
            saved_.insert(saved_.end(), field.begin(), field.end());
            return;
        }
        REQUIRE(*position_ + field.size() <= saved_.size());
        std::ranges::copy(std::span{saved_}.subspan(*position_, field.size()), field.begin());
        *position_ += field.size();
    }
    void enter(std::string_view /*group*/) override {}
    void leave() override {}
    bool isLoading() const override { return position_.has_value(); }
    void rewind() { position_ = 0; }

private:
    std::vector<u8> saved_;
    std::optional<std::size_t> position_;
};

}  // namespace

TEST_ON_EVERY_ENGINE("code that a write to a system register takes away runs until the ISB") {
    constexpr u64 kNoWalks = 1 << 7, kWriteMeansNoExecute = 1 << 19;
    const std::string name = GENERATE("ttbr0_el1", "tcr_el1", "sctlr_el1");
    PagedRig rig{engine, fmt::format("msr {0}, x0; mrs x1, {0}; msr ttbr1_el1, xzr; isb; mov x2, #1", name)};
    rig.map(kCode, kCode);
    prepareTables(rig);
    u64 esr = kNotMapped;
    if (name == "tcr_el1") {
        rig.x(0) = rig.get(name) | kNoWalks;
        esr = kFetchAbort | 0x04;
    } else if (name == "sctlr_el1") {
        rig.x(0) = rig.get(name) | kWriteMeansNoExecute;
        esr = kFetchAbort | 0x0f;
    }

    rig.step(5);

    CHECK(Exception{rig.get("esr_el1"), rig.get("elr_el1"), rig.get("far_el1")} ==
          Exception{esr, kCode + 16, kCode + 16});
    CHECK(rig.x(1) == rig.x(0));
    CHECK(rig.x(2) == 0);
}

TEST_ON_EVERY_ENGINE("a synchronisation or a taken branch ends the old context, and nothing else does") {
    const auto [middle, steps, next] = GENERATE(table<std::string, u64, u64>({
        {"isb", 3, kCode + 8},
        {"eret", 3, kCode + 8},
        {"b .+8", 3, kCode + 12},
        {"b .", 3, kCode + 4},
        {"dsb sy", 4, kCode + 12},
        {"cbnz xzr, .", 4, kCode + 12},
    }));
    PagedRig rig{engine, fmt::format("msr ttbr0_el1, x0; {}; isb; nop; nop", middle)};
    prepareTables(rig);
    rig.set("elr_el1", kCode + 8);
    rig.set("spsr_el1", rig.get("pstate"));

    rig.step(steps);

    CHECK(rig.get("esr_el1") == kNotMapped);
    CHECK(rig.get("elr_el1") == next);
}

TEST_ON_EVERY_ENGINE("an exception ends the old context, even if its handler is the next instruction") {
    PagedRig rig{engine, "b . + 0x1f8; .org 0x1f8; msr ttbr0_el1, x0; svc #0; mov x1, #1"};
    prepareTables(rig, [&] { rig.map(kCode, kOtherCode); });
    rig.assemble(kOtherCode + 0x200, "mov x1, #2");
    rig.set("vbar_el1", kCode);

    rig.step(4);

    CHECK(rig.x(1) == 2);
}

TEST_ON_EVERY_ENGINE("the new context arrives after 64 instructions without an ISB, on the next page too") {
    const u64 start = GENERATE(0x10, 0xf04, 0xf80, 0xffc);
    PagedRig rig{engine, fmt::format("b . + {0}; .org {0}; msr ttbr0_el1, x0; .rept 80; nop; .endr", start)};
    rig.map(kCode + 0x1000, kCode + 0x1000);
    prepareTables(rig);

    CHECK(rig.runToException() == Exception{kNotMapped, kCode + start + 256, kCode + start + 256});
}

TEST_ON_EVERY_ENGINE("data goes through the new tables at once, while code comes from the old") {
    PagedRig rig{engine, "msr ttbr0_el1, x0; ldr w1, [x4]; mov x2, #1; isb; mov x3, #1"};
    prepareTables(rig, [&] { rig.map(kCode, kOtherCode); });
    rig.assemble(kOtherCode, ".word 77; nop; mov x2, #2; nop; mov x3, #2");
    rig.x(4) = kCode;

    for (unsigned round = 0; round < 2; ++round) {  // The second time, the TLB knows both tables.
        const u64 oldTables = rig.get("ttbr0_el1");
        rig.run();
        CHECK(rig.x(1) == 77);
        CHECK(rig.x(2) == 1);
        CHECK(rig.x(3) == 2);
        rig.set("ttbr0_el1", oldTables);
    }
}

TEST_ON_EVERY_ENGINE("a context that is not yet synchronised is saved, and shows in the digest") {
    constexpr std::string_view kProgram = "msr ttbr0_el1, x0; nop; nop; b . + 8; nop; nop";
    const unsigned steps = GENERATE(range(1, 5));
    PagedRig rig{engine, kProgram};
    PagedRig stepped{emu::Engine::Interpreter, kProgram};
    PagedRig loaded{engine, kProgram};
    for (PagedRig* each : {&rig, &stepped, &loaded}) {
        prepareTables(*each);
    }
    rig.step(steps);
    for (unsigned step = 0; step < steps; ++step) {
        stepped.step();
    }
    Tape tape;
    rig.cpu.visitState(tape);
    tape.rewind();
    loaded.cpu.visitState(tape);
    CHECK(digestOf(stepped) == digestOf(rig));
    CHECK(digestOf(loaded) == digestOf(rig));

    stepped.cpu.state().usesPrefetch = false;
    CHECK((digestOf(stepped) == digestOf(rig)) == (steps == 4));
    loaded.step(5 - steps);
    CHECK(loaded.get("elr_el1") == kCode + 20);
}

TEST_ON_EVERY_ENGINE("the CPU of an old recording loses its code at once") {
    arm::Model model = *arm::findModel("cortex-a72");
    model.hasErrata = GENERATE(false, true);
    Rig rig{{.engine = engine, .compileAfter = 0}, "msr sctlr_el1, x0; nop; isb", model};
    rig.x(0) = rig.get("sctlr_el1") | 1;  // The tables at 0 are empty.

    rig.step(2);

    CHECK(rig.cpu.pc() == (model.hasErrata ? Rig::kVectors + 0x200 : kCode + 8));
}

TEST_ON_EVERY_ENGINE("AArch32 code runs on until either form of ISB, whichever register takes it away") {
    constexpr u64 kEmptyTable = 0x100000, kNoWalks = 1 << 4, kCp15Barriers = 1 << 5;
    const std::string set = GENERATE(".arm", ".thumb");
    const std::string barrier = GENERATE("isb", ".inst 0xee070f95");  // CP15ISB, which the assembler resents.
    const auto [name, value, status] = GENERATE_COPY(table<std::string, u64, u64>({
        {"c2, c0, 0", kEmptyTable, 0x5},  // TTBR0
        {"c2, c0, 2", kNoWalks, 0x5},     // TTBCR
        {"c3, c0, 0", 0, 0xb},            // DACR
    }));
    A32Rig rig{engine,
               fmt::format("{}; mcr p15, 0, r0, {}; movs r1, #1; {}; movs r1, #2", set, name, barrier)};
    rig.setBits("sctlr", kCp15Barriers);
    rig.x(0) = value;

    rig.step(4);

    CHECK(rig.x(1) == 1);
    CHECK(rig.get("ifsr") == status);
    CHECK(rig.get("ifar") == kCode + (set == ".arm" ? 12 : 10));
}

TEST_ON_EVERY_ENGINE("a write to DACR spares the next page's code, though nothing has been fetched there") {
    constexpr u64 kThird = 0x200000, kDomain1 = 1 << 5;
    A32Rig rig{engine, "mcr p15, 0, r1, c3, c0, 0; mcr p15, 0, r0, c3, c0, 0; bx r2"};
    rig.assemble(kThird - 8, "mcr p15, 0, r1, c3, c0, 0; mov r3, #1; mov r4, #1; isb; mov r5, #1");
    rig.mapSection(kThird, kThird | kDomain1);
    rig.x(0) = 0b0101;
    rig.set("dacr", rig.x(0));
    rig.x(1) = 0b0001;
    rig.x(2) = kThird - 8;

    rig.step(8);

    CHECK(rig.x(4) == 1);
    CHECK(rig.x(5) == 0);
    CHECK(rig.get("ifar") == kThird + 8);
}

TEST_CASE("every tier counts the 64 instructions alike, from a write in the middle of a loop") {
    const auto tier = GENERATE(emu::Tier::Warm, emu::Tier::Merged, emu::Tier::Hot);
    const emu::EngineOptions options{.engine = emu::Engine::Jit, .compileAfter = 0, .firstTier = tier};
    A32Rig rig{options, R"(
        mov r1, #100
    1:  subs r1, #1
        moveq r0, #0
        mcr p15, 0, r0, c3, c0, 0
        bne 1b
        .rept 80; add r2, #1; .endr)"};
    rig.x(0) = 1;

    rig.runTo(A32Rig::Vector::PrefetchAbort);

    CHECK(rig.x(2) == 62);
}

TEST_ON_EVERY_ENGINE("AArch32 code can switch the MMU on and off with no identity mapping and no ISB") {
    constexpr u64 kVirtual = 0xc000'0000, kFrame = 0x100000;
    A32Rig rig{engine, "mcr p15, 0, r0, c1, c0, 0; nop; mov pc, r1; mov r4, #1"};
    rig.assemble(kFrame, "ldr r5, [r1, #16]; mcr p15, 0, r2, c1, c0, 0; nop; mov pc, r3; .word 77");
    rig.mapSection(kVirtual, kFrame);
    rig.unmapPage(kCode);
    rig.x(0) = rig.get("sctlr");
    rig.clearBits("sctlr", 1);
    rig.x(1) = kVirtual;
    rig.x(2) = rig.get("sctlr");
    rig.x(3) = kCode + 12;

    rig.step(8);

    CHECK(rig.x(5) == 77);
    CHECK(rig.x(4) == 1);
}

}  // namespace glassbox::test

// What user code on the host cannot show: the control registers' say over the x87, MMX, SSE and AVX, and the
// pointers that hosts keep differently. The rest is in tests/differential.
#include <cstring>

#include "cpu/x86/x86_cpu.h"
#include "emu/bus/bus.h"
#include "tests/cpu/engines.h"

namespace glassbox::x86 {
namespace {

using Code = std::vector<u8>;

constexpr u64 kCode = 0x12340, kData = 0x20000;
constexpr Exception kNone = Exception::Breakpoint;  // No instruction here raises it.

class UnitRig {
public:
    UnitRig(emu::Engine engine, const Code& code)
        : engine_(engine),
          end_(kCode + code.size()),
          executor_(bus_, {.engine = engine, .compileAfter = 0, .verifyIr = true}) {
        bus_.mapRam(0, ram_.size());
        bus_.copyToGuest(kCode, code);
        cpu_.resetToFlatUserMode(kCode, 0);
        state.gpr[Rbx] = kData;
        executor_.probes().setBreakpoints({end_});
    }

    void enterRealMode() {
        cpu_.reset();
        state.segments[Cs] = Segment::make(kCode / 16, kCode, 0xffff, attribute::kPlainCode);
        state.segments[Ds] = Segment::make(kData / 16, kData, 0xffff, attribute::kPlainData);
        cpu_.setPc(kCode);
    }

    Exception run() {
        executor_.run(cpu_, 100);
        CHECK((executor_.stats().generatedEntries > 0) == (engine_ == emu::Engine::Jit));
        return cpu_.pc() == end_ ? kNone : cpu_.fatalFault().exception;
    }

    template <typename Field>
    Field data(unsigned offset) const {
        Field field;
        std::memcpy(&field, ram_.view(kData + offset, sizeof field).data(), sizeof field);
        return field;
    }

private:
    emu::Engine engine_;
    u64 end_;
    emu::Clock clock_;
    emu::Ram ram_{1 << 20};
    emu::Bus bus_{ram_};
    X86Cpu cpu_{*findModel("max"), clock_, bus_};
    emu::Executor executor_;

public:
    State& state = cpu_.state();
};

// Intel SDM vol. 3, tables 2-2, 12-1 and 13-1, and vol. 2, section 2.5.
TEST_ON_EVERY_ENGINE("the control registers decide which floating-point instructions may run") {
    constexpr Exception kUd = Exception::InvalidOpcode, kNm = Exception::DeviceNotAvailable;
    const std::array<void (*)(State&), 6> changes{
        [](State& s) { s.cr0 |= cr0::kEm; },
        [](State& s) { s.cr0 |= cr0::kTs; },
        [](State& s) { s.cr0 = (s.cr0 | cr0::kTs) & ~cr0::kMp; },
        [](State& s) { s.cr4 &= ~cr4::kOsFxsr; },
        [](State& s) { s.cr4 &= ~cr4::kOsXsave; },
        [](State& s) { s.xcr0 &= ~xcr0::kAvx; },
    };
    struct Case {
        const char* name;
        Code code;
        std::array<Exception, 6> outcomes;
    };
    const std::vector<Case> cases{
        {"fld1", {0xd9, 0xe8}, {kNm, kNm, kNm, kNone, kNone, kNone}},
        {"fninit", {0xdb, 0xe3}, {kNm, kNm, kNm, kNone, kNone, kNone}},
        {"fwait", {0x9b}, {kNone, kNm, kNone, kNone, kNone, kNone}},
        {"fxsave [rbx]", {0x0f, 0xae, 0x03}, {kNm, kNm, kNm, kNone, kNone, kNone}},
        {"xsave [rbx]", {0x0f, 0xae, 0x23}, {kNone, kNm, kNm, kNone, kUd, kNone}},
        {"emms", {0x0f, 0x77}, {kUd, kNm, kNm, kNone, kNone, kNone}},
        {"paddb mm0, mm1", {0x0f, 0xfc, 0xc1}, {kUd, kNm, kNm, kNone, kNone, kNone}},
        {"addps xmm0, xmm1", {0x0f, 0x58, 0xc1}, {kUd, kNm, kNm, kUd, kNone, kNone}},
        {"stmxcsr [rbx]", {0x0f, 0xae, 0x1b}, {kUd, kNm, kNm, kUd, kNone, kNone}},
        {"vaddps xmm0, xmm0, xmm1", {0xc5, 0xf8, 0x58, 0xc1}, {kNone, kNm, kNm, kNone, kUd, kUd}},
        {"vzeroupper", {0xc5, 0xf8, 0x77}, {kNone, kNm, kNm, kNone, kUd, kUd}},
    };
    for (const Case& row : cases) {
        for (unsigned column = 0; column < changes.size(); ++column) {
            CAPTURE(row.name, column);
            UnitRig rig{engine, row.code};
            changes[column](rig.state);
            CHECK(rig.run() == row.outcomes[column]);
        }
    }
}

TEST_ON_EVERY_ENGINE("an unmasked SSE exception is #UD unless CR4.OSXMMEXCPT is set") {
    UnitRig rig{engine, {0x0f, 0x5e, 0xc0}};  // divps xmm0, xmm0
    rig.state.simd.setMxcsr(0);
    rig.state.cr4 &= ~cr4::kOsXmmExcpt;

    CHECK(rig.run() == Exception::InvalidOpcode);
    CHECK(rig.state.simd.mxcsr() == 1);
}

TEST_ON_EVERY_ENGINE("FLDCW unmasks an exception for the very next instruction") {
    // fldz; fdiv st0, st0; fldcw [rbx]; fnop
    UnitRig rig{engine, {0xd9, 0xee, 0xd8, 0xf0, 0xd9, 0x2b, 0xd9, 0xd0}};

    CHECK(rig.run() == Exception::X87Error);
    CHECK(rig.state.simd.pointers.ip == kCode + 2);
}

// Intel SDM vol. 1, figures 8-9 to 8-12.
TEST_ON_EVERY_ENGINE("FNSTENV saves selectors and offsets in protected mode") {
    // fldcw [rbx]; fsub dword [rbx + 0x40]; fnstenv [rbx]
    UnitRig rig{engine, {0xd9, 0x2b, 0xd8, 0x63, 0x40, 0xd9, 0x33}};
    rig.state.segments[Ds].selector = 0x2b;

    REQUIRE(rig.run() == kNone);
    CHECK(rig.data<std::array<u32, 4>>(12) ==
          std::array<u32, 4>{kCode + 2, 0x0063'0033, kData + 0x40, 0xffff'002b});
}

TEST_ON_EVERY_ENGINE("FNSTENV saves linear addresses in real mode") {
    // fninit; fld dword [0x5678]; fnstenv [0]; o32 fnstenv [0x20]
    UnitRig rig{engine, {0xdb, 0xe3, 0xd9, 0x06, 0x78, 0x56, 0xd9, 0x36, 0, 0, 0x66, 0xd9, 0x36, 0x20, 0}};
    rig.enterRealMode();

    REQUIRE(rig.run() == kNone);
    CHECK(rig.data<std::array<u16, 7>>(0) ==
          std::array<u16, 7>{0x37f, 0x3800, 0x7fff, 0x2342, 0x1000, 0x5678, 0x2000});
    CHECK(rig.data<std::array<u32, 4>>(0x2c) == std::array<u32, 4>{0xffff'2342, 0x1000, 0xffff'5678, 0x2000});
}

}  // namespace
}  // namespace glassbox::x86

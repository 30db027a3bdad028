// A64, against Unicorn.

#include <fmt/core.h>

#include "cpu/arm/a64/decoder.h"
#include "tests/differential/arm/isa.h"

namespace glassbox::test::fuzz {
namespace {

// The parts of the system rows that mean the same at both levels.
constexpr Encoding kSystem{"1101010100 read:1 op0:2 011 crn:4 crm:4 op2:3 rt:5"};
constexpr std::array kUserSystemForms{
    Form{"mrs/msr nzcv", kSystem.where("op0=11 crn=0100 crm=0010 op2=000")},
    Form{"mrs fpcr/fpsr", kSystem.where("read=1 op0=11 crn=0100 crm=0100 op2=00x")},
    Form{"barriers", kSystem.where("read=0 op0=00 crn=0011 rt=11111")},
    Form{"later hints", kSystem.where("read=0 op0=00 crn=0010 crm!=0000 rt=11111")},
};

// Loading a pair into one register leaves it UNKNOWN.
bool hasUnknownResult(u32 word) {
    constexpr Encoding kLoadPair{"xx 101 x 0 xx 1 xxxxxxxxxxxxxxxxxxxxxx"};
    constexpr Encoding kLoadExclusivePair{"1x 001000 011 xxxxxxxxxxxxxxxxxxxxx"};
    const bool loadsPair = kLoadPair.where("").matches(word) || kLoadExclusivePair.where("").matches(word);
    return loadsPair && bitField(word, 0, 5) == bitField(word, 10, 5);
}

// Unicorn 2.0 compares the narrow atomic maxima and minima at 64 bits, and takes the address -1 for an open
// exclusive monitor. It also extends the sign of a scalar half that it converts to fixed point.
bool misleadsUnicorn(u32 word, u64 base) {
    constexpr Encoding kAtomicExtreme{"size:2 111000 xx 1 xxxxx 01xx 00 xxxxxxxxxx"};
    constexpr Encoding kHalfToFixed{"010 111110 001x xxx 111111 xxxxxxxxxx"};
    constexpr Encoding kCompareAndSwap{"xx 001000 xx 1 xxxxx x 11111 xxxxxxxxxx"};
    if (kCompareAndSwap.where("").matches(word) && base - kCode < kCodeBytes) {
        return true;  // Our code is in ROM, which refuses only the stores that happen.
    }
    return kAtomicExtreme.where("size!=11").matches(word) || kHalfToFixed.where("").matches(word) ||
           (isA64Exclusive(word) && base == ~u64{0});
}

class A64 final : public Isa {
public:
    A64() : Isa(InstructionSet::A64) {}

    std::string_view baselineModel() const override { return "cortex-a72"; }
    std::unique_ptr<Oracle> makeOracle(std::string_view model) const override { return openUnicorn(model); }

    std::vector<Form> forms() const override {
        std::vector<Form> all{kUserSystemForms.begin(), kUserSystemForms.end()};
        for (const arm::a64::Row& row : arm::a64::allRows()) {
            if (!dependsOnSystem(row.pattern.bits)) {
                all.push_back({row.name, row.pattern});
            }
        }
        return all;
    }

    std::string_view rowName(u32 word) const override {
        const arm::a64::Row* row = arm::a64::decode(word);
        return row == nullptr ? "" : row->name;
    }

    u32 drawFields(Random& random) const override {
        constexpr u32 kHighRegisterBits = 0b11100 << 16 | 0b11100 << 5 | 0b11100;
        constexpr u32 kHighOffsetBits = 0x03ffff00;
        const u32 bits = random();
        switch (random.below(8)) {
            case 0: return bits & ~kHighOffsetBits;             // Nearby branches and literals.
            case 1: return bits | 31 << (5 * random.below(3));  // ZR or SP.
            case 2: return (bits & ~(31 << 16)) | (random.below(2) * 31) << 16;
            case 3:
            case 4:
            case 5: return bits & ~kHighRegisterBits;
            default: return bits;
        }
    }

    void adaptState(Snapshot& state, Random& random) const override {
        state.pstate = random.below(16) << arm::pstate::kNzcvShift;
    }

    bool usesVectors(u32 word) const override { return bitField(word, 25, 3) == 0b111; }
    bool suitsSequences(u32 word) const override { return !isA64Exclusive(word); }

    // The oracle runs at EL1, and we at EL0.
    bool dependsOnSystem(u32 word) const override {
        constexpr Encoding kExceptionsAndSystem{"1101010x xxxxxxxxxxxxxxxxxxxxxxxx"};
        constexpr Encoding kExceptionReturns{"1101011 010x xxxxxxxxxxxxxxxxxxxxx"};
        return kExceptionsAndSystem.where("").matches(word) || kExceptionReturns.where("").matches(word);
    }

    bool isComparable(u32 word, const arm::ArmCpu& cpu) const override {
        const unsigned base = bitField(word, 5, 5);
        return !hasUnknownResult(word) &&
               !misleadsUnicorn(word, base == 31 ? cpu.state().sp : cpu.state().x[base]);
    }

    std::optional<unsigned> baseRegister(u32 word) const override { return bitField(word, 5, 5); }

    RegisterSet loadedRegisters(u32 word) const override {
        const u32 pair = 1U << bitField(word, 0, 5) | 1U << bitField(word, 10, 5);
        return {pair, pair | std::rotl(0b1111U, static_cast<int>(word % 32))};
    }

    std::map<std::string, ir::Bits> namedRegisters(const Snapshot& state) const override {
        using ir::Bits;
        std::map<std::string, Bits> named{{"pc", Bits{state.pc}},
                                          {"nzcv", Bits{state.pstate}},
                                          {"fpcr", Bits{state.fpcr}},
                                          {"fpsr", Bits{state.fpsr}}};
        for (unsigned index = 0; index < 32; ++index) {
            named[index == 31 ? "sp" : fmt::format("x{}", index)] = Bits{state.x[index]};
            named[fmt::format("v{}", index)] = Bits{state.v[index][0], state.v[index][1]};
        }
        return named;
    }
};

}  // namespace

std::unique_ptr<Isa> makeA64() { return std::make_unique<A64>(); }

bool isA64Exclusive(u32 word) {
    constexpr Encoding kExclusives{"xx 001000 0 xxxxxxxxxxxxxxxxxxxxxxx"};
    return kExclusives.where("").matches(word);
}

}  // namespace glassbox::test::fuzz

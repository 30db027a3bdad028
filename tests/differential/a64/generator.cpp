#include "tests/differential/a64/generator.h"

#include <algorithm>

namespace glassbox::test::fuzz {

using arm::ExceptionClass;

Generator::Generator(u64 seed, std::string_view model)
    : random_(seed), scout_(model, emu::Engine::Interpreter) {
    std::ranges::generate(integers_, [this] { return general(); });
    std::ranges::generate(vectors_, [this] { return vector(); });
    for (u8& byte : data_) {
        byte = integer(8);
    }
}

u32 Generator::wordOf(const arm::a64::Row& row) {
    constexpr u32 kHighRegisterBits = 0b11100 << 16 | 0b11100 << 5 | 0b11100;
    constexpr u32 kHighOffsetBits = 0x03ffff00;
    for (;;) {
        u32 free = random_();
        switch (below(8)) {
            case 0: free &= ~kHighOffsetBits; break;      // Nearby branches and literals.
            case 1: free |= 31 << (5 * below(3)); break;  // ZR or SP.
            case 2: free = (free & ~(31 << 16)) | (below(2) * 31) << 16; break;
            case 3:
            case 4:
            case 5: free &= ~kHighRegisterBits; break;  // Shared registers.
            default: break;
        }
        const u32 word = row.pattern.bits | (free & ~row.pattern.mask);
        if (row.pattern.matches(word)) {
            return word;
        }
    }
}

u64 Generator::integer(unsigned bits) {
    const u64 nudge = below(3) - 1;
    const u64 sign = below(2) == 0 ? 1 : ~u64{0};
    switch (below(6)) {
        case 0: return nudge & lowMask(bits);
        case 1: return ((u64{1} << (bits - 1)) + nudge) & lowMask(bits);
        case 2: return ((u64{1} << below(bits)) + nudge) * sign & lowMask(bits);
        case 3: return below(bits + 3) * sign & lowMask(bits);  // Shift counts.
        default: return random_() & lowMask(bits);
    }
}

u64 Generator::general() { return below(3) == 0 ? integer(32) | integer(32) << 32 : integer(64); }

u64 Generator::floating(unsigned bits) {
    const unsigned fractionBits = bits == 16 ? 10 : (bits == 32 ? 23 : 52);
    const u64 top = lowMask(bits - 1 - fractionBits);
    const u64 bias = top / 2;
    // Zeros and denormals, infinities and NaNs, the ends of the range, of narrower formats and of integers,
    // and numbers whose products reach the ends.
    const std::array<u64, 12> exponents{0,
                                        top,
                                        1 + below(2),
                                        top - 1 - below(2),
                                        bias - 2 + below(8),
                                        bias - 2 + below(8),
                                        bias + (u64{16} << below(3)) - below(3),
                                        bias - 13 - below(14),
                                        bias - 125 - below(27),
                                        bias + 127 + below(2),
                                        bias / 2 + below(2) * bias + below(2),
                                        random_()};
    const u64 fraction = below(3) == 0 ? integer(3) << (fractionBits - 3) : integer(fractionBits);
    return below(2) << (bits - 1) | (exponents[below(exponents.size())] & top) << fractionBits | fraction;
}

arm::VectorRegister Generator::vector() {
    constexpr std::array<unsigned, 10> kLaneBits{8, 16, 32, 64, 16, 32, 32, 32, 64, 64};
    constexpr unsigned kFirstFloat = 4;
    const unsigned choice = below(kLaneBits.size());
    const unsigned bits = kLaneBits[choice];
    ir::Bits lanes;
    for (unsigned lane = 0; lane < 128 / bits; ++lane) {
        lanes.setLane(bits, lane, choice >= kFirstFloat ? floating(bits) : integer(bits));
    }
    return {lanes.words[0], lanes.words[1]};
}

Snapshot Generator::state() {
    Snapshot snapshot{.nzcv = below(16) << arm::pstate::kNzcvShift, .data = data_};
    snapshot.fpcr = below(2) * below(32) << arm::kFpcrControlShift;
    snapshot.fpcr |= scout_.cpu().model().hasHalves && below(3) == 0 ? 1 << arm::kFpcrFz16Bit : 0;
    snapshot.fpsr = below(8) == 0 ? random_() & (arm::fpsr::kFlags | 1 << arm::fpsr::kQcBit) : 0;
    std::copy_n(&integers_[below(kPoolSize - snapshot.x.size())], snapshot.x.size(), snapshot.x.begin());
    std::copy_n(&vectors_[below(kPoolSize - snapshot.v.size())], snapshot.v.size(), snapshot.v.begin());
    // Fresh values keep the pools from limiting a long campaign.
    integers_[below(kPoolSize)] = general();
    vectors_[below(kPoolSize)] = vector();
    // Equal operands, and memory that a compare-and-swap may find as it expects.
    snapshot.x[below(4)] = snapshot.x[below(4)];
    snapshot.v[below(4)] = snapshot.v[below(4)];
    if (below(8) == 0) {
        std::fill(snapshot.data.begin(), snapshot.data.end(), 0);
    }
    return snapshot;
}

bool Generator::raised(ExceptionClass kind) const {
    const arm::State& after = scout_.cpu().state();
    return after.el != 0 && arm::classOf(after.esr) == kind;
}

void Generator::measure(Case& c) {
    scout_.load(c);
    c.steps = 0;
    while (c.steps < c.code.size() && c.holds(scout_.cpu().pc()) && scout_.step()) {
        ++c.steps;
    }
    // The oracle checks little alignment, and a case file has RAM where we have none.
    const arm::State& after = scout_.cpu().state();
    const bool isComparableAbort = raised(ExceptionClass::DataAbort) &&
                                   (after.esr & 0x3f) != arm::fault::kAlignment &&
                                   (after.far < kCode || after.far >= kData);
    const bool endsInException = raised(ExceptionClass::Unknown) || isComparableAbort;
    const u64 pc = scout_.cpu().pc();
    c.steps += endsInException ? 1 : 0;
    c.endsItself = endsInException || (after.el == 0 && !c.holds(pc) && pc - kData >= kDataBytes);
}

// Moves the base register of the instruction that has just aborted, by as much as its address was off.
void Generator::aimAtData(Case& c) {
    const arm::State& aborted = scout_.cpu().state();
    const u32 word = c.code.at((aborted.elr - kCode) / 4);
    const bool mustAlign = (aborted.esr & 0x3f) == arm::fault::kAlignment || below(2) == 0;
    const u64 distance = below(2) == 0 ? below(8) : below(80);
    const u64 target = (kData + kDataBytes / 2 - distance) & (mustAlign ? ~u64{15} : ~u64{0});
    c.initial.x[bitField(word, 5, 5)] += target - aborted.far;
    // The same access, a page higher, shows by its abort that it crosses.
    Case higher = c;
    higher.initial.x[bitField(word, 5, 5)] += kDataBytes / 2;
    measure(higher);
    const bool crosses = raised(ExceptionClass::DataAbort) && aborted.far == kData + kDataBytes &&
                         target < kData + kDataBytes / 2;
    higher.crossesPage = c.crossesPage |= crosses;
    if (crosses && below(3) == 0) {
        c = higher;
    }
}

Case Generator::caseFor(std::vector<u32> code) {
    Case c{std::move(code), state()};
    measure(c);
    const auto wantsAim = [&] {
        return raised(ExceptionClass::DataAbort) && scout_.cpu().state().far != kData + kDataBytes &&
               below(16) != 0;
    };
    for (unsigned tries = 0; tries < 2 * c.code.size() && wantsAim(); ++tries) {
        aimAtData(c);
        measure(c);
    }
    return c;
}

bool Generator::isUndefined(u32 word) { return scout_.run({{word}, {}, 1}).undefined; }

}  // namespace glassbox::test::fuzz

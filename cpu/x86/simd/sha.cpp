// The SHA extensions. They keep SHA-1's first word in the top lane, and the IR's ops have it in the lowest.

#include "cpu/x86/simd/tables.h"
#include "cpu/x86/simd/vectors.h"

namespace glassbox::x86 {
namespace {

Value reversed(Vectors& v, Value words) {
    return v.gather(words, words, [](unsigned lane) { return 3 - lane; });
}

Value rotatedLeft(Vectors& v, Value words, unsigned count) { return v.rotr(words, 32 - count); }

Value sha1Rounds(Vectors& v, Value state, Value words) {
    constexpr std::array<u32, 4> kConstants{0x5a82'7999, 0x6ed9'eba1, 0x8f1b'bcdc,
                                            0xca62'c1d6};  // FIPS 180-4, 4.2.1
    const unsigned stage = v.immediate() % kConstants.size();
    const Value inputs = v.add(reversed(v, words), v.constantLike(words, kConstants[stage]));
    return reversed(v, v.emit(Op::Sha1Rounds, ir::I32x4, {reversed(v, state), inputs}, 0, stage));
}

Value sha1NextE(Vectors& v, Value state, Value words) {
    return v.add(words, v.blend(v.zero(kD), rotatedLeft(v, state, 30), 0b1000));
}

Value sha1Message1(Vectors& v, Value first, Value next) { return v.bitXor(first, v.window(next, first, 2)); }

Value sha1Message2(Vectors& v, Value partial, Value previous) {
    const Value words = rotatedLeft(v, v.bitXor(partial, v.window(v.zero(kD), previous, 3)), 1);
    // The last word depends on the first.
    return v.bitXor(words, rotatedLeft(v, v.window(words, v.zero(kD), 3), 1));
}

Value sha256Rounds(Vectors& v, Value hgdc, Value feba) {
    return v.apply(Op::Sha256Rounds, hgdc, feba, v.xmm(0, kD));
}
Value sha256Message1(Vectors& v, Value first, Value next) { return v.apply(Op::Sha256Sigma0, first, next); }
Value sha256Message2(Vectors& v, Value partial, Value previous) {
    return v.apply(Op::Sha256Sigma1, partial, previous);
}

void hash(Vectors& v, Value (*step)(Vectors&, Value, Value)) {
    const Value first = v.read(0, kD)[0];
    v.write(step(v, first, v.read(1, kD)[0]));
}

constexpr std::array kRows{
    Row{ZYDIS_MNEMONIC_SHA1RNDS4, vector<hash, sha1Rounds>},
    Row{ZYDIS_MNEMONIC_SHA1NEXTE, vector<hash, sha1NextE>},
    Row{ZYDIS_MNEMONIC_SHA1MSG1, vector<hash, sha1Message1>},
    Row{ZYDIS_MNEMONIC_SHA1MSG2, vector<hash, sha1Message2>},
    Row{ZYDIS_MNEMONIC_SHA256RNDS2, vector<hash, sha256Rounds>},
    Row{ZYDIS_MNEMONIC_SHA256MSG1, vector<hash, sha256Message1>},
    Row{ZYDIS_MNEMONIC_SHA256MSG2, vector<hash, sha256Message2>},
};

}  // namespace

Rows shaRows() { return kRows; }

}  // namespace glassbox::x86

// Arm ARM C4.1: Cryptographic AES, three-register SHA and two-register SHA.
#include "cpu/arm/neon/crypto.h"
#include "cpu/arm/a64/simd/tables.h"

namespace glassbox::arm::a64 {
namespace {

using namespace neon;

constexpr Encoding kTwoRegisters{"010 sha:1 1110 00 10100 opcode:5 10 rn:5 rd:5"};
constexpr Encoding kThreeRegisters{"01011110 00 0 rm:5 0 opcode:3 00 rn:5 rd:5"};

using Step = Value (*)(Lanes&, CryptoOperands);

void run(Translator& t, Step step, unsigned rd, unsigned rn, Value m) {
    Lanes b{t.region(), t.mode(), false};
    t.setV(rd, step(b, {t.v(rd, ir::I32x4), t.v(rn, ir::I32x4), m}));
}

void twoRegisters(Translator& t, Fields<kTwoRegisters> f, Step step) { run(t, step, f["rd"], f["rn"], {}); }

void threeRegisters(Translator& t, Fields<kThreeRegisters> f, Step step) {
    run(t, step, f["rd"], f["rn"], t.v(f["rm"], ir::I32x4));
}

constexpr std::array kRows{
    row<kTwoRegisters, twoRegisters, aese>("aese", "sha=0 opcode=00100"),
    row<kTwoRegisters, twoRegisters, aesd>("aesd", "sha=0 opcode=00101"),
    row<kTwoRegisters, twoRegisters, aesmc>("aesmc", "sha=0 opcode=00110"),
    row<kTwoRegisters, twoRegisters, aesimc>("aesimc", "sha=0 opcode=00111"),
    row<kTwoRegisters, twoRegisters, sha1h>("sha1h", "sha=1 opcode=00000"),
    row<kTwoRegisters, twoRegisters, sha1su1>("sha1su1", "sha=1 opcode=00001"),
    row<kTwoRegisters, twoRegisters, sha256su0>("sha256su0", "sha=1 opcode=00010"),
    row<kThreeRegisters, threeRegisters, sha1c>("sha1c", "opcode=000"),
    row<kThreeRegisters, threeRegisters, sha1p>("sha1p", "opcode=001"),
    row<kThreeRegisters, threeRegisters, sha1m>("sha1m", "opcode=010"),
    row<kThreeRegisters, threeRegisters, sha1su0>("sha1su0", "opcode=011"),
    row<kThreeRegisters, threeRegisters, sha256h>("sha256h", "opcode=100"),
    row<kThreeRegisters, threeRegisters, sha256h2>("sha256h2", "opcode=101"),
    row<kThreeRegisters, threeRegisters, sha256su1>("sha256su1", "opcode=110"),
};
static_assert(noOverlaps(kRows));

}  // namespace

Rows cryptoRows() { return kRows; }

}  // namespace glassbox::arm::a64

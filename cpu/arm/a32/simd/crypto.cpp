// Arm ARM F4.1: the AES and SHA instructions, which lie among those of Advanced SIMD.
#include "cpu/arm/neon/crypto.h"
#include "cpu/arm/a32/simd/instruction.h"
#include "cpu/arm/a32/simd/tables.h"

namespace glassbox::arm::a32 {
namespace {

using namespace neon;

constexpr Encoding kTwoRegisters{"111100111 x 11 group:4 xxx0 0 opc:5 x 0 xxx0"};
constexpr Encoding kThreeRegisters{"1111001 sha256:1 0 x opc:2 xxx0 xxx0 1100 x 1 x 0 xxx0"};
constexpr Forms kCrypto = k32 | kArmv8 | kUnconditional;

using Step = Value (*)(Lanes&, CryptoOperands);

void twoRegisters(Instruction& s, Step step) {
    s.write(step(s, {s.read(s.vd(), ir::I32x4), s.read(s.vm(), ir::I32x4), {}}));
}

void threeRegisters(Instruction& s, Step step) {
    s.write(step(s, {s.read(s.vd(), ir::I32x4), s.read(s.vn(), ir::I32x4), s.read(s.vm(), ir::I32x4)}));
}

constexpr std::array kRows{
    simd<kTwoRegisters, kCrypto, twoRegisters, aese>("aese", "group=0000 opc=01100"),
    simd<kTwoRegisters, kCrypto, twoRegisters, aesd>("aesd", "group=0000 opc=01101"),
    simd<kTwoRegisters, kCrypto, twoRegisters, aesmc>("aesmc", "group=0000 opc=01110"),
    simd<kTwoRegisters, kCrypto, twoRegisters, aesimc>("aesimc", "group=0000 opc=01111"),
    simd<kTwoRegisters, kCrypto, twoRegisters, sha1h>("sha1h", "group=1001 opc=01011"),
    simd<kTwoRegisters, kCrypto, twoRegisters, sha1su1>("sha1su1", "group=1010 opc=01110"),
    simd<kTwoRegisters, kCrypto, twoRegisters, sha256su0>("sha256su0", "group=1010 opc=01111"),
    simd<kThreeRegisters, kCrypto, threeRegisters, sha1c>("sha1c", "sha256=0 opc=00"),
    simd<kThreeRegisters, kCrypto, threeRegisters, sha1p>("sha1p", "sha256=0 opc=01"),
    simd<kThreeRegisters, kCrypto, threeRegisters, sha1m>("sha1m", "sha256=0 opc=10"),
    simd<kThreeRegisters, kCrypto, threeRegisters, sha1su0>("sha1su0", "sha256=0 opc=11"),
    simd<kThreeRegisters, kCrypto, threeRegisters, sha256h>("sha256h", "sha256=1 opc=00"),
    simd<kThreeRegisters, kCrypto, threeRegisters, sha256h2>("sha256h2", "sha256=1 opc=01"),
    simd<kThreeRegisters, kCrypto, threeRegisters, sha256su1>("sha256su1", "sha256=1 opc=10"),
};
static_assert(noOverlaps(kRows));

}  // namespace

Rows cryptoRows() { return kRows; }

}  // namespace glassbox::arm::a32

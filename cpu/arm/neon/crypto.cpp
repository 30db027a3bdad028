#include "cpu/arm/neon/crypto.h"

namespace glassbox::arm::neon {
namespace {

Value firstLaneOnly(Lanes& b, Value x) { return b.bitAnd(x, b.constant(ir::I32x4, ir::Bits{lowMask(32)})); }

Value sha1Rounds(Lanes& b, CryptoOperands v, u32 stage) {
    return b.emit(Op::Sha1Rounds, ir::I32x4, {v.d, b.add(v.m, firstLaneOnly(b, v.n))}, 0, stage);
}

// The upper (half 1) or lower two lanes of each operand, reversed. This takes (e, f, g, h) and (a, b, c, d)
// to the order of sha256rounds, and back again.
Value regroup(Lanes& b, Value x, Value y, unsigned half) {
    return b.gather(x, y, [=](unsigned lane) { return lane / 2 * 4 + half * 2 + (1 - lane % 2); });
}

// Half 1 of the new state is (a, b, c, d), and half 0 is (e, f, g, h).
Value sha256Rounds(Lanes& b, Value abcd, Value efgh, Value inputs, unsigned half) {
    const Value hgdc = regroup(b, efgh, abcd, 1);
    const Value feba = regroup(b, efgh, abcd, 0);
    const Value afterTwo = b.apply(Op::Sha256Rounds, hgdc, feba, inputs);
    const Value afterFour = b.apply(Op::Sha256Rounds, feba, afterTwo, b.window(inputs, inputs, 2));
    return regroup(b, afterFour, afterTwo, half);
}

}  // namespace

Value aese(Lanes& b, CryptoOperands v) { return b.apply(Op::AesSub, b.bitXor(v.d, v.n)); }
Value aesd(Lanes& b, CryptoOperands v) { return b.apply(Op::AesUnsub, b.bitXor(v.d, v.n)); }
Value aesmc(Lanes& b, CryptoOperands v) { return b.apply(Op::AesMix, v.n); }
Value aesimc(Lanes& b, CryptoOperands v) { return b.apply(Op::AesUnmix, v.n); }

Value sha1c(Lanes& b, CryptoOperands v) { return sha1Rounds(b, v, 0); }
Value sha1p(Lanes& b, CryptoOperands v) { return sha1Rounds(b, v, 1); }
Value sha1m(Lanes& b, CryptoOperands v) { return sha1Rounds(b, v, 2); }
Value sha1h(Lanes& b, CryptoOperands v) { return b.rotr(firstLaneOnly(b, v.n), 2); }

Value sha1su0(Lanes& b, CryptoOperands v) { return b.bitXor(b.bitXor(b.window(v.d, v.n, 2), v.d), v.m); }

Value sha1su1(Lanes& b, CryptoOperands v) {
    const Value zero = b.zeroLike(v.d);
    const Value words = b.rotr(b.bitXor(v.d, b.window(v.n, zero, 1)), 31);
    // The last word depends on the first.
    return b.bitXor(words, b.rotr(b.window(zero, words, 1), 31));
}

Value sha256h(Lanes& b, CryptoOperands v) { return sha256Rounds(b, v.d, v.n, v.m, 1); }
Value sha256h2(Lanes& b, CryptoOperands v) { return sha256Rounds(b, v.n, v.d, v.m, 0); }
Value sha256su0(Lanes& b, CryptoOperands v) { return b.apply(Op::Sha256Sigma0, v.d, v.n); }

Value sha256su1(Lanes& b, CryptoOperands v) {
    return b.apply(Op::Sha256Sigma1, b.add(v.d, b.window(v.n, v.m, 1)), v.m);
}

}  // namespace glassbox::arm::neon

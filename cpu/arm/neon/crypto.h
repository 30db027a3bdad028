#pragma once

#include "cpu/arm/neon/lanes.h"

// The Cryptographic Extension. Each function is the instruction of its name, on i32x4 registers.
namespace glassbox::arm::neon {

struct CryptoOperands {
    Value d, n, m;
};

Value aese(Lanes& b, CryptoOperands v);
Value aesd(Lanes& b, CryptoOperands v);
Value aesmc(Lanes& b, CryptoOperands v);
Value aesimc(Lanes& b, CryptoOperands v);

Value sha1c(Lanes& b, CryptoOperands v);
Value sha1p(Lanes& b, CryptoOperands v);
Value sha1m(Lanes& b, CryptoOperands v);
Value sha1h(Lanes& b, CryptoOperands v);
Value sha1su0(Lanes& b, CryptoOperands v);
Value sha1su1(Lanes& b, CryptoOperands v);

Value sha256h(Lanes& b, CryptoOperands v);
Value sha256h2(Lanes& b, CryptoOperands v);
Value sha256su0(Lanes& b, CryptoOperands v);
Value sha256su1(Lanes& b, CryptoOperands v);

}  // namespace glassbox::arm::neon

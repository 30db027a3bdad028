#include "devices/scsi/cd_sector.h"

namespace glassbox::devices::cd {

namespace {

// 14.3: a CRC with (x^16 + x^15 + x^2 + 1)(x^16 + x^2 + x + 1), lowest bit first.
u32 errorDetectionCode(std::span<const u8> bytes) {
    u32 crc = 0;
    for (const u8 byte : bytes) {
        crc ^= byte;
        for (unsigned bit = 0; bit < 8; ++bit) {
            crc = crc >> 1 ^ (bitSet(crc, 0) ? 0xd801'8001 : 0);
        }
    }
    return crc;
}

// In GF(2^8), with x^8 + x^4 + x^3 + x^2 + 1.
u8 timesAlpha(u8 value) { return value << 1 ^ (bitSet(value, 7) ? 0x1d : 0); }

// Annex A. From the header on, a sector is words, whose low and high bytes are coded apart. A vector takes
// `length` of them, `stride` apart, and its two parities are the remainder of a division by (x + 1)(x +
// alpha).
void addParities(Bytes& sector, unsigned vectors, unsigned spacing, unsigned length, unsigned stride) {
    const unsigned words = vectors * length;
    Bytes first, second;
    for (unsigned column = 0; column < 2 * vectors; ++column) {
        u8 high = 0, low = 0;
        for (unsigned index = 0; index < length; ++index) {
            const unsigned word = (column / 2 * spacing + index * stride) % words;
            const u8 quotient = high ^ sector[kSyncBytes + 2 * word + column % 2];
            high = low ^ quotient ^ timesAlpha(quotient);
            low = timesAlpha(quotient);
        }
        first.push_back(high);
        second.push_back(low);
    }
    sector.add(first).add(second);
}

}  // namespace

Bytes wholeSector(u64 sector, std::span<const u8> data) {
    constexpr u8 kMode = 1;
    const u64 time = timeOfFrame(sector + kPauseFrames);
    Bytes whole = Bytes{0}.text("", kSyncBytes - 2, 0xff).zeros(1);
    whole.le(1, toBcd(time >> 16)).le(1, toBcd(u8(time >> 8))).le(1, toBcd(u8(time))).le(1, kMode).add(data);
    whole.le(4, errorDetectionCode(whole)).zeros(8);
    addParities(whole, 43, 1, 24, 43);   // P, over columns
    addParities(whole, 26, 43, 43, 44);  // Q, over diagonals
    return whole;
}

}  // namespace glassbox::devices::cd

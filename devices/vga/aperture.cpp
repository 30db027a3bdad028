#include "devices/vga/aperture.h"

#include <bit>

#include "devices/bytes.h"

namespace glassbox::devices::vga {

namespace {

constexpr u32 kBankBytes = 0x1'0000;

u32 inEachPlane(u8 byte) { return byte * 0x0101'0101U; }

// FFh for each plane whose bit is set.
u32 spread(unsigned planes) { return (planes % 16 * 0x0020'4081U & 0x0101'0101U) * 0xff; }

}  // namespace

std::optional<Aperture::Cell> Aperture::locate(u64 offset) const {
    struct Range {
        u64 start, bytes;
    };
    constexpr std::array<Range, 4> kMaps{
        {{0, kBytes}, {0, kBankBytes}, {0x1'0000, 0x8000}, {0x1'8000, 0x8000}}};
    const Range map = kMaps[r_.isVbeOn() ? 1 : bitField(r_.graphics[kMiscellaneous], 2, 2)];
    if (offset - map.start >= map.bytes) {
        return std::nullopt;
    }
    u64 address = (offset - map.start) % kBankBytes + (r_.isVbeOn() ? r_.vbe[kBank] * kBankBytes : 0);
    unsigned readPlane = r_.graphics[kReadMap] % kPlanes, writePlanes = r_.sequencer[kMapMask];
    if (r_.isPacked()) {
        readPlane = address % kPlanes;
        writePlanes = 1 << readPlane;
        address /= kPlanes;
    } else if (bitSet(r_.sequencer[kMemoryMode], 3)) {  // Chain 4
        readPlane = address % kPlanes;
        writePlanes &= 1 << readPlane;
        address -= readPlane;
    } else if (!bitSet(r_.sequencer[kMemoryMode], 2)) {  // Odd/even
        readPlane = (readPlane & 2) | address % 2;
        writePlanes &= 0b0101 << address % 2;
        address -= address % 2;
    }
    return Cell{memoryOffset_ + address * kPlanes % r_.memoryBytes(), readPlane, writePlanes};
}

u64 Aperture::load(u64 offset, unsigned bytes, u32& latches) const {
    u64 value = 0;
    for (unsigned index = 0; index < bytes; ++index) {
        u8 byte = 0xff;
        if (const std::optional<Cell> cell = locate(offset + index)) {
            latches = littleEndian(ram_.view(cell->ramOffset, kPlanes), 0, kPlanes);
            byte = latches >> 8 * cell->readPlane;
            if (bitSet(r_.graphics[kGraphicsMode], 3)) {  // Read mode 1
                const u32 differing =
                    (latches ^ spread(r_.graphics[kColourCompare])) & spread(r_.graphics[kColourCare]);
                byte = ~(differing | differing >> 8 | differing >> 16 | differing >> 24);
            }
        }
        value |= u64{byte} << 8 * index;
    }
    return value;
}

u64 Aperture::peek(u64 offset, unsigned bytes) {
    u32 latches = 0;
    return load(offset, bytes, latches);
}

// What a write puts in the four planes.
u32 Aperture::combine(u8 byte) const {
    const u32 rotated = inEachPlane(std::rotr(byte, r_.graphics[kDataRotate] % 8));
    const u32 forced = spread(r_.graphics[kEnableSetReset]);
    u32 data = spread(r_.graphics[kSetReset]), mask = inEachPlane(r_.graphics[kBitMask]);
    switch (r_.graphics[kGraphicsMode] % 4) {
        case 0: data = (data & forced) | (rotated & ~forced); break;
        case 1: return latches_;
        case 2: data = spread(byte); break;
        default: mask &= rotated;
    }
    const std::array<u32, 4> functions{data, data & latches_, data | latches_, data ^ latches_};
    return (functions[bitField(r_.graphics[kDataRotate], 3, 2)] & mask) | (latches_ & ~mask);
}

void Aperture::write(u64 offset, unsigned bytes, u64 value) {
    for (unsigned index = 0; index < bytes; ++index, value >>= 8) {
        if (const std::optional<Cell> cell = locate(offset + index)) {
            const std::span<u8> planes = ram_.modify(cell->ramOffset, kPlanes);
            const u32 data = r_.isPacked() ? inEachPlane(value) : combine(value),
                      chosen = spread(cell->writePlanes);
            storeLittleEndian(planes, 0, kPlanes,
                              (littleEndian(planes, 0, kPlanes) & ~chosen) | (data & chosen));
        }
    }
}

}  // namespace glassbox::devices::vga

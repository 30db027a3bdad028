#include "emu/host/disk_parts.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "emu/base/input_error.h"
#include "emu/machine/digest.h"

namespace glassbox::emu {

namespace {

constexpr u64 kPartBytes = 256 << 10;  // Snapshots hold hashes that depend on it.
constexpr u64 kSectorBytes = 512;

u64 nextDataOfEither(Disk& disk, Disk* base, u64 offset) {
    const u64 inBase = base != nullptr && offset < base->size() ? base->nextData(offset) : UINT64_MAX;
    return std::min(disk.nextData(offset), base != nullptr && inBase < base->size() ? inBase : UINT64_MAX);
}

void read(Disk& disk, u64 offset, std::span<u8> into) {
    if (!disk.read(offset, into)) {
        throw InputError(fmt::format("a disk image cannot be read at byte {}", offset));
    }
}

}  // namespace

bool isAllZeros(std::span<const u8> bytes) {
    return bytes.empty() ||
           (bytes[0] == 0 && std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0);
}

std::span<const u8> withinDisk(const Disk& disk, u64 offset, std::span<const u8> bytes) {
    const u64 end = (disk.size() + kSectorBytes - 1) / kSectorBytes * kSectorBytes;
    return bytes.first(std::min<u64>(bytes.size(), end - std::min(end, offset)));
}

void forEachDifference(Disk& disk, Disk* base, const std::function<void(u64, std::span<const u8>)>& visit) {
    std::vector<u8> own(kPartBytes), beneath(kPartBytes);
    for (u64 offset = 0; offset < disk.size(); offset += kPartBytes) {
        offset = nextDataOfEither(disk, base, offset);
        if (offset >= disk.size()) {
            return;
        }
        offset -= offset % kPartBytes;
        const std::span part = std::span{own}.first(withinDisk(disk, offset, own).size());
        read(disk, offset, part);
        if (base != nullptr) {
            read(*base, offset, beneath);
        }
        if (std::memcmp(part.data(), beneath.data(), part.size()) != 0) {
            visit(offset, part);
        }
    }
}

std::string hashOf(Disk& disk) {
    Digest digest;
    u64 size = disk.size();
    digest("size", size);
    forEachDifference(disk, nullptr, [&](u64 offset, std::span<const u8> bytes) {
        bytes = bytes.first(std::min<u64>(bytes.size(), size - offset));
        if (!isAllZeros(bytes)) {
            // A digest only reads.
            digest("offset", offset).bytes("contents", {const_cast<u8*>(bytes.data()), bytes.size()});
        }
    });
    return digest.hex();
}

}  // namespace glassbox::emu

#include "emu/memory/mapping_cache.h"

#include <bit>

namespace glassbox::emu {

using ir::kPageOffsetMask;

void MappingCache::attach(Cpu& cpu) {
    const AddressSpaces wanted = cpu.addressSpaces();
    if (bus_.generation() != busGeneration_) {
        dropAll();
        busGeneration_ = bus_.generation();
    }
    if (&cpu != cpu_ || (spaces_ && spaces_->transientEpoch != wanted.transientEpoch)) {
        cpu_ = &cpu;
        tlb_.dropTransient();
    }
    if (!spaces_ || spaces_->other != wanted.other || spaces_->current != wanted.current) {
        other_ = tlb_.select(wanted.other);
        current_ = wanted.current == wanted.other ? other_ : tlb_.select(wanted.current);
    }
    spaces_ = wanted;
    cpu.context().tlb = &tlb_.table(current_);
    cpu.context().otherTlb = &tlb_.table(other_);
}

void MappingCache::dropAll() {
    tlb_.dropAll();
    pageTables_.clear();
    spaces_.reset();
}

std::optional<MappingCache::DeviceMapping> MappingCache::findDevice(const ir::Access& access,
                                                                    u64 address) const {
    const DevicePage& known = devicePages_[deviceIndexOf(access, address)];
    if (known.page != (address & ~kPageOffsetMask) || known.tlbDropCount != tlb_.dropCount() ||
        known.space != current_ || std::bit_cast<u16>(known.mode) != std::bit_cast<u16>(access.mode)) {
        return std::nullopt;
    }
    return DeviceMapping{known.physicalPage | (address & kPageOffsetMask), known.isStrictlyAligned};
}

void MappingCache::addDevice(const ir::Access& access, u64 address, const Mapping& mapping) {
    devicePages_[deviceIndexOf(access, address)] = {.page = address & ~kPageOffsetMask,
                                                    .physicalPage = mapping.physical & ~kPageOffsetMask,
                                                    .tlbDropCount = tlb_.dropCount(),
                                                    .mode = access.mode,
                                                    .space = current_,
                                                    .isStrictlyAligned = mapping.strictlyAligned};
}

}  // namespace glassbox::emu

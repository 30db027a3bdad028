#include "ir/run/sparse_memory.h"

#include "ir/bits.h"

namespace glassbox::ir {

SparseMemory::SparseMemory() { tlb_->emptyFreshMemory(); }

void SparseMemory::clear() {
    for (const auto& [address, bytes] : pages_) {
        tlb_->empty(TlbTable::dataIndex(address));
    }
    pages_.clear();
    ports_.clear();
    fault_.reset();
}

u8* SparseMemory::find(u64 address, u16 space) {
    if (space == Space::kPort) {
        return &ports_[static_cast<u16>(address)];
    }
    const u64 page = address & ~kPageOffsetMask;
    if (pages_.size() == kMaxPages && !pages_.contains(page)) {
        return nullptr;
    }
    u8* host = pages_[page].data();
    tlb_->data[TlbTable::dataIndex(page)] = {reinterpret_cast<u64>(host) - page, page, page, page};
    return host + (address - page);
}

AccessResult SparseMemory::access(const Access& access, void* data) {
    std::array<u8*, sizeof(Bits)> places{};
    for (unsigned byte = 0; byte < access.bytes; ++byte) {
        places[byte] = access.isAligned() ? find(access.address + byte, access.mode.space) : nullptr;
        if (places[byte] == nullptr) {
            fault_ = access;
            fault_->address &= lowMask(access.mode.space == Space::kPort ? PtrIo.bits() : Ptr.bits());
            return AccessResult::Faulted;
        }
    }
    for (unsigned byte = 0; byte < access.bytes; ++byte) {
        u8& own = static_cast<u8*>(data)[byte];
        if (access.isStore) {
            *places[byte] = own;
        } else {
            own = *places[byte];
        }
    }
    return AccessResult::Done;
}

}  // namespace glassbox::ir

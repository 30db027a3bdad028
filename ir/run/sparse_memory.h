#pragma once

#include <map>
#include <memory>
#include <optional>

#include "ir/access.h"
#include "ir/tlb_table.h"

namespace glassbox::ir {

// Memory for a region that has no machine around it. It is zero until it is written. A `ptr` and a `ptr.phys`
// reach the same bytes, and ports are bytes of their own.
class SparseMemory final : public MemoryPort {
public:
    static constexpr unsigned kMaxPages = 4096;

    SparseMemory();

    // An access faults if it breaks its alignment, or would touch one page more than kMaxPages.
    AccessResult access(const Access& access, void* data) override;
    bool accessQuietly(const Access& request, void* data) override {
        return access(request, data) == AccessResult::Done;
    }
    void refresh() override {}

    void clear();
    TlbTable& tlb() { return *tlb_; }
    const std::optional<Access>& fault() const { return fault_; }

private:
    u8* find(u64 address, u16 space);

    std::unique_ptr<TlbTable> tlb_ = std::make_unique<TlbTable>();
    std::map<u64, std::array<u8, kPageSize>> pages_;
    std::map<u16, u8> ports_;
    std::optional<Access> fault_;
};

}  // namespace glassbox::ir

#include "emu/time/page_keeper.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "emu/host/disk_parts.h"

namespace glassbox::emu {

using Pages = std::remove_const_t<PageKeeper::Copy::element_type>;

PageKeeper::PageKeeper(Machine& machine, bool tracksWrites)
    : machine_(machine),
      ram_(machine.bus().ram()),
      base_(std::make_shared<Pages>(frameAt(ram_.size()))),
      isTracking_(tracksWrites) {
    suspectAll();
    if (tracksWrites) {
        ram_.trackWrites([this](PageFrame frame) { written_.push_back(frame); });
        machine.executor().dropCaches();
        take();
    }
}

void PageKeeper::suspectAll() {
    written_.resize(base_->size());
    std::iota(written_.begin(), written_.end(), 0);
}

void PageKeeper::stopTracking() {
    if (isTracking_) {
        forgetWrites();
        ram_.trackWrites({});
        isTracking_ = false;
        suspectAll();
    }
}

PageKeeper::Copy PageKeeper::take() {
    if (!written_.empty()) {
        const auto pages = std::make_shared<Pages>(*base_);
        for (const PageFrame frame : written_) {
            const std::span held = ram_.view(u64{frame} * ir::kPageSize, ir::kPageSize);
            if (const Page* old = (*pages)[frame].get(); old != nullptr && std::ranges::equal(*old, held)) {
                continue;
            }
            const auto page = isAllZeros(held) ? nullptr : std::make_shared<Page>();
            if (page) {
                std::ranges::copy(held, page->begin());
            }
            (*pages)[frame] = page;
        }
        base_ = pages;
        forgetWrites();
    }
    return base_;
}

void PageKeeper::putBack(const Copy& copy) {
    for (const PageFrame frame : written_) {
        putBack(frame, (*copy)[frame].get());
    }
    for (PageFrame frame = 0; copy != base_ && frame < copy->size(); ++frame) {
        if ((*copy)[frame] != (*base_)[frame]) {
            putBack(frame, (*copy)[frame].get());
        }
    }
    base_ = copy;
    forgetWrites();
}

// Only what differs is written, so that code which shares a page with data keeps its translation.
void PageKeeper::putBack(PageFrame frame, const Page* page) {
    constexpr u64 kPartBytes = 64;
    static constexpr Page kZeros{};
    const u8* wanted = (page != nullptr ? *page : kZeros).data();
    for (u64 offset = 0; offset < ir::kPageSize; offset += kPartBytes) {
        const u64 place = u64{frame} * ir::kPageSize + offset;
        if (std::memcmp(ram_.view(place, kPartBytes).data(), wanted + offset, kPartBytes) != 0) {
            std::memcpy(ram_.revert(place, kPartBytes).data(), wanted + offset, kPartBytes);
        }
    }
}

void PageKeeper::forgetWrites() {
    if (!isTracking_) {
        return;
    }
    for (const PageFrame frame : written_) {
        ram_.markUnwritten(frame);
    }
    machine_.executor().revokeWrites(written_);
    written_.clear();
}

}  // namespace glassbox::emu

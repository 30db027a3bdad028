#include "emu/time/page_store.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace glassbox::emu {

using ir::kPageSize;

namespace {
constexpr std::array<u8, kPageSize> kBlankPage{};
}  // namespace

u8* PageStore::contents(u32 slot) const {
    return chunks_[(slot - 1) / kSlotsPerChunk].data() + (slot - 1) % kSlotsPerChunk * kPageSize;
}

std::span<const u8> PageStore::inRam(PageFrame frame) const {
    return ram_.view(frame * kPageSize, kPageSize);
}

PageStore::Page PageStore::copy(PageFrame frame) {
    if (std::memcmp(inRam(frame).data(), kBlankPage.data(), kPageSize) == 0) {
        return {frame, kZeros};
    }
    if (vacant_.empty()) {
        if (slotCount_ % kSlotsPerChunk == 0) {
            chunks_.emplace_back(kSlotsPerChunk * kPageSize, ir::HostMemory::Pages::Huge);
        }
        vacant_.push_back(++slotCount_);
    }
    const u32 slot = vacant_.back();
    vacant_.pop_back();
    std::memcpy(contents(slot), inRam(frame).data(), kPageSize);
    return {frame, slot};
}

// Only the part that differs is written, so that code beside data stays translated.
void PageStore::put(Page page) {
    constexpr u64 kGrain = 64;
    const u8* wanted = page.slot == kZeros ? kBlankPage.data() : contents(page.slot);
    const auto isSameAt = [&, held = inRam(page.frame).data()](u64 offset) {
        return std::memcmp(wanted + offset, held + offset, kGrain) == 0;
    };
    u64 begin = 0, end = kPageSize;
    while (begin != end && isSameAt(begin)) {
        begin += kGrain;
    }
    while (begin != end && isSameAt(end - kGrain)) {
        end -= kGrain;
    }
    std::copy(wanted + begin, wanted + end, ram_.revert(page.frame * kPageSize + begin, end - begin).begin());
    release(page);
}

void PageStore::release(Page page) {
    if (page.slot != kZeros) {
        vacant_.push_back(page.slot);
    }
}

void PageStore::swap(Set& pages) {
    for (Page& page : pages) {
        put(std::exchange(page, copy(page.frame)));
    }
}

void PageStore::putBack(Set& pages) {
    for (const Page page : std::exchange(pages, {})) {
        put(page);
    }
}

void PageStore::release(Set& pages) {
    for (const Page page : std::exchange(pages, {})) {
        release(page);
    }
}

PageStore::Set PageStore::merge(Set& preferred, Set& others) {
    Set merged;
    auto other = others.begin();
    for (const Page page : preferred) {
        for (; other != others.end() && other->frame <= page.frame; ++other) {
            if (other->frame == page.frame) {
                release(*other);
            } else {
                merged.push_back(*other);
            }
        }
        merged.push_back(page);
    }
    merged.insert(merged.end(), other, others.end());
    preferred = others = {};
    return merged;
}

bool PageStore::has(const Set& pages, PageFrame frame) {
    return std::ranges::binary_search(pages, frame, {}, &Page::frame);
}

}  // namespace glassbox::emu

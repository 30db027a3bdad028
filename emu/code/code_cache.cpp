#include "emu/code/code_cache.h"

#include <atomic>
#include <utility>

namespace glassbox::emu {

namespace {

constexpr std::size_t kAllocationOverhead = 24;
// Room for the blocks that are added before a full cache is noticed: a region's worth.
constexpr std::size_t kBlockMemorySlack = 16 << 20;

template <typename Element>
std::size_t footprint(const std::vector<Element>& elements) {
    return elements.empty() ? 0 : elements.capacity() * sizeof(Element) + kAllocationOverhead;
}

}  // namespace

CodeCache::CodeCache(std::size_t bytes, Ram& ram, Tlb& tlb, ExecutionStats& stats, Closers closers)
    : limit_(bytes),
      ram_(ram),
      tlb_(tlb),
      stats_(stats),
      closers_(std::move(closers)),
      frames_(ram.size()),
      blockMemory_(bytes + kBlockMemorySlack, ir::HostMemory::Pages::Huge),
      entryPoints_(kMaxPages * ir::kPageSize * sizeof(u32)) {}

CodePage* CodeCache::find(PageFrame frame, CodeKey key) const {
    if (const CodeFrame* record = frames_.find(frame)) {
        for (const auto& page : record->pages) {
            if (page->key == key) {
                return page.get();
            }
        }
    }
    return nullptr;
}

CodePage& CodeCache::page(PageFrame frame, const CodeSpace& space) {
    if (CodePage* found = find(frame, space.key)) {
        return *found;
    }
    CodeFrame* record = frames_.find(frame);
    if (record == nullptr) {
        record = &frames_.add(frame);
        charge(sizeof(CodeFrame));
    }

    CodePage& page = *record->pages.emplace_back(std::make_unique<CodePage>(CodePage{{space}}));
    page.bytes = ram_.view(u64{frame} << ir::kPageShift, ir::kPageSize);
    page.patched = record->patched.bitmap();
    page.frame = frame;
    page.id = 2 * pages_.size() + 1;  // Odd, so that no link key equals the 0 of an empty TLB entry.
    page.entryPoints = entryPoints_.as<u32>() + entryPointsUsed_;
    entryPointsUsed_ += ir::kPageSize >> space.alignmentLog2;
    pages_.push_back(&page);
    charge(sizeof page);
    return page;
}

void CodeCache::noteTranslated(const CodePage& page, CodeRange range) {
    CodeFrame& record = *frames_.find(page.frame);
    record.translated.add(page.addressOf(range.begin), range.end);
    record.overwrites = 0;
    record.writes = 0;
    if (!record.watched) {
        record.watched = true;
        tlb_.revokeWrites(page.frame);
    }
}

void* CodeCache::allocateBlock(std::size_t steps) {
    if (steps < spareBlocks_.size() && !spareBlocks_[steps].empty()) {
        BasicBlock* spare = spareBlocks_[steps].back();
        spareBlocks_[steps].pop_back();
        return spare;
    }
    charge(2 * (sizeof(void*) + sizeof(u16)));  // Its place in a page's lists.
    const std::size_t bytes = sizeof(BasicBlock) + steps * sizeof(ir::Step);
    charge(bytes);
    return blockMemory_.data() + std::exchange(blockBytes_, blockBytes_ + bytes);
}

// The block may be running, but none is added until it has stopped. One that a job points at is not reused.
void CodeCache::retire(BasicBlock& block) {
    ++dropCount_;
    block.pageId = 0;
    if (block.job == nullptr) {
        const std::size_t steps = block.program.steps.size();
        spareBlocks_.resize(std::max(spareBlocks_.size(), steps + 1));
        spareBlocks_[steps].push_back(&block);
    }
}

BasicBlock& CodeCache::add(CodePage& page, const BasicBlock& block) {
    static_assert(std::is_trivially_destructible_v<BasicBlock>);
    noteTranslated(page, block.range);
    if (block.reliesOnPatchedBytes) {
        frames_.find(page.frame)->patched.forget(page.addressOf(block.range.begin), block.range.end);
    }
    auto* kept = new (allocateBlock(block.program.steps.size())) BasicBlock{block};
    auto* steps = reinterpret_cast<ir::Step*>(kept + 1);
    kept->program.steps = {
        steps, std::uninitialized_copy(block.program.steps.begin(), block.program.steps.end(), steps)};
    kept->pageId = page.id;
    kept->isCompiled = page.entryAt(block.range.begin) != 0;

    const auto index = static_cast<std::ptrdiff_t>(page.blockIndex(block.range.begin));
    page.blockOffsets.insert(page.blockOffsets.begin() + index, block.range.begin);
    page.blocks.insert(page.blocks.begin() + index, kept);
    return *kept;
}

void CodeCache::setEntry(CodePage& page, u16 offset, u32 gate) {
    // A CPU that runs apart may be reading it.
    std::atomic_ref{page.entryPoints[offset >> page.alignmentLog2]}.store(gate, std::memory_order_release);
    if (BasicBlock* block = page.blockAt(offset)) {
        block->isCompiled = gate != 0;
    }
}

void CodeCache::close(CodePage& page, const ir::Jit::Entry& entry) const {
    setEntry(page, entry.offset, 0);
    closers_.close(entry.gate);
}

void CodeCache::unlinkClosed(CodePage& page) const {
    std::erase_if(page.incomingLinks, [&](const IncomingLink& incoming) {
        const bool isClosed = page.entryAt(incoming.offset) == 0;
        if (isClosed) {
            closers_.unlink(incoming.link);
        }
        return isClosed;
    });
}

void CodeCache::releaseEntries(CodePage& page, const CompiledRegion& successor) {
    const auto release = [&](const ir::Jit::Entry& entry) {
        const bool isTaken = successor.hasEntry(entry.offset);
        if (isTaken) {
            close(page, entry);
        }
        return isTaken;
    };
    for (CompiledRegion& old : page.regions) {
        std::erase_if(old.entries, release);
    }
    unlinkClosed(page);
}

void CodeCache::add(CodePage& page, CompiledRegion region) {
    for (const RegionPlan::Run& run : region.plan.runs) {
        noteTranslated(region.plan.pageOf(run, page), run.range);
    }
    for (const RegionPlan::FarPage& far : region.plan.farPages) {
        if (std::ranges::count(far.page->borrowers, &page) == 0) {
            far.page->borrowers.push_back(&page);
        }
    }
    if (rulesOf(region.tier).mergesRegions) {
        releaseEntries(page, region);
    }
    std::erase_if(region.entries,
                  [&](const ir::Jit::Entry& entry) { return page.entryAt(entry.offset) != 0; });
    for (const ir::Jit::Entry& entry : region.entries) {
        setEntry(page, entry.offset, entry.gate);
    }
    charge(2 * sizeof region + footprint(region.plan.runs) + 2 * footprint(region.plan.farPages) +
           footprint(region.plan.calls) + footprint(region.entries));
    if (page.regions.capacity() == 0) {  // Until now, its entry points took no host memory.
        charge(sizeof(u32) * ir::kPageSize >> page.alignmentLog2);
    }
    page.regions.push_back(std::move(region));
}

void CodeCache::noteLink(CodePage& page, IncomingLink link) {
    page.incomingLinks.push_back(link);
    charge(2 * sizeof link);
}

void CodeCache::clear() {
    ++dropCount_;
    recent_.clear();
    frames_.clear();
    blockBytes_ = 0;
    spareBlocks_.clear();
    pages_.clear();
    entryPoints_.clear();
    entryPointsUsed_ = 0;
    bytesHeld_ = jitBytes_ = 0;
    isFull_ = false;
}

void CodeCache::charge(std::size_t bytes) {
    bytesHeld_ += bytes;
    isFull_ |= bytesHeld_ + jitBytes_ > limit_ || pages_.size() >= kMaxPages;
}

void CodeCache::noteJitUse(std::size_t bytes, bool hasRunOut) {
    jitBytes_ = bytes;
    isFull_ |= hasRunOut || bytesHeld_ + jitBytes_ > limit_;
}

bool CodeCache::watches(PageFrame frame) const {
    const CodeFrame* record = frames_.find(frame);
    return record != nullptr && record->watched;
}

bool CodeCache::isDisturbedBy(PageFrame frame, unsigned begin, unsigned end) const {
    const CodeFrame* record = frames_.find(frame);
    return record != nullptr && record->watched && record->isDisturbedBy(begin, end);
}

bool CodeCache::noteHarmlessWrite(PageFrame frame, unsigned begin, unsigned end) {
    CodeFrame* record = frames_.find(frame);
    if (record == nullptr || !record->watched || record->isDisturbedBy(begin, end)) {
        return false;
    }
    record->patched.noteWrite(begin, end);
    ++record->writes;
    return true;
}

void CodeCache::dropRegions(CodePage& page, const std::function<bool(const CompiledRegion&)>& isStale) const {
    std::erase_if(page.regions, [&](const CompiledRegion& region) {
        if (!isStale(region)) {
            return false;
        }
        for (const ir::Jit::Entry& entry : region.entries) {
            close(page, entry);
        }
        return true;
    });
    unlinkClosed(page);
}

// A region that has borrowed any of the page goes too, so the page need not remember which bytes those were.
void CodeCache::drop(CodePage& page, unsigned begin, unsigned end) {
    end = page.endOfPointers(end);
    dropRegions(page, [&](const CompiledRegion& region) { return region.overlaps(begin, end); });
    for (CodePage* borrower : std::exchange(page.borrowers, {})) {
        dropRegions(*borrower, [&](const CompiledRegion& region) {
            return std::ranges::count(region.plan.farPages, &page, &RegionPlan::FarPage::page) != 0;
        });
    }
    page.blockOffsets.clear();
    std::erase_if(page.blocks, [&](BasicBlock* block) {
        if (block->range.overlaps(begin, end)) {
            retire(*block);
        }
        return block->pageId == 0;
    });
    for (const BasicBlock* block : page.blocks) {
        page.blockOffsets.push_back(block->range.begin);
    }
}

void CodeCache::noteWrite(PageFrame frame, unsigned begin, unsigned end) {
    if (!watches(frame) || noteHarmlessWrite(frame, begin, end)) {
        return;
    }
    CodeFrame& record = *frames_.find(frame);
    record.patched.noteWrite(begin, end);
    if (record.hasCodeRelyingOn(begin, end)) {
        record.patched.noteOverwrite(begin, end);
    }
    const bool overAllowance = record.writes++ >= record.writeAllowance;
    if (overAllowance || ++record.overwrites >= kOverwritesUntilForgotten) {
        // Where code and busy data really share the frame, retranslation becomes ever rarer.
        record.writeAllowance = overAllowance ? record.writeAllowance * 4 : kFirstWriteAllowance;
        begin = 0;
        end = ir::kPageSize;
    }
    ++stats_.codeInvalidations;
    record.translated = {};
    for (const auto& page : record.pages) {
        page->patched = record.patched.bitmap();
        drop(*page, begin, end);
        for (const BasicBlock* block : page->blocks) {
            record.translated.add(page->addressOf(block->range.begin), block->range.end);
        }
        for (const CompiledRegion& region : page->regions) {
            for (const RegionPlan::Run& run : region.plan.runs) {
                if (run.page == 0) {
                    record.translated.add(page->addressOf(run.range.begin), run.range.end);
                }
            }
        }
    }
    record.watched = !record.translated.empty();
}

}  // namespace glassbox::emu

#pragma once

#include <functional>

#include "emu/base/execution_stats.h"
#include "emu/code/code_page.h"
#include "emu/code/patched_bytes.h"
#include "emu/memory/frame_watch.h"
#include "emu/memory/page_bitmap.h"
#include "emu/memory/tlb.h"

namespace glassbox::emu {

// Holds translated code by physical frame and code key, and drops what a write to its bytes outdates.
class CodeCache final : public CodeWatch {
public:
    // The ways into a region's code, which are undone when it is dropped.
    struct Closers {
        std::function<void(ir::Jit::Link)> unlink;
        std::function<void(u32 gate)> close;
    };

    CodeCache(std::size_t bytes, Ram& ram, Tlb& tlb, ExecutionStats& stats, Closers closers);

    // A page stays where it is until clear(), since TLB entries point at it.
    CodePage& page(PageFrame frame, const CodeSpace& space);
    CodePage& page(u32 id) const { return *pages_[id / 2]; }
    CodePage* find(PageFrame frame, CodeKey key) const;
    // A shortcut to blocks that were noted lately. Going through their pages misses the host's caches several
    // times.
    // It may be another block, or null.
    BasicBlock* const& recent(u32 pageId, unsigned offset) const {
        return recent_.as<BasicBlock*>()[recentIndex(pageId, offset)];
    }
    void noteRecent(BasicBlock& block) {
        recent_.as<BasicBlock*>()[recentIndex(block.pageId, block.range.begin)] = &block;
    }
    // Keeps a copy of the block and its program. Until clear() its address holds a block: once it has been
    // dropped, perhaps another.
    BasicBlock& add(CodePage& page, const BasicBlock& block);
    void add(CodePage& page, CompiledRegion region);
    void noteLink(CodePage& page, IncomingLink link);

    void clear();
    // Drops the code that was made from these bytes.
    void drop(CodePage& page, unsigned begin, unsigned end);
    // A pointer to a block that was taken earlier still holds while this stays the same.
    u64 dropCount() const { return dropCount_; }
    // The JIT's memory counts against the same limit.
    void noteJitUse(std::size_t bytes, bool hasRunOut);
    // It can take only a little more, and must be cleared soon.
    bool isFull() const { return isFull_; }

    bool watches(PageFrame frame) const override;
    bool isDisturbedBy(PageFrame frame, unsigned begin, unsigned end) const override;
    void noteWrite(PageFrame frame, unsigned begin, unsigned end) override;
    bool noteHarmlessWrite(PageFrame frame, unsigned begin, unsigned end) override;

private:
    static constexpr std::size_t kMaxPages = 1 << 15;
    static constexpr unsigned kRecentBlocks = 1 << 17;
    // A frame whose code is overwritten this often, with none translated in between, has become data.
    static constexpr unsigned kOverwritesUntilForgotten = 4;
    // So has one that takes this many other writes, unless its code comes back afterwards.
    static constexpr u32 kFirstWriteAllowance = 256;

    struct CodeFrame {
        bool isDisturbedBy(unsigned begin, unsigned end) const {
            return hasCodeRelyingOn(begin, end) || writes >= writeAllowance;
        }
        bool hasCodeRelyingOn(unsigned begin, unsigned end) const {
            const PageBitmap* loaded = patched.bitmap();
            return loaded != nullptr ? translated.overlapsBeyond(*loaded, begin, end)
                                     : translated.overlaps(begin, end);
        }

        std::vector<std::unique_ptr<CodePage>> pages;  // One for each key.
        PageBitmap translated;
        PatchedBytes patched;
        bool watched = false;
        unsigned overwrites = 0;
        u64 writes = 0;
        u64 writeAllowance = kFirstWriteAllowance;
    };

    static unsigned recentIndex(u32 pageId, unsigned offset) {
        // Blocks of one page stay close together, and an odd stride scatters the pages.
        constexpr unsigned kPageStride = 1237;
        return (pageId * kPageStride + offset / 2) % kRecentBlocks;
    }
    static void setEntry(CodePage& page, u16 offset, u32 gate);
    void close(CodePage& page, const ir::Jit::Entry& entry) const;
    void unlinkClosed(CodePage& page) const;
    void dropRegions(CodePage& page, const std::function<bool(const CompiledRegion&)>& isStale) const;
    void releaseEntries(CodePage& page, const CompiledRegion& successor);
    void* allocateBlock(std::size_t steps);
    void charge(std::size_t bytes);
    void retire(BasicBlock& block);
    void noteTranslated(const CodePage& page, CodeRange range);

    std::size_t limit_;
    Ram& ram_;
    Tlb& tlb_;
    ExecutionStats& stats_;
    Closers closers_;
    FrameMap<CodeFrame> frames_;
    ir::HostMemory blockMemory_;
    std::size_t blockBytes_ = 0;
    std::vector<std::vector<BasicBlock*>> spareBlocks_;  // Dropped ones, by the length of their programs.
    std::vector<CodePage*> pages_;
    ir::HostMemory recent_{kRecentBlocks * sizeof(void*), ir::HostMemory::Pages::Huge};
    ir::HostMemory entryPoints_;
    std::size_t entryPointsUsed_ = 0;
    std::size_t bytesHeld_ = 0;
    std::size_t jitBytes_ = 0;
    u64 dropCount_ = 0;
    bool isFull_ = false;
};

}  // namespace glassbox::emu

#pragma once

#include <exception>
#include <list>

#include "emu/code/code_page.h"
#include "emu/processor/cpu.h"
#include "ir/jit/jit.h"
#include "ir/passes/optimiser.h"

namespace glassbox::emu {

// As much of a page as a region needs, so that the guest can run on while it is compiled.
struct PageCopy {
    // From the start of each run. DiskCache knows a region by those, as many functions begin alike.
    static constexpr std::size_t kLeastBytes = 32;

    PageCopy() {}  // NOLINT: `= default` would have the bytes zeroed.

    std::array<u8, ir::kPageSize> bytes;
    std::unique_ptr<PageBitmap> patched;
    CodeText text;
};

// A region on its way to host code.
struct CompileJob {
    CompileJob(const Cpu& itsCpu, CodePage& itsPage, RegionPlan itsPlan, Tier itsTier);

    // Whether the pages still have the bytes that it relies on, and no breakpoint among them.
    bool isUpToDate() const;

    const Cpu& cpu;
    RegionPlan plan;
    std::vector<PageCopy> copies;  // As the plan numbers its pages.
    Tier tier;

    // These are not the compiler's to touch.
    CodePage& page;
    u64 address;  // Of the entry, where it was mapped at the time.

    std::vector<BasicBlock*> blocks;  // Those that point here.
    unsigned reminders = 0;
    std::list<CompileJob>::iterator place;
    bool isWaiting = true;  // The CompileThread keeps it, under its lock.

    // The outcome. With none of the first three, the region is beyond the JIT's limits.
    std::optional<ir::Jit::Compiled> compiled;
    bool ranOutOfRoom = false;
    std::exception_ptr failure;
    unsigned instructions = 0;
    Nanoseconds duration{};
    std::size_t bytesHeld = 0;  // By the JIT, afterwards.
};

class DiskCache;

// Lifts, optimises and emits. It serves one thread at a time.
class Compiler {
public:
    Compiler(ir::Jit& jit, ir::PassSet passes, bool verifies, DiskCache* disk)
        : jit_(jit), disk_(disk), optimiser_(passes, verifies) {}

    void perform(CompileJob& job) noexcept;

private:
    std::optional<ir::Jit::Compiled> emit(const CompileJob& job, const ir::Jit::Origin& origin);

    ir::Jit& jit_;
    DiskCache* const disk_;
    flat::Words record_;
    ir::Optimiser optimiser_;
    ir::Region region_;
    std::vector<const CodeText*> texts_;
};

}  // namespace glassbox::emu

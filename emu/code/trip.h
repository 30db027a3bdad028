#pragma once

#include <atomic>

#include "emu/code/code_finder.h"
#include "emu/code/spin_watch.h"
#include "emu/code/torn_stores.h"

namespace glassbox::emu {

// A CPU's run apart, on a thread that does not have the floor. Crew explains the terms.
//
// It runs code that is ready, on memory that its own TLB table has, and changes nothing but the CPU and that
// memory. An instruction that needs more is given up as if it had not begun, and the trip ends before it.
class Trip final : private ir::MemoryPort {
public:
    struct Report {
        u64 steps = 0;
        i64 lead = 0;             // How many steps of time it has taken.
        bool hasGivenUp = false;  // The instruction at pc needs the floor.
        bool isLong = false;      // It has paused for a sample.
        bool spins = false;
        std::optional<ir::Jit::Link> unlinkedExit;
        std::vector<RamPatch> tornStores;
    };

    Trip(Cpu& cpu, CodeFinder& finder, CodeStore& store, MappingCache& mappings, ExecutionStats& stats,
         SpinWatch& spinWatch);

    // For the interpreter: a trip runs only the blocks that it has been shown.
    void noteBlock(const BasicBlock& block);
    bool hasBlock() const { return findBlock() != nullptr; }

    // With the floor. The CPU has entered its space, and has been granted its steps.
    void begin(Usher& usher, i64 stepsUntilSample);
    // Without it. It soon returns once the flag is set.
    void run(const std::atomic<bool>& isRecalled);
    // With it again, on any thread.
    Report end();

private:
    struct KnownBlock {
        u32 pageId = 0;
        u16 offset = 0;
        const ir::Program* program = nullptr;
    };
    static constexpr unsigned kKnownBlocksLog2 = 12;

    static unsigned indexOf(u32 pageId, u16 offset) {
        return hashedIndex(mixedWith(pageId, offset), kKnownBlocksLog2);
    }
    const ir::Program* findBlock() const;
    u32 findGate() const;
    // Each returns whether the trip can go on.
    bool runBlock();
    bool runGenerated();
    bool conclude(ir::Stop stop, bool mayHaveStored);

    ir::AccessResult access(const ir::Access&, void*) override { return ir::AccessResult::Watched; }
    bool accessQuietly(const ir::Access&, void*) override { return false; }
    void refresh() override {}

    Cpu& cpu_;
    ir::Context& context_;
    CodeFinder& finder_;
    CodeStore& store_;
    JitParts* const jit_;
    MappingCache& mappings_;
    ExecutionStats& stats_;
    SpinWatch& spinWatch_;
    ir::Meter meter_;
    ir::jit::Lane lane_{meter_};
    TornStores tornStores_;
    std::vector<KnownBlock> knownBlocks_;
    u64 knownAtDropCount_ = 0;

    // Of the trip in hand.
    Tlb::SpaceId table_{};
    ir::MemoryPort* usualMemory_ = nullptr;
    u64 firstStep_ = 0, firstPc_ = 0;
    i64 stepsUntilSample_ = 0, stepsBetweenLooks_ = 0;
    Nanoseconds duration_{0};
    bool mayHaveStored_ = false;
    Report report_;
};

}  // namespace glassbox::emu

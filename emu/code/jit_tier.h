#pragma once

#include "emu/code/code_cache.h"
#include "emu/code/compile_thread.h"
#include "emu/code/executor.h"
#include "emu/code/region_former.h"

namespace glassbox::emu {

// Has warm blocks compiled and hot regions formed again, runs generated code, and links its exits as they are
// taken.
class JitTier {
public:
    JitTier(const Cpu& cpu, CodeCache& cache, const EngineOptions& options, ExecutionStats& stats,
            const Executor::CompileListener& listener);

    // Whether the block has run often enough. That takes less while the second thread has time to spare.
    bool isWarm(const BasicBlock& block) const {
        const bool isEager = thread_ && jobsAway_ < kMostJobsWhileEager && block.job == nullptr;
        return block.heat * (isEager ? kEagerness : 1) >= compileAfter_;
    }
    // For a warm block. Its code is entered in the page now, or by a later
    // collect().
    void compile(const Cpu& cpu, CodePage& page, BasicBlock& entry, const RegionFormer::BlockSource& source);
    // Code that takes a single step, or 0. It is neither kept nor linked to.
    u32 compileInstruction(const Cpu& cpu, CodePage& page, u16 offset);
    // Generated code pauses for a sample after so many steps.
    i64 stepsPerSample() const { return kStepsPerSample * sampleWeight_; }
    // It has paused at this place. Returns how many steps to interpret from here, for their counts.
    i64 noteSample(const Cpu& cpu, CodePage& page, u16 offset, const RegionFormer::PageSource& pages);
    // Enters the regions that have been compiled meanwhile, and returns whether there were any.
    bool collect() {
        const bool hasAny = thread_ && thread_->hasFinished();
        if (hasAny) {
            install(thread_->takeFinished());
        }
        return hasAny;
    }

    // Links the exit just taken, if any, to the code at `offset`, which it led to.
    void linkLastExit(CodePage& page, u16 offset);
    bool hasExitToLink() const { return lastExit_.has_value(); }
    void forgetLastExit() { lastExit_.reset(); }
    // See Dispatcher::runGenerated() for why it is inline.
    [[gnu::always_inline]] ir::Stop run(ir::Context& context, u32 code, i64 reserve) {
        const ir::Meter::Span span{stats_.meter, ir::Activity::GeneratedCode};
        const i64 countdown = context.stepCountdown();
        const ir::Jit::Result result = jit_.run(context, code, reserve, stepsPerSample());
        lastExit_ = result.unlinked;
        ++stats_.generatedEntries;
        stats_.generatedSteps += countdown - context.stepCountdown();
        ++stats_.exits[static_cast<unsigned>(result.stop)];
        return result.stop;
    }

    void setAlignment(unsigned alignmentLog2) { jit_.setAlignment(alignmentLog2); }
    void unlink(u32 link) { jit_.unlink(link); }
    void close(u32 gate) { jit_.close(gate); }
    void clear();
    std::size_t bytesHeld() const { return bytesHeld_; }
    // Nothing more can be compiled until clear().
    bool isFull() const { return isFull_; }

private:
    using Jobs = CompileThread::Jobs;
    static constexpr i64 kStepsPerSample = 1 << 16;
    static constexpr std::size_t kMostJobsWhileEager = 64;
    static constexpr u64 kEagerness = 6;

    void formAgain(const Cpu& cpu, CodePage& page, CompiledRegion& region,
                   const RegionFormer::PageSource& pages);
    void submit(Jobs jobs);
    void remind(CompileJob& job);
    void account(const CompileJob& job);
    void install(Jobs jobs);

    CodeCache& cache_;
    ExecutionStats& stats_;
    const Executor::CompileListener& listener_;
    u32 compileAfter_;
    RegionFormer former_;
    ir::Jit jit_;
    std::unique_ptr<Compiler> compiler_;
    std::unique_ptr<CompileThread> thread_;  // With none, compiling holds the guest up.
    std::size_t jobsAway_ = 0;
    std::size_t bytesHeld_ = 0;
    unsigned sampleWeight_ = 1;
    bool isFull_ = false;
    std::optional<ir::Jit::Link> lastExit_;
};

}  // namespace glassbox::emu

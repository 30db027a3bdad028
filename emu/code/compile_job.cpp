#include "emu/code/compile_job.h"

#include <stdexcept>

#include "emu/code/block_lifter.h"
#include "emu/code/disk_cache.h"

namespace glassbox::emu {

namespace {

// A region is made of blocks that were in the cache, so it loads all the bytes that were patched then.
bool holdsWhatWasReliedOn(const CodeText& now, const CodeText& then, CodeRange range) {
    if (now.patched == nullptr) {
        return std::equal(then.bytes.begin() + range.begin, then.bytes.begin() + range.end,
                          now.bytes.begin() + range.begin);
    }
    for (unsigned byte = range.begin; byte < range.end; ++byte) {
        if (!then.isPatched(byte) && (now.isPatched(byte) || now.bytes[byte] != then.bytes[byte])) {
            return false;
        }
    }
    return true;
}

}  // namespace

CompileJob::CompileJob(const Cpu& itsCpu, CodePage& itsPage, RegionPlan itsPlan, Tier itsTier)
    : cpu(itsCpu),
      plan(std::move(itsPlan)),
      copies(1 + plan.farPages.size()),
      tier(itsTier),
      page(itsPage),
      address((cpu.pc() & ~ir::kPageOffsetMask) + plan.entry()) {
    for (const RegionPlan::Run& run : plan.runs) {
        const CodePage& from = plan.pageOf(run, page);
        PageCopy& copy = copies[run.page];
        static_assert(PageCopy::kLeastBytes >= Lifter::kLongestInstruction);
        const std::size_t end = std::min<std::size_t>(run.range.end + PageCopy::kLeastBytes, ir::kPageSize);
        const u16 begin = from.bytesOf(run.range).begin;
        std::copy(from.bytes.begin() + begin, from.bytes.begin() + end, copy.bytes.begin() + begin);
        copy.text = from;
        copy.text.bytes = copy.bytes;
        if (from.patched != nullptr && !copy.patched) {
            copy.patched = std::make_unique<PageBitmap>(*from.patched);
        }
        copy.text.patched = copy.patched.get();
    }
}

bool CompileJob::isUpToDate() const {
    return std::ranges::all_of(plan.runs, [&](const RegionPlan::Run& run) {
        const CodePage& now = plan.pageOf(run, page);
        const CodeRange range = now.bytesOf(run.range);
        return holdsWhatWasReliedOn(now, copies[run.page].text, range) &&
               std::ranges::none_of(now.breakpoints,
                                    [&](u16 offset) { return range.overlaps(offset, offset + 1); });
    });
}

std::optional<ir::Jit::Compiled> Compiler::emit(const CompileJob& job, const ir::Jit::Origin& origin) {
    if (disk_ == nullptr || !disk_->beginRecord(job, record_)) {
        return jit_.compile(region_, origin);
    }
    std::optional<ir::Jit::Compiled> compiled = jit_.compile(region_, origin, record_);
    if (compiled && !record_.empty()) {
        disk_->keep(job, record_);
    }
    return compiled;
}

void Compiler::perform(CompileJob& job) noexcept {
    const auto started = std::chrono::steady_clock::now();
    try {
        texts_.clear();
        for (const PageCopy& copy : job.copies) {
            texts_.push_back(&copy.text);
        }
        const LiftedRegion lifted = liftRegion(job.cpu, texts_, job.plan, region_);
        job.instructions = lifted.instructions;
        optimiser_.run(region_);
        job.compiled = emit(job, {texts_[0]->id, texts_[0]->keyId, job.plan.entry(), lifted.resumes,
                                  rulesOf(job.tier).favoursLatency});
        job.ranOutOfRoom = !job.compiled;
    } catch (const std::length_error&) {  // The region has outgrown the IR, and stays with the interpreter.
        job.instructions = 0;
    } catch (...) {
        job.failure = std::current_exception();
    }
    job.bytesHeld = jit_.bytesHeld();
    job.duration = std::chrono::steady_clock::now() - started;
}

}  // namespace glassbox::emu

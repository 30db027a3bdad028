#include "emu/code/compile_job.h"

#include <stdexcept>

namespace glassbox::emu {

void Compiler::perform(CompileJob& job) noexcept {
    const auto started = std::chrono::steady_clock::now();
    try {
        job.instructions = liftRegion(*job.cpu, job.copy, job.plan, region_);
        optimiser_.run(region_);
        job.compiled = jit_.compile(region_);
        job.ranOutOfRoom = !job.compiled;
    } catch (const std::length_error&) {
        job.instructions = 0;
    } catch (...) {
        job.failure = std::current_exception();
    }
    job.bytesHeld = jit_.bytesHeld();
    job.duration = std::chrono::steady_clock::now() - started;
}

}  // namespace glassbox::emu

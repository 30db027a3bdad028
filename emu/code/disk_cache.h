#pragma once

#include "emu/code/compile_job.h"
#include "emu/code/engine_options.h"
#include "emu/code/record_file.h"

namespace glassbox::emu {

// Keeps compiled regions from one run to the next.
//
// A record is found by the code key, the entry's offset and the bytes there. It has all the guest's bytes
// that it was made from, and is used only if the page has the same. Whatever else a translation depends on,
// such as our own build and the CPU's model, names the file. Only regions that lie within a page are kept.
class DiskCache {
public:
    struct Loaded {
        RegionPlan plan;
        std::optional<ir::Jit::Compiled> compiled;  // Empty if the JIT is full.
    };

    DiskCache(const Cpu& cpu, ir::Jit& jit, const EngineOptions& options);

    // For the compiler's thread. The JIT's image comes between the two. The first says whether to go on.
    bool beginRecord(const CompileJob& job, flat::Words& record) const;
    void keep(const CompileJob& job, const flat::Words& record);

    // For the thread that runs code.
    std::optional<Loaded> load(const CodePage& page, u16 offset);

private:
    ir::Jit& jit_;
    RecordFile file_;
};

}  // namespace glassbox::emu

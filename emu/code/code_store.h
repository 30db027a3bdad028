#pragma once

#include <unordered_map>

#include "emu/code/promoter.h"
#include "emu/memory/mapping_cache.h"
#include "ir/hash.h"
#include "ir/interpreter/program_writer.h"

namespace glassbox::emu {

// The JIT, and the parts that keep it supplied.
struct JitParts {
    JitParts(const Cpu& cpu, CodeCache& cache, const EngineOptions& options, ExecutionStats& stats,
             DebugHooks& hooks);

    ir::Jit jit;
    CompileQueue queue;
    Promoter promoter;
};

// All the translated code of a machine, in every tier. Its CPUs share it, since they are of one model. It
// knows nothing of where any of them is.
class CodeStore {
public:
    struct KnownSpace {
        CodeSpace space;
        u32 keyId = 0;  // See Context::keyId. No key has 0.
    };

    CodeStore(Ram& ram, MappingCache& mappings, const EngineOptions& options, ExecutionStats& stats,
              DebugHooks& hooks);

    const EngineOptions& options() const { return options_; }
    CodeCache& cache() { return cache_; }
    // Null if the engine is the interpreter. They are made for the first CPU that asks.
    JitParts* jitPartsFor(const Cpu& cpu);

    // Null unless they have been made.
    JitParts* jitParts() { return jitParts_ ? &*jitParts_ : nullptr; }

    // That of the CPU's present key. A full store starts afresh here, so no code may be in use.
    const KnownSpace& spaceOf(const Cpu& cpu) {
        const CodeKey key = cpu.codeKey();
        KnownSpace& known = recentSpaces_[hashedIndex(static_cast<u64>(key), kRecentSpacesLog2)];
        if (known.space.key != key || known.keyId == 0 || cache_.isFull()) {
            known = learnSpace(cpu.codeSpaceOf(key));
        }
        return known;
    }
    // The code of a frame, which the CPU is about to run under its present key.
    CodePage& pageFor(const Cpu& cpu, PageFrame frame, const KnownSpace& known);
    // The CPU is in the page. The block is lifted if it is not there yet.
    BasicBlock& blockAt(const Cpu& cpu, CodePage& page, u16 offset);
    // Lifts the blocks of the regions that lack them, with counts that agree with their plans.
    void restoreBlocks(const Cpu& cpu, CodePage& page);
    // A block that is not kept, and lasts until the next is lifted.
    BasicBlock liftOneStep(const Cpu& cpu, const CodePage& page, u16 offset);

    // Forgets all code, and the mappings that point at it.
    void clear();

private:
    static constexpr unsigned kRecentSpacesLog2 = 6;

    KnownSpace learnSpace(const CodeSpace& space);

    MappingCache& mappings_;
    const EngineOptions options_;
    ExecutionStats& stats_;
    DebugHooks& hooks_;
    CodeCache cache_;
    std::optional<JitParts> jitParts_;
    ir::Region scratch_;
    ir::ProgramWriter programWriter_;
    std::unordered_map<CodeKey, u32> keyIds_;
    std::array<KnownSpace, 1 << kRecentSpacesLog2> recentSpaces_;
};

}  // namespace glassbox::emu

#pragma once

#include <memory>

#include "emu/code/code_page.h"
#include "emu/code/ram_patch.h"
#include "emu/memory/mapping_cache.h"
#include "ir/interpreter/program_writer.h"

namespace glassbox::emu {

// An instruction with several stores may have made some of them when a trip gives it up. A replay does not
// begin that instruction at all, so it must be told of those bytes. This finds them, by going through the
// instruction on a copy of the CPU's state for as long as its TLB table has what it needs.
class TornStores final : private ir::MemoryPort {
public:
    // What memory now holds wherever the instruction at pc, which is in the page, may have stored.
    std::vector<RamPatch> find(Cpu& cpu, const CodeText& page, MappingCache& mappings);

private:
    ir::AccessResult access(const ir::Access& access, void* data) override;
    bool accessQuietly(const ir::Access&, void*) override { return false; }
    void refresh() override {}
    // Null unless the table has it.
    const u8* hostByte(const ir::Access& access, u64 address) const;

    ir::Region region_;
    ir::ProgramWriter writer_;
    std::unique_ptr<ir::Context> copy_ = std::make_unique<ir::Context>();
    const ir::TlbTable* table_ = nullptr;
    const u8* ram_ = nullptr;
    std::vector<RamPatch> patches_;
};

}  // namespace glassbox::emu

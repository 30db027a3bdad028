#include "emu/code/torn_stores.h"

#include <utility>

#include "emu/code/block_lifter.h"
#include "ir/interpreter/interpreter.h"

namespace glassbox::emu {

std::vector<RamPatch> TornStores::find(Cpu& cpu, const CodeText& page, MappingCache& mappings) {
    const ir::Context& context = cpu.context();
    CodeText text = page;
    text.key = cpu.codeKey();  // It may be a passing one.
    const u16 offset = context.pc & ir::kPageOffsetMask;
    liftAlone(cpu, text, offset, offset + 1, region_);
    const auto isStore = [](const ir::Inst& inst) {
        return inst.op == ir::Op::Store || inst.op == ir::Op::StoreIf;
    };
    if (std::ranges::none_of(region_.insts, isStore)) {
        return {};
    }
    table_ = context.tlb;
    ram_ = mappings.ram().unwatched();
    copy_->memory = this;
    copy_->tlb = copy_->otherTlb = &mappings.tlb().emptyTable();
    copy_->helpersAllowed = ir::HelpersAllowed::None;
    copy_->pc = context.pc;
    copy_->budget = 1;
    copy_->state = context.state;
    ir::interpret(writer_.write(region_), *copy_);
    return std::exchange(patches_, {});
}

const u8* TornStores::hostByte(const ir::Access& access, u64 address) const {
    if (access.mode.usesDataTlb()) {
        const u8* const host = table_->find(address, 1, access.needsWrite());
        return host != nullptr ? host : table_->victims.find(address, 1, access.needsWrite());
    }
    const ir::TlbTable::CodeEntry& entry = table_->code[ir::TlbTable::codeIndex(address)];
    const bool isThere =
        access.mode.space == ir::Space::kCode && entry.tag != 0 && (entry.tag ^ address) < ir::kPageSize;
    return isThere ? reinterpret_cast<const u8*>(address + entry.hostOffset) : nullptr;
}

// It stores nothing, so to name too many bytes does no harm.
ir::AccessResult TornStores::access(const ir::Access& access, void* data) {
    for (unsigned index = 0; index < access.bytes; ++index) {
        const u8* host = hostByte(access, access.address + index);
        if (host == nullptr) {
            return ir::AccessResult::Watched;
        }
        const u64 ramOffset = host - ram_;
        if (!access.isStore) {
            static_cast<u8*>(data)[index] = *host;
        } else if (!patches_.empty() &&
                   patches_.back().ramOffset + patches_.back().bytes.size() == ramOffset) {
            patches_.back().bytes.push_back(*host);
        } else {
            patches_.push_back({ramOffset, {*host}});
        }
    }
    return ir::AccessResult::Done;
}

}  // namespace glassbox::emu

#include "emu/memory/page_table_watch.h"

namespace glassbox::emu {

PageTableWatch::Table& PageTableWatch::watch(PageFrame frame) {
    if (Table* table = tables_.find(frame)) {
        return *table;
    }
    tlb_.revokeWrites(frame);
    return tables_.add(frame);
}

CacheEffect PageTableWatch::noteWalk(Tlb::SpaceId space, u64 address,
                                     std::span<const PageWalk::Descriptor> descriptors, bool transient) {
    constexpr u64 kTlbReach = ir::TlbTable::kDataEntries * ir::kPageSize;
    CacheEffect effect = CacheEffect::None;
    for (const PageWalk::Descriptor& descriptor : descriptors) {
        const PageFrame frame = frameAt(descriptor.ramOffset);
        Table* table = tables_.find(frame);
        if (table == nullptr) {
            table = &watch(frame);
            effect = CacheEffect::Disturbed;
        }
        const unsigned offset = descriptor.ramOffset & ir::kPageOffsetMask;
        const u64 index = offset >> std::countr_zero(descriptor.bytes);
        const u64 first = ((address >> descriptor.spanLog2) - index) << descriptor.spanLog2;
        const Use use{space, static_cast<u32>(first % kTlbReach), descriptor.bytes, descriptor.spanLog2,
                      transient};
        if (addUse(*table, use) == CacheEffect::Disturbed) {
            effect = CacheEffect::Disturbed;
        }
        table->live.add(offset, offset + descriptor.bytes);
        table->writesSinceWalk = 0;
    }
    return effect;
}

CacheEffect PageTableWatch::addUse(Table& table, const Use& use) {
    if (std::ranges::find(table.uses, use) != table.uses.end()) {
        return CacheEffect::None;
    }
    std::erase_if(table.uses, [&](const Use& old) { return !tlb_.exists(old.space); });
    table.uses.push_back(use);
    if (table.uses.size() <= tlb_.spaceCount()) {
        return CacheEffect::None;
    }
    dropEntries(table, table.uses.front(), 0, ir::kPageSize);
    table.uses.erase(table.uses.begin());
    return CacheEffect::Disturbed;
}

void PageTableWatch::dropEntries(const Table& table, const Use& use, unsigned begin, unsigned end) {
    if (!tlb_.exists(use.space)) {
        return;
    }
    for (u64 index = begin / use.descriptorBytes; index * use.descriptorBytes < end; ++index) {
        if (table.live.overlaps(index * use.descriptorBytes, (index + 1) * use.descriptorBytes)) {
            if (use.isTransient && use.spanLog2 > ir::kPageShift) {
                return tlb_.dropTransientOf(use.space);
            }
            tlb_.dropRange(use.space, use.firstAddress + (index << use.spanLog2), use.spanLog2);
        }
    }
}

bool PageTableWatch::isDisturbedBy(PageFrame frame, unsigned begin, unsigned end) const {
    const Table* table = tables_.find(frame);
    return table != nullptr &&
           (table->live.overlaps(begin, end) || (table->halfName != 0 && end > CommonHalves::kBegin) ||
            table->writesSinceWalk >= kWritesUntilForgotten);
}

void PageTableWatch::noteWrite(PageFrame frame, unsigned begin, unsigned end) {
    Table* table = tables_.find(frame);
    if (table == nullptr) {
        return;
    }
    if (table->writesSinceWalk++ >= kWritesUntilForgotten) {
        begin = 0;
        end = ir::kPageSize;
    }
    if (table->halfName != 0 && end > CommonHalves::kBegin) {
        table->halfName = 0;
        halfWritten_(frame);
    } else if (!table->live.overlaps(begin, end) && end - begin != ir::kPageSize) {
        return;
    }
    for (const Use& use : table->uses) {
        dropEntries(*table, use, begin, end);
    }
    table->live.remove(begin, end);
    if (table->live.empty() && table->halfName == 0) {
        tables_.remove(frame);
    }
}

}  // namespace glassbox::emu

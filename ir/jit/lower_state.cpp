#include <algorithm>
#include <utility>

#include "ir/jit/lowering.h"

namespace glassbox::ir::jit {

namespace {

void settleFlags(Lowering& l) {
    if (!l.path.flagsSettled) {
        l.runtime.emitSettleFlags();
        l.path.flagsSettled = true;
    }
}

void storeValue(Lowering& l, u32 offset, Value value) {
    const unsigned bytes = l.typeOf(value).bytes();
    const Registers::Scope scope = l.registers.openScope();
    if (const std::optional<i32> immediate = l.plan.immediate(value)) {
        l.a.mov(field(offset, bytes), *immediate);
    } else if (l.plan.deferredAs(value, Op::ICmp) != nullptr) {
        l.a.set(l.test(value), field(offset, bytes));
    } else {
        l.a.storeRegister(field(offset), l.useRegister(value), bytes);
    }
    l.registers.closeScope(scope);
}

void writeSlot(Lowering& l, SlotId slot, Value value) {
    const StateLayout& layout = l.runtime.layout;
    l.registers.vacate({slot});
    storeValue(l, slotOffset(layout.slots[slot]), value);
    if (slot == layout.floatFlags) {
        l.callSite(l.describeSite(Site::Kind::ClearFloatFlags));
    } else if (!layout.conditionFlags.has(slot)) {
        l.registers.noteStored(l.plan.root(value), slot);
    }
}

// Succeeds if each flag is a constant or comes from one comparison.
bool writeFlagsAsRecipe(Lowering& l, std::span<const StateEntry> entries) {
    FlagRecipe recipe;
    const Inst* comparison = nullptr;
    unsigned count = 0;
    for (const SlotId slot : l.runtime.layout.conditionFlags) {
        const Value value = std::ranges::find(entries, slot, &StateEntry::slot)->value;
        const Inst* source = l.plan.deferredAs(value, Op::ICmp);
        if (count == FlagRecipe::kMaxFlags) {
            return false;
        }
        if (const std::optional<u64> truth = l.plan.wordConstant(value)) {
            recipe.flags[count++] = *truth != 0 ? FlagRecipe::kTrue : FlagRecipe::kFalse;
        } else if (source != nullptr && (comparison == nullptr || comparison->args == source->args)) {
            comparison = source;
            recipe.flags[count++] = source->aux;
        } else {
            return false;
        }
    }
    if (comparison != nullptr) {
        recipe.bits = l.typeOf(comparison->args[0]).bits();
        if (recipe.bits == 1) {
            return false;
        }
        storeValue(l, kFlagOperands, comparison->args[0]);
        const std::optional<i32> immediate = l.plan.immediate(comparison->args[1]);
        recipe.hasImmediate = immediate.has_value();
        recipe.immediate = immediate.value_or(0);
        if (!immediate) {
            storeValue(l, kFlagOperands + sizeof(u64), comparison->args[1]);
        }
    }
    l.a.mov(field(kFlagRecipe, sizeof(u32)), l.runtime.recipeCode(recipe));
    l.path.flagsSettled = false;
    return true;
}

}  // namespace

void lowerGet(Lowering& l, Value result) {
    const StateLayout& layout = l.runtime.layout;
    const SlotId slot = l[result].aux;
    if (layout.conditionFlags.has(slot)) {
        settleFlags(l);
    } else if (slot == layout.floatFlags) {
        l.callSite(l.describeSite(Site::Kind::SyncFloatFlags));
    } else {
        return l.registers.defineInSlot(result, slot);  // Loaded when it is used.
    }
    l.a.loadRegister(l.defineRegister(result), field(slotOffset(layout.slots[slot])),
                     l.typeOf(result).bytes());
}

void lowerPut(Lowering& l, const Inst& put) {
    if (l.runtime.layout.conditionFlags.has(put.aux)) {
        settleFlags(l);
    }
    writeSlot(l, put.aux, put.args[0]);
}

void writeState(Lowering& l, StateMap map) {
    const auto entries = l.region->entries(map);
    const SlotSet allFlags = l.runtime.layout.conditionFlags;
    SlotSet slots;
    for (const StateEntry& entry : entries) {
        slots.add(entry.slot);
    }
    if (const SlotSet flags = slots & allFlags; !flags.empty()) {
        if (flags != allFlags) {
            settleFlags(l);
        } else if (writeFlagsAsRecipe(l, entries)) {
            slots -= flags;
        } else if (!std::exchange(l.path.flagsSettled, true)) {
            l.a.mov(field(kFlagRecipe, sizeof(u32)), 0);
        }
    }
    for (const StateEntry& entry : entries) {
        if (slots.has(entry.slot)) {
            writeSlot(l, entry.slot, entry.value);
        }
    }
}

void lowerHelperCall(Lowering& l, Value result) {
    const Inst& call = l[result];
    const Helper* helper = l.region->helpers[call.aux];
    writeState(l, call.stateMap());
    l.registers.vacate(helper->writes);
    const HostRegister out = l.defineRegister(result);

    Site site = l.describeSite(Site::Kind::Helper, {}, call.operands());
    auto& helpers = l.runtime.sites.helpers;
    site.data = savedOffset(out);
    site.detail = std::ranges::find(helpers, helper) - helpers.begin();
    if (site.detail == helpers.size()) {
        helpers.push_back(helper);
    }
    l.callSite(site);
    l.path.flagsSettled = true;
}

}  // namespace glassbox::ir::jit

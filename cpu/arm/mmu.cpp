// Arm ARM, "The AArch64 Virtual Memory System Architecture", and J1: AArch64.TranslationTableWalk().

#include "cpu/arm/mmu.h"

#include <algorithm>

#include "cpu/arm/syndrome.h"

namespace glassbox::arm {
namespace {

constexpr unsigned kLastLevel = 3;
constexpr unsigned kMaxAddressBits = 48;
constexpr unsigned kLargestBlockLog2 = 30;
constexpr u8 kOuterShareable = 0b10;

constexpr u64 addressFrom(u64 descriptor, unsigned lowestBit) {
    return descriptor & lowMask(kMaxAddressBits) & ~lowMask(lowestBit);
}

// What a descriptor, and the tables that led to it, forbid.
struct Restrictions {
    bool noEl0Access = false;
    bool readOnly = false;
    bool el0NeverExecutes = false;
    bool el1NeverExecutes = false;

    void addTable(u64 descriptor) {
        el1NeverExecutes |= bitSet(descriptor, 59);
        el0NeverExecutes |= bitSet(descriptor, 60);
        noEl0Access |= bitSet(descriptor, 61);
        readOnly |= bitSet(descriptor, 62);
    }
    void addLeaf(u64 descriptor) {
        noEl0Access |= !bitSet(descriptor, 6);
        readOnly |= bitSet(descriptor, 7);
        el1NeverExecutes |= bitSet(descriptor, 53);
        el0NeverExecutes |= bitSet(descriptor, 54);
    }
};

// Arm ARM J1: AArch64.CheckPermission().
void checkPermission(Translation& result, const Restrictions& limits, const TableTree& tree,
                     const TranslationRequest& request, unsigned level) {
    result.readable = !request.asEl0 || !limits.noEl0Access;
    result.writable = result.readable && !limits.readOnly;
    const bool el0Writes = !limits.noEl0Access && !limits.readOnly;
    const bool neverExecutes =
        (request.asEl0 ? limits.el0NeverExecutes : limits.el1NeverExecutes || el0Writes) ||
        (result.writable && tree.writeImpliesNeverExecute);
    const bool allowed = request.intent == emu::Intent::Execute ? !neverExecutes
                         : request.intent == emu::Intent::Write ? result.writable
                                                                : result.readable;
    if (!allowed) {
        result.fault = fault::kPermission | level;
    }
}

void readAttributes(Translation& result, u64 descriptor, u64 mair) {
    constexpr u8 kNonCacheable = 0x44;
    result.attributes = bitField(mair, 8 * bitField(descriptor, 2, 3), 8);
    const bool isCached = !result.isDevice() && result.attributes != kNonCacheable;
    result.shareability = isCached ? bitField(descriptor, 8, 2) : kOuterShareable;
}

// With the MMU off, data is Device-nGnRnE memory.
Translation translateFlat(u64 address, u64 tcr, unsigned physicalAddressBits) {
    const u64 physical = withoutTag(tcr, address);
    if (physical >> physicalAddressBits != 0) {
        return {.fault = fault::kAddressSize};
    }
    return {.physical = physical,
            .readable = true,
            .writable = true,
            .attributes = 0,
            .shareability = kOuterShareable};
}

}  // namespace

Translation walkTables(const TableTree& tree, const TranslationRequest& request, emu::PageWalk& tables) {
    const unsigned stride = tree.granuleLog2 - 3;
    unsigned level = kLastLevel - (tree.inputBits - tree.granuleLog2 - 1) / stride;
    unsigned spanLog2 = tree.granuleLog2 + (kLastLevel - level) * stride;
    unsigned indexBits = tree.inputBits - spanLog2;
    u64 table = addressFrom(tree.root, indexBits + 3);
    if (table >> tree.outputBits != 0) {
        return {.fault = fault::kAddressSize};
    }
    for (Restrictions limits;; ++level, spanLog2 -= stride, indexBits = stride) {
        const u64 place = table + 8 * bitField(request.address, spanLog2, indexBits);
        const std::optional<u64> descriptor = tables.readDescriptor(place, 8, spanLog2);
        if (!descriptor) {
            return {.fault = fault::kExternalOnWalk | level};
        }
        const bool isBlock = !bitSet(*descriptor, 1);
        if (!bitSet(*descriptor, 0) || (isBlock && (level == kLastLevel || spanLog2 > kLargestBlockLog2))) {
            return {.fault = fault::kTranslation | level};
        }
        const u64 output = addressFrom(*descriptor, isBlock ? spanLog2 : tree.granuleLog2);
        if (output >> tree.outputBits != 0) {
            return {.fault = fault::kAddressSize | level};
        }
        if (!isBlock && level != kLastLevel) {
            limits.addTable(*descriptor);
            table = output;
            continue;
        }
        if (!bitSet(*descriptor, 10)) {
            return {.fault = fault::kAccessFlag | level};
        }
        limits.addLeaf(*descriptor);
        Translation result{.physical = output | (request.address & lowMask(spanLog2))};
        readAttributes(result, *descriptor, tree.mair);
        checkPermission(result, limits, tree, request, level);
        return result;
    }
}

Translation translateAddress(const State& state, unsigned physicalAddressBits,
                             const TranslationRequest& request, emu::PageWalk& tables) {
    if ((state.sctlr & sctlr::kM) == 0) {
        return translateFlat(request.address, state.tcr, physicalAddressBits);
    }
    // TCR has 16 bits of controls for each half: TxSZ in 5:0, EPD in 7 and TG in 15:14.
    const bool upper = isUpperHalf(request.address);
    const u64 controls = upper ? state.tcr >> 16 : state.tcr;
    const unsigned inputBits = 64 - std::clamp<unsigned>(bitField(controls, 0, 6), 16, 39);
    const u64 address = withoutTag(state.tcr, request.address);
    if ((upper ? ~address : address) >> inputBits != 0 || bitSet(controls, 7)) {
        return {.fault = fault::kTranslation};
    }
    constexpr std::array<unsigned, 8> kOutputSizes{32, 36, 40, 42, 44, 48, 48, 48};
    const bool largeGranule = bitField(controls, 14, 2) == (upper ? 0b11 : 0b01);
    const TableTree tree{
        .root = upper ? state.ttbr1 : state.ttbr0,
        .inputBits = inputBits,
        .outputBits = std::min(kOutputSizes[bitField(state.tcr, 32, 3)], physicalAddressBits),
        .granuleLog2 = largeGranule ? 16U : 12U,
        .mair = state.mair,
        .writeImpliesNeverExecute = (state.sctlr & sctlr::kWxn) != 0,
    };
    return walkTables(tree, request, tables);
}

}  // namespace glassbox::arm

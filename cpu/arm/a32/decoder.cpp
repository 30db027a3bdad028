#include "cpu/arm/a32/decoder.h"

#include <cstring>

#include "cpu/arm/a32/conditional.h"
#include "cpu/arm/a32/simd/tables.h"
#include "cpu/arm/a32/system/system.h"
#include "cpu/arm/row_index.h"

namespace glassbox::arm::a32 {
namespace {

std::vector<Tables> families() {
    std::vector<Tables> all{dataProcessingTables(), multiplyTables(),  bitTables(),
                            saturatingTables(),     loadStoreTables(), multipleTables(),
                            exclusiveTables(),      branchTables(),    statusTables(),
                            exceptionTables(),      hintTables(),      coprocessorTables()};
    for (const Rows table : simdTables()) {
        all.push_back({.arm = table});
    }
    return all;
}

constexpr unsigned armKey(u32 word) { return bitField(word, 20, 9) << 4 | bitField(word, 4, 4); }
constexpr unsigned wideKey(u32 word) { return bitField(word, 20, 9) << 1 | bitField(word, 15, 1); }
constexpr unsigned narrowKey(u32 word) { return bitField(word, 8, 8); }

template <Rows Tables::*kSet, unsigned (*kKeyOf)(u32)>
const RowIndex<Row, kKeyOf>& indexOf() {
    static const RowIndex<Row, kKeyOf> kIndex{[] {
        std::vector<Rows> tables;
        for (const Tables& family : families()) {
            tables.push_back(family.*kSet);
        }
        return tables;
    }()};
    return kIndex;
}

const auto& armIndex() { return indexOf<&Tables::arm, armKey>(); }
const auto& wideIndex() { return indexOf<&Tables::wide, wideKey>(); }
const auto& narrowIndex() { return indexOf<&Tables::narrow, narrowKey>(); }

}  // namespace

Tables allRows() { return {armIndex().rows(), wideIndex().rows(), narrowIndex().rows()}; }

const Row* decodeArm(u32 word) {
    const u32 condition = std::max(word >> kConditionShift, kAlways);
    return armIndex().find(condition << kConditionShift | bitField(word, 0, kConditionShift));
}

// Arm ARM F3.1: the Thumb forms differ from the A32 ones in their top byte alone.
std::optional<u32> armFormOf(u32 thumbWord) {
    const u32 rest = thumbWord & lowMask(24);
    if ((thumbWord & 0xef000000) == 0xef000000) {  // Advanced SIMD data processing, with U in bit 28.
        return 0xf2000000 | bitField(thumbWord, 28, 1) << 24 | rest;
    }
    if ((thumbWord & 0xff100000) == 0xf9000000) {  // Element and structure loads and stores.
        return 0xf4000000 | rest;
    }
    return (thumbWord & 0xec000000) == 0xec000000 ? std::optional{thumbWord} : std::nullopt;
}

const Row* decodeThumb(u32 word) {
    if (const std::optional<u32> armWord = armFormOf(word)) {
        return decodeArm(*armWord);
    }
    return word > UINT16_MAX ? wideIndex().find(word) : narrowIndex().find(word);
}

void translate(Translator& t) {
    if (!t.isThumb() && t.flow().offsetInPage() % 4 != 0 && !t.mode().stepIsPending) {
        return t.flow().trap(syndrome(ExceptionClass::PcAlignment), t.flow().address());
    }
    if (!t.checkDebugEvents()) {
        return;
    }
    if (t.mode().illegalState) {
        return t.flow().trap(syndrome(ExceptionClass::IllegalState));
    }
    u32 word = 0;
    std::memcpy(&word, t.flow().code().data(), sizeof word);
    if (!t.isThumb()) {
        return translateIf(t, word >> kConditionShift, decodeArm(word), word);
    }
    word = t.length() == 4 ? std::rotr(word, 16) : word & UINT16_MAX;
    translateIf(t, t.inItBlock() ? t.mode().itState >> 4 : kAlways, decodeThumb(word),
                armFormOf(word).value_or(word));
}

}  // namespace glassbox::arm::a32

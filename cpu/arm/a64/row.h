#pragma once

#include <span>

#include "cpu/arm/a64/translator.h"
#include "cpu/arm/encoding.h"

namespace glassbox::arm::a64 {

// One instruction, or one family of them. A word that matches no row is undefined.
struct Row {
    std::string_view name;
    Pattern pattern;
    void (*translate)(Translator&, u32 word);
};

using Rows = std::span<const Row>;

template <const Encoding& kFormat, auto kTranslate, auto... kArguments>
void translateAs(Translator& t, u32 word) {
    kTranslate(t, Fields<kFormat>{word}, kArguments...);
}

// row<kThreeSame, lanewise, Op::Add>("add", "u=0 opcode=10000") hands the words of that format which meet
// the conditions (see Encoding::where) to lanewise(Translator&, Fields<kThreeSame>, Op::Add).
template <const Encoding& kFormat, auto kTranslate, auto... kArguments>
consteval Row row(std::string_view name, std::string_view conditions = "") {
    return {name, kFormat.where(conditions), translateAs<kFormat, kTranslate, kArguments...>};
}

constexpr bool noOverlaps(Rows rows) {
    for (std::size_t first = 0; first < rows.size(); ++first) {
        for (const Row& second : rows.subspan(first + 1)) {
            if (rows[first].pattern.overlaps(second.pattern)) {
                return false;
            }
        }
    }
    return true;
}

}  // namespace glassbox::arm::a64

#pragma once

#include "cpu/arm/a32/translator.h"
#include "cpu/arm/row.h"

namespace glassbox::arm::a32 {

using Row = BasicRow<Translator>;
using Rows = std::span<const Row>;

inline constexpr unsigned kAlways = 0b1110;
inline constexpr unsigned kConditionShift = 28;

// As a64::row. An A32 format may leave its condition open, as "cond:4" or "xxxx". Its pattern then has
// 1110 there, as the decoder looks up every conditional word so. The translator gets the real word.
template <const Encoding& kFormat, auto kTranslate, auto... kArguments>
consteval Row row(std::string_view name, std::string_view conditions = "") {
    Pattern pattern = kFormat.where(conditions);
    if (pattern.mask >> kConditionShift == 0) {
        pattern.mask |= 0xfU << kConditionShift;
        pattern.bits |= kAlways << kConditionShift;
    }
    return {name, pattern, translateAs<kFormat, kTranslate, kArguments...>};
}

}  // namespace glassbox::arm::a32

#pragma once

#include "cpu/arm/a64/translator.h"
#include "cpu/arm/row.h"

namespace glassbox::arm::a64 {

using Row = BasicRow<Translator>;
using Rows = std::span<const Row>;

// row<kThreeSame, lanewise, Op::Add>("add", "u=0 opcode=10000") hands the words of that format which meet
// the conditions (see Encoding::where) to lanewise(Translator&, Fields<kThreeSame>, Op::Add).
template <const Encoding& kFormat, auto kTranslate, auto... kArguments>
consteval Row row(std::string_view name, std::string_view conditions = "") {
    return {name, kFormat.where(conditions), translateAs<kFormat, kTranslate, kArguments...>};
}

}  // namespace glassbox::arm::a64

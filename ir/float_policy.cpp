#include "ir/float_policy.h"

#include <array>
#include <string_view>

namespace glassbox::ir {

std::vector<std::string_view> describe(FloatPolicy policy) {
    const std::array<std::pair<bool, std::string_view>, 16> words{{
        {policy.nanChoice == NanChoice::First, "firstnan"},
        {policy.nanChoice == NanChoice::LargestPayload, "largestnan"},
        {policy.onlyDefaultNan != 0, "defaultnan"},
        {policy.negativeDefaultNan != 0, "negativenan"},
        {policy.tinyBeforeRounding != 0, "tinybefore"},
        {policy.flushInputs != 0, "flushin"},
        {policy.flushResults == Flush::Exactly, "flushout"},
        {policy.flushResults == Flush::Inexactly, "flushout.inexact"},
        {policy.precision == Precision::Double, "precision53"},
        {policy.precision == Precision::Single, "precision24"},
        {policy.finiteHalf != 0, "finitehalf"},
        {policy.signalingCompare != 0, "signaling"},
        {policy.reportsSubnormal != 0, "subnormal"},
        {policy.leastWhenInvalid != 0, "leastint"},
        {policy.flushResults == Flush::Wrap, "wrapunder"},
        {policy.wrapsOverflow != 0, "wrapover"},
    }};
    std::vector<std::string_view> text;
    for (const auto& [applies, word] : words) {
        if (applies) {
            text.push_back(word);
        }
    }
    return text;
}

std::string describeRelations(u32 relations) {
    constexpr std::array kNames{"lt", "eq", "gt", "uno"};
    std::string text;
    for (unsigned bit = 0; bit < kNames.size(); ++bit) {
        if (bitSet(relations, bit)) {
            text.append(text.empty() ? "" : "|").append(kNames[bit]);
        }
    }
    return text.empty() ? "never" : text;
}

}  // namespace glassbox::ir

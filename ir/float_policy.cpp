#include "ir/float_policy.h"

#include <algorithm>

namespace glassbox::ir {

namespace {

struct PolicyWord {
    std::string_view text;
    FloatPolicy sets;
    FloatPolicy field = sets;  // All the bits that it decides.
};

constexpr FloatPolicy kNanField{.nanChoice = NanChoice{3}};
constexpr FloatPolicy kFlushField{.flushResults = Flush{3}};
constexpr FloatPolicy kPrecisionField{.precision = Precision{3}};

constexpr std::array<PolicyWord, 16> kWords{{
    {"firstnan", FloatPolicy{.nanChoice = NanChoice::First}, kNanField},
    {"largestnan", FloatPolicy{.nanChoice = NanChoice::LargestPayload}, kNanField},
    {"defaultnan", FloatPolicy{.onlyDefaultNan = 1}},
    {"negativenan", FloatPolicy{.negativeDefaultNan = 1}},
    {"tinybefore", FloatPolicy{.tinyBeforeRounding = 1}},
    {"flushin", FloatPolicy{.flushInputs = 1}},
    {"flushout", FloatPolicy{.flushResults = Flush::Exactly}, kFlushField},
    {"flushout.inexact", FloatPolicy{.flushResults = Flush::Inexactly}, kFlushField},
    {"precision53", FloatPolicy{.precision = Precision::Double}, kPrecisionField},
    {"precision24", FloatPolicy{.precision = Precision::Single}, kPrecisionField},
    {"finitehalf", FloatPolicy{.finiteHalf = 1}},
    {"signaling", FloatPolicy{.signalingCompare = 1}},
    {"subnormal", FloatPolicy{.reportsSubnormal = 1}},
    {"leastint", FloatPolicy{.leastWhenInvalid = 1}},
    {"wrapunder", FloatPolicy{.flushResults = Flush::Wrap}, kFlushField},
    {"wrapover", FloatPolicy{.wrapsOverflow = 1}},
}};

}  // namespace

std::vector<std::string_view> describe(FloatPolicy policy) {
    std::vector<std::string_view> text;
    for (const PolicyWord& word : kWords) {
        if ((policy.packed() & word.field.packed()) == word.sets.packed()) {
            text.push_back(word.text);
        }
    }
    return text;
}

std::optional<FloatPolicy> amend(FloatPolicy policy, std::string_view word) {
    const auto* found = std::ranges::find(kWords, word, &PolicyWord::text);
    if (found == kWords.end() || (policy.packed() & found->field.packed()) != 0) {
        return std::nullopt;
    }
    return FloatPolicy::unpack(policy.packed() | found->sets.packed());
}

std::string describeRelations(u32 relations) {
    std::string text;
    for (unsigned bit = 0; bit < kRelationNames.size(); ++bit) {
        if (bitSet(relations, bit)) {
            text.append(text.empty() ? "" : "|").append(kRelationNames[bit]);
        }
    }
    return text.empty() ? "never" : text;
}

}  // namespace glassbox::ir

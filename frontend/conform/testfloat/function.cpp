#include "frontend/conform/testfloat/function.h"

#include <fmt/core.h>

#include <algorithm>

#include "emu/debug/text.h"

namespace glassbox::conform::testfloat {
namespace {

constexpr std::array kFormats{Format{"f16", 16, 10},    Format{"f32", 32, 23},    Format{"f64", 64, 52},
                              Format{"extF80", 80, 63}, Format{"f128", 128, 112}, Format{"i32", 32},
                              Format{"i64", 64},        Format{"ui32", 32},       Format{"ui64", 64}};
constexpr Format kTruth{"truth", 1};

struct NamedOperation {
    std::string_view name;
    Operation operation;
    unsigned operands = 2;
    bool signals = false;
};

using enum Operation;
constexpr std::array<NamedOperation, 14> kOperations{{{"add", Add},
                                                      {"sub", Sub},
                                                      {"mul", Mul},
                                                      {"div", Div},
                                                      {"rem", Rem},
                                                      {"sqrt", Sqrt, 1},
                                                      {"mulAdd", MulAdd, 3},
                                                      {"roundToInt", RoundToInt, 1},
                                                      {"eq", Equal},
                                                      {"eq_signaling", Equal, 2, true},
                                                      {"lt", Less, 2, true},
                                                      {"lt_quiet", Less},
                                                      {"le", LessOrEqual, 2, true},
                                                      {"le_quiet", LessOrEqual}}};
// In the order of Rounding.
constexpr std::array<std::string_view, 6> kRoundings{"near_even", "min",         "max",
                                                     "minMag",    "near_maxMag", "odd"};

// Removes the text up to the separator, and that too.
std::string_view takeUpTo(std::string_view& text, char separator) {
    const std::string_view first = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(first.size() + 1, text.size()));
    return first;
}

std::optional<Function> parseName(std::string_view name) {
    std::string_view rest = name;
    const auto* from = std::ranges::find(kFormats, takeUpTo(rest, '_'), &Format::name);
    if (from == kFormats.end()) {
        return std::nullopt;
    }
    if (const auto* found = std::ranges::find(kOperations, rest, &NamedOperation::name);
        found != kOperations.end() && from->isFloat()) {
        return Function{std::string{name},
                        found->operation,
                        found->operands,
                        found->signals,
                        *from,
                        found->operation >= Equal ? kTruth : *from};
    }
    const auto* to =
        takeUpTo(rest, '_') == "to" ? std::ranges::find(kFormats, rest, &Format::name) : kFormats.end();
    if (to == kFormats.end() || to == from || !(from->isFloat() || to->isFloat())) {
        return std::nullopt;
    }
    return Function{std::string{name}, Convert, 1, false, *from, *to};
}

// IEEE 754 leaves open which NaN comes of several, and whether 0 * infinity + a quiet NaN is invalid.
void allowForFusedNans(Line& line, const Format& format) {
    const u64 infinity = lowMask(format.bits - 1) & ~lowMask(format.fractionBits);
    const u64 quietNan = infinity | u64{1} << (format.fractionBits - 1);
    const auto magnitude = [&](const ir::Bits& value) { return value.low() & lowMask(format.bits - 1); };
    const auto [smaller, larger] = std::minmax({magnitude(line.operands[0]), magnitude(line.operands[1])});
    line.multipliesZeroByInfinityOntoQuietNan =
        smaller == 0 && larger == infinity && magnitude(line.operands[2]) >= quietNan;
    const auto nans = std::ranges::count_if(
        line.operands, [&](const ir::Bits& value) { return magnitude(value) > infinity; });
    if (nans > 1 || (nans == 1 && smaller == 0 && larger == infinity)) {
        line.resultMask = ir::Bits{quietNan};
    }
}

ir::Bits parseField(const std::string& word, unsigned bits) {
    try {
        const ir::Bits value = parseHex(word);
        if (word.size() != (bits + 3) / 4 || value != value.truncated(bits)) {
            throw emu::InputError(fmt::format("is not {} bits in {} hex digits", bits, (bits + 3) / 4));
        }
        return value;
    } catch (const emu::InputError& cause) {
        throw emu::InputError(fmt::format("{} {}", emu::quote(word.substr(0, 80)), cause.what()));
    }
}

Line parseLine(std::string_view text, const Function& function) {
    const std::vector<std::string> words = emu::split(text, " \t");
    if (words.size() != function.operands + 2) {
        throw emu::InputError(fmt::format("expected {} fields for {}, and found {}", function.operands + 2,
                                          function.name, words.size()));
    }
    Line line;
    for (unsigned index = 0; index < function.operands; ++index) {
        line.operands.push_back(parseField(words[index], function.from.bits));
    }
    line.result = parseField(words[function.operands], function.to.bits);
    line.flags = parseField(words.back(), 5).low();
    if (function.operation == MulAdd && function.from.bits <= 64) {
        allowForFusedNans(line, function.from);
    }
    return line;
}

class Lines final : public Source {
public:
    Lines(Input& input, Function function, std::string isa)
        : input_(input), function_(std::move(function)), isa_(std::move(isa)) {}

    std::optional<Test> next() override {
        const std::optional<std::string_view> text = input_.nextLine();
        if (!text) {
            return std::nullopt;
        }
        Test test{.position = input_.lineNumber(),
                  .name = fmt::format("{} {}", function_.name, *text),
                  .isa = isa_,
                  .opcode = {"TestFloat on " + isa_, function_.name}};
        try {
            const Line line = parseLine(*text, function_);
            const auto build =
                isa_.starts_with("x86") ? buildForX86 : (isa_ == "a64" ? buildForA64 : buildForAarch32);
            if (!build(test, function_, line)) {
                const bool isRare = function_.rounding >= Rounding::NearestAway;
                test.skipRule = fmt::format("{} has no instruction for {}{}{}", isa_, function_.name,
                                            isRare ? " that rounds " : "",
                                            isRare ? kRoundings[static_cast<u8>(function_.rounding)] : "");
            }
        } catch (const emu::InputError& cause) {
            input_.failAtLine(cause.what());
        }
        return test;
    }

private:
    Input& input_;
    Function function_;
    std::string isa_;
};

}  // namespace

RegisterValue statusRegister(std::string name, u8 flags, const std::array<unsigned, 5>& bits) {
    u64 value = 0, mask = 0;
    for (unsigned flag = 0; flag < bits.size(); ++flag) {
        value |= bitField(flags, flag, 1) << bits[flag];
        mask |= u64{1} << bits[flag];
    }
    return {std::move(name), ir::Bits{value}, ir::Bits{mask}};
}

std::optional<Function> functionOf(std::string_view fileName) {
    std::string_view options = takeUpTo(fileName, '.');
    std::optional<Function> function = parseName(takeUpTo(options, '-'));
    while (function && !options.empty()) {
        const std::string_view option = takeUpTo(options, '-');
        if (const auto* found = std::ranges::find(kRoundings, option); found != kRoundings.end()) {
            function->rounding = static_cast<Rounding>(found - kRoundings.begin());
        } else if (option == "precision32" || option == "precision64" || option == "precision80") {
            function->precision = std::stoi(std::string{option.substr(option.size() - 2)});
        } else {
            function.reset();
        }
    }
    return function;
}

std::unique_ptr<Source> readLines(Input& input, const Function& function, const std::string& isa) {
    return std::make_unique<Lines>(input, function, isa);
}

}  // namespace glassbox::conform::testfloat

// The names of the float stack's commands. What they do is in softfloat/stack.cpp.
#include "ir/float_stack.h"

#include <algorithm>
#include <span>

namespace glassbox::ir::stack {
namespace {

constexpr std::array<std::string_view, 22> kActionNames{
    "push",   "compute",  "computeinto", "split",   "compare",    "order",   "store", "truncate",
    "copy",   "exchange", "moveif",      "negate",  "absolute",   "examine", "free",  "rotate",
    "status", "control",  "setcontrol",  "settags", "clearflags", "reset"};
constexpr std::array<std::string_view, kDepth> kRegisterNames{"st0", "st1", "st2", "st3",
                                                              "st4", "st5", "st6", "st7"};
constexpr std::array<std::string_view, 2> kPopNames{"pop", "pop2"};
constexpr std::array<std::string_view, 1> kHeedsMasksNames{"heedmasks"};

// If the text goes on with a dot and one of the words, takes them off.
std::optional<u8> takeWord(std::string_view& text, std::span<const std::string_view> words) {
    const std::string_view part = text.substr(0, text.find('.', 1));
    const auto found = part.empty() ? words.end() : std::ranges::find(words, part.substr(1));
    if (found == words.end()) {
        return std::nullopt;
    }
    text.remove_prefix(part.size());
    return found - words.begin();
}

}  // namespace

bool Command::isValid() const {
    return static_cast<unsigned>(action) < kActionNames.size() &&
           extended::Task{function, format}.isValid() &&
           (namesRegister != 0 ? format == extended::Format::Extended : index == 0) &&
           pops <= kPopNames.size() && reserved == 0;
}

std::string describe(Command command) {
    std::string text{kActionNames.at(static_cast<unsigned>(command.action))};
    const auto addIf = [&](bool condition, const auto& words, auto index) {
        if (condition) {
            text.append(".").append(words.at(static_cast<unsigned>(index)));
        }
    };
    addIf(command.function != extended::Function::Load, extended::kFunctionNames, command.function);
    addIf(command.format != extended::Format::Extended, extended::kFormatNames, command.format);
    addIf(command.namesRegister != 0, kRegisterNames, +command.index);
    addIf(command.pops != 0, kPopNames, command.pops - 1);
    addIf(command.heedsMasks != 0, kHeedsMasksNames, 0);
    return text;
}

std::optional<Command> commandNamed(std::string_view name) {
    const std::string dotted = "." + std::string{name};
    std::string_view rest = dotted;
    Command command{Action{takeWord(rest, kActionNames).value_or(kActionNames.size())}};
    command.function = extended::Function{takeWord(rest, extended::kFunctionNames).value_or(0)};
    command.format = extended::Format{takeWord(rest, extended::kFormatNames).value_or(0)};
    if (const std::optional<u8> index = takeWord(rest, kRegisterNames)) {
        command.namesRegister = 1;
        command.index = *index;
    }
    if (const std::optional<u8> morePops = takeWord(rest, kPopNames)) {
        command.pops = *morePops + 1;
    }
    command.heedsMasks = takeWord(rest, kHeedsMasksNames) ? 1 : 0;
    return rest.empty() && command.isValid() ? std::optional{command} : std::nullopt;
}

}  // namespace glassbox::ir::stack

#include "emu/debug/expression.h"

#include <algorithm>
#include <cctype>

#include "emu/debug/symbols.h"
#include "emu/debug/text.h"
#include "emu/host/file.h"
#include "emu/machine/machine.h"
#include "emu/processor/inspector.h"
#include "emu/processor/memory_view.h"

namespace glassbox::emu {

namespace {

using Node = std::function<u64()>;

u64 divisor(u64 value) { return value != 0 ? value : throw InputError("division by zero"); }

struct Operator {
    std::string_view text;
    unsigned precedence;
    u64 (*apply)(const Node&, const Node&);
};

// One that begins like another comes before it.
constexpr std::array kOperators{
#define ROW(text, precedence, result)                                                \
    Operator {                                                                       \
        text, precedence, [](const Node& a, const Node& b) -> u64 { return result; } \
    }
    ROW("||", 1, a() != 0 || b() != 0),
    ROW("&&", 2, a() != 0 && b() != 0),
    ROW("|", 3, a() | b()),
    ROW("^", 4, a() ^ b()),
    ROW("&", 5, a() & b()),
    ROW("==", 6, a() == b()),
    ROW("!=", 6, a() != b()),
    ROW("<<", 8, a() << b() % 64),
    ROW(">>", 8, a() >> b() % 64),
    ROW("<=", 7, a() <= b()),
    ROW(">=", 7, a() >= b()),
    ROW("<", 7, a() < b()),
    ROW(">", 7, a() > b()),
    ROW("+", 9, a() + b()),
    ROW("-", 9, a() - b()),
    ROW("*", 10, a() * b()),
    ROW("/", 10, a() / divisor(b())),
    ROW("%", 10, a() % divisor(b())),
#undef ROW
};

bool sameLetters(std::string_view a, std::string_view b) { return lowerCase(a) == lowerCase(b); }

Node constant(u64 value) {
    return [value] { return value; };
}

class Parser {
public:
    Parser(std::string_view text, Machine& machine, const Symbols& symbols)
        : text_(text), machine_(machine), cpu_(machine.cpu()), symbols_(symbols) {}

    Node parseAll() {
        Node root = parseBinary(1);
        if (skipSpaces() != text_.size()) {
            fail("expected an operator");
        }
        return root;
    }

private:
    [[noreturn]] void fail(std::string_view cause) const {
        throw InputError(fmt::format("column {}: {}", tokenStart_ + 1, cause));
    }

    std::size_t skipSpaces() {
        return tokenStart_ = position_ =
                   std::min(text_.find_first_not_of(" \t\r\n", position_), text_.size());
    }
    bool comesNext(std::string_view token) { return text_.substr(skipSpaces()).starts_with(token); }
    bool take(std::string_view token) {
        const bool found = comesNext(token);
        position_ += found ? token.size() : 0;
        return found;
    }
    std::size_t endOfWord(std::size_t at, std::string_view marks) const {
        while (at < text_.size() && (std::isalnum(static_cast<u8>(text_[at])) != 0 ||
                                     marks.find(text_[at]) != std::string_view::npos)) {
            ++at;
        }
        return at;
    }
    std::string_view takeWord() {
        const std::size_t start = skipSpaces();
        position_ = endOfWord(start, "_.$@");
        return position_ != start ? text_.substr(start, position_ - start)
                                  : (fail("expected a value"), text_);
    }

    Node parseBinary(unsigned leastPrecedence) {
        Node left = parseUnary();
        for (;;) {
            const auto* row =
                std::ranges::find_if(kOperators, [&](const Operator& each) { return comesNext(each.text); });
            if (row == kOperators.end() || row->precedence < leastPrecedence) {
                return left;
            }
            take(row->text);
            left = [row, a = std::move(left), b = parseBinary(row->precedence + 1)] {
                return row->apply(a, b);
            };
        }
    }

    Node parseUnary() {
        if (take("-")) {
            return [a = parseUnary()] { return -a(); };
        }
        if (take("~")) {
            return [a = parseUnary()] { return ~a(); };
        }
        if (take("!")) {
            return [a = parseUnary()]() -> u64 { return a() == 0 ? 1 : 0; };
        }
        for (const unsigned bytes : {1, 2, 4, 8}) {
            if (take(fmt::format("u{}[", 8 * bytes))) {
                return load(parseUntil("]"), bytes);
            }
        }
        if (take("[")) {
            return load(parseUntil("]"), std::nullopt);
        }
        return take("(") ? parseUntil(")") : parseWords();
    }

    Node parseUntil(std::string_view closer) {
        Node inner = parseBinary(1);
        if (!take(closer)) {
            fail(fmt::format("expected {}", closer));
        }
        return inner;
    }

    Node load(Node address, std::optional<unsigned> bytes) const {
        return [&machine = machine_, address = std::move(address), bytes] {
            const u64 at = address();
            const Inspector& inspector = machine.cpu().inspector();
            const std::optional<u64> word = MemoryView{machine.bus(), inspector}.readWord(
                at, bytes ? *bytes : inspector.callConvention().wordBytes);
            return word ? *word : throw InputError(fmt::format("{:#x} is not mapped", at));
        };
    }

    // A file's name has a dot, and may have folders and hyphens.
    Node takeSourceLine() {
        const std::size_t start = skipSpaces();
        const std::size_t colon = endOfWord(start, "_.$@/-");
        const std::string file{text_.substr(start, colon - start)};
        if (file.find('.') == std::string::npos || !text_.substr(colon).starts_with(':')) {
            return {};
        }
        position_ = colon + 1;
        const std::string_view digits = takeWord();
        const std::optional<u64> line = parseNumber(digits, 10);
        const std::optional<u64> address = line && *line <= INT32_MAX
                                               ? symbols_.addressOf({file, static_cast<unsigned>(*line)})
                                               : std::nullopt;
        if (!address) {
            fail(fmt::format("there is no code at {}:{}", file, digits));
        }
        return constant(*address);
    }

    // A word, FILE:LINE or SEGMENT:OFFSET.
    Node parseWords() {
        if (Node line = takeSourceLine()) {
            return line;
        }
        const std::string_view first = takeWord();
        if (!text_.substr(position_).starts_with(':')) {
            return valueOf(first, first.starts_with('0') ? 16 : 10);  // The views pad hex with zeros.
        }
        const Node base = baseOf(first);
        ++position_;
        return [base, offset = valueOf(takeWord(), 16)] { return base() + offset(); };
    }

    // A segment register keeps a base of its own, which its selector may not lead to: FS and GS seldom do.
    Node baseOf(std::string_view segment) const {
        if (Node base = registerNamed(fmt::format("{}_base", segment))) {
            return base;
        }
        return [&machine = machine_, selector = valueOf(segment, 16)] {
            const std::optional<u64> base = machine.cpu().inspector().segmentBase(selector());
            return base ? *base : throw InputError(fmt::format("there is no segment {:#x}", selector()));
        };
    }

    Node valueOf(std::string_view word, int base) const {
        if (const std::optional<u64> number = parseNumber(word, base); number && std::isdigit(word[0]) != 0) {
            return constant(*number);
        }
        if (Node found = registerNamed(word)) {
            return found;
        }
        if (const std::optional<u64> address = symbols_.addressOf(word)) {
            return constant(*address);
        }
        if (Node found = flagNamed(word)) {
            return found;
        }
        // An address as the views show it.
        const std::optional<u64> number = parseNumber(word, 16);
        const bool hasDigit = std::ranges::any_of(word, [](u8 letter) { return std::isdigit(letter) != 0; });
        if (!number || (base != 16 && !hasDigit)) {
            fail(fmt::format("{} is no number, register or symbol", quote(word)));
        }
        return constant(*number);
    }

    Node part(unsigned index, unsigned low, unsigned bits) const {
        return [&machine = machine_, index, low, bits] {
            return bitField(machine.cpu().readRegister(index).low(), low, bits);
        };
    }

    Node registerNamed(std::string_view name) const {
        name.remove_prefix(name.starts_with('$') ? 1 : 0);
        if (sameLetters(name, "pc")) {
            return [&machine = machine_] { return machine.cpu().pc(); };
        }
        // They come first, as `sp` is another register while a 64-bit Arm CPU runs 32-bit code.
        for (const RegisterAlias& alias : cpu_.inspector().registerAliases()) {
            if (sameLetters(name, alias.name)) {
                return part(alias.index, alias.low, alias.bits);
            }
        }
        for (unsigned index = 0; index < cpu_.registers().size(); ++index) {
            if (sameLetters(name, cpu_.registers()[index].name)) {
                return part(index, 0, 64);
            }
        }
        return {};
    }

    // The first register with fields is the one with the flags.
    Node flagNamed(std::string_view name) const {
        const std::vector<RegisterView> views = cpu_.inspector().registerViews();
        const RegisterView& flags =
            *std::ranges::find_if(views, [](const RegisterView& view) { return !view.fields.empty(); });
        const auto field = std::ranges::find_if(
            flags.fields, [&](const BitField& each) { return sameLetters(name, each.name); });
        return field == flags.fields.end() ? Node{} : part(flags.index, field->low, field->bits);
    }

    std::string_view text_;
    Machine& machine_;
    const Cpu& cpu_;
    const Symbols& symbols_;
    std::size_t position_ = 0;
    std::size_t tokenStart_ = 0;
};

}  // namespace

Expression::Expression(std::string_view text, Machine& machine, const Symbols& symbols) {
    if (text.size() > kMaxLength) {
        throw InputError(fmt::format("an expression may have at most {} characters", kMaxLength));
    }
    root_ = Parser{text, machine, symbols}.parseAll();
}

}  // namespace glassbox::emu

#include "ir/text/tokens.h"

#include <fmt/format.h>

#include <charconv>
#include <utility>

namespace glassbox::ir::text {

namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr std::string_view kSymbols = "(){}[],:=|*";

constexpr bool isDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool startsWord(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
constexpr bool continuesWord(char c) { return startsWord(c) || isDigit(c) || c == '.'; }

bool removeHexPrefix(std::string_view& digits) {
    const bool hasPrefix = digits.starts_with("0x") || digits.starts_with("0X");
    digits.remove_prefix(hasPrefix ? 2 : 0);
    return hasPrefix;
}

std::optional<Bits> parseDigits(std::string_view digits, int base) {
    Bits number;
    for (const char& character : digits) {
        unsigned digit = 0;
        if (std::from_chars(&character, &character + 1, digit, base).ec != std::errc{}) {
            return std::nullopt;
        }
        u128 carry = digit;
        for (u64& word : number.words) {
            carry += u128{word} * base;
            word = static_cast<u64>(carry);
            carry >>= 64;
        }
        if (carry != 0) {
            return std::nullopt;
        }
    }
    return digits.empty() ? std::nullopt : std::optional{number};
}

}  // namespace

std::optional<Bits> parseHexadecimal(std::string_view digits) {
    removeHexPrefix(digits);
    return parseDigits(digits, 16);
}

std::string Token::quoted() const {
    constexpr std::size_t kLongest = 70;
    return kind == Kind::End
               ? "the end of the text"
               : fmt::format("'{}{}'", text.substr(0, kLongest), text.size() > kLongest ? "..." : "");
}

Bits Token::bits(Type type) const {
    std::string_view digits = text;
    const bool negative = digits.starts_with('-');
    digits.remove_prefix(negative ? 1 : 0);
    const bool isHex = removeHexPrefix(digits);
    // Otherwise 1 would pass for 1.0, or for a 1 in every lane.
    if ((type.isReal() || type.isVector()) && (negative || (!isHex && digits != "0"))) {
        fail(fmt::format("expected the bits of the {} in hex, found {}", type.name(), quoted()));
    }
    const std::optional<Bits> number = parseDigits(digits, isHex ? 16 : 10);
    if (!number || *number != number->truncated(type.bits()) ||
        (negative && number->low128() > u128{1} << (type.bits() - 1))) {
        fail(fmt::format("expected a number that fits in {}, found {}", type.name(), quoted()));
    }
    return negative ? Bits::of(0 - number->low128()).truncated(type.bits()) : *number;
}

Tokens::Tokens(std::string_view text) : rest_(text) {
    if (text.size() > kMaxTextBytes) {
        throw Error{{}, fmt::format("the text is longer than {} MiB", kMaxTextBytes >> 20)};
    }
    for (const Type type : allTypes()) {
        types_.emplace_back(type.name(), type);
    }
    rest_.remove_prefix(rest_.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
    take();
}

void Tokens::advance(std::size_t bytes) {
    rest_.remove_prefix(bytes);
    position_.column += bytes;
}

void Tokens::skipSpace() {
    while (!rest_.empty()) {
        if (rest_[0] == ';' || rest_[0] == '#' || rest_.starts_with("//")) {
            advance(std::min(rest_.find_first_of("\r\n"), rest_.size()));
        } else if (rest_[0] == '\n' || rest_[0] == '\r') {
            advance(rest_.starts_with("\r\n") ? 2 : 1);
            position_ = {position_.line + 1, 1};
        } else if (rest_[0] == ' ' || rest_[0] == '\t') {
            advance(1);
        } else {
            return;
        }
    }
}

Token Tokens::take() {
    endOfPrevious_ = position_;
    skipSpace();
    Token token{Token::Kind::End, {}, position_};
    if (!rest_.empty()) {
        const char first = rest_[0];
        std::size_t length = std::find_if_not(rest_.begin() + 1, rest_.end(), continuesWord) - rest_.begin();
        if (startsWord(first)) {
            token.kind = Token::Kind::Word;
        } else if (isDigit(first) || (first == '-' && length > 1)) {
            token.kind = Token::Kind::Number;
        } else if (first == '%' && length > 1) {
            token.kind = Token::Kind::Value;
        } else if (kSymbols.find(first) != std::string_view::npos) {
            token.kind = Token::Kind::Symbol;
            length = 1;
        } else {
            token.fail(first > ' ' && first <= '~'
                           ? fmt::format("unexpected '{}'", first)
                           : fmt::format("unexpected byte {:#04x}; outside comments, the text is ASCII",
                                         static_cast<u8>(first)));
        }
        token.text = rest_.substr(0, length);
        advance(length);
    }
    return std::exchange(next_, token);
}

// What is missing at the end of a line is reported there, not at whatever comes next.
void Tokens::failExpecting(std::string_view what) const {
    const bool endsLine = next_.position.line != endOfPrevious_.line;
    throw Error{endsLine ? endOfPrevious_ : next_.position,
                fmt::format("expected {}, found {}", what,
                            endsLine && !sees(Token::Kind::End) ? "the end of the line" : next_.quoted())};
}

void Tokens::expect(std::string_view text) {
    if (!accept(text)) {
        failExpecting(fmt::format("'{}'", text));
    }
}

Token Tokens::expect(Token::Kind kind, std::string_view what) {
    if (!sees(kind)) {
        failExpecting(what);
    }
    return take();
}

u32 Tokens::expectNumber(std::string_view what, u32 most) {
    const Token token = expect(Token::Kind::Number, what);
    const u64 number = token.bits(I64).low();
    if (number > most) {
        token.fail(fmt::format("expected {} of at most {}, found {}", what, most, token.quoted()));
    }
    return number;
}

Type Tokens::expectType() {
    for (const auto& [name, type] : types_) {
        if (accept(name)) {
            return type;
        }
    }
    failExpecting("a type, such as i32, f64, ptr or a vector of 64, 128 or 256 bits");
}

unsigned Tokens::expectOneOf(std::span<const std::string_view> words) {
    const auto found = std::ranges::find(words, next_.text);
    if (found == words.end()) {
        failExpecting(fmt::format("one of {}", fmt::join(words, ", ")));
    }
    take();
    return found - words.begin();
}

}  // namespace glassbox::ir::text

#pragma once

#include <algorithm>

#include "ir/text/module.h"

namespace glassbox::ir::text {

struct Token {
    enum class Kind : u8 { Word, Value, Number, Symbol, End };

    Kind kind = Kind::End;
    std::string_view text;
    Position position;

    // For a message: in quotes, and cut short if it is long.
    std::string quoted() const;
    [[noreturn]] void fail(const std::string& cause) const { throw Error{position, cause}; }
    // The bits of a number as a `type`.
    Bits bits(Type type) const;
};

// A text as tokens, with one of lookahead. Line ends count as spaces. Every failure is an Error.
class Tokens {
public:
    explicit Tokens(std::string_view text);

    const Token& peek() const { return next_; }
    bool sees(Token::Kind kind) const { return next_.kind == kind; }
    bool sees(std::string_view text) const { return next_.text == text; }
    Token take();
    bool accept(std::string_view text) { return sees(text) && (take(), true); }

    // `what` completes "expected ...".
    [[noreturn]] void failExpecting(std::string_view what) const;
    void expect(std::string_view text);
    Token expect(Token::Kind kind, std::string_view what);
    u32 expectNumber(std::string_view what, u32 most);
    Type expectType();
    // Gives the index of the word.
    unsigned expectOneOf(std::span<const std::string_view> words);

    // Calls `item` for each in a list that has been opened, and takes the symbol that closes it.
    template <typename Function>
    void listUntil(std::string_view closer, Function item) {
        if (!sees(closer)) {
            do {
                item();
            } while (accept(","));
        }
        expect(closer);
    }

private:
    void skipSpace();
    void advance(std::size_t bytes);

    std::string_view rest_;
    Position position_;
    Position endOfPrevious_;
    Token next_;
    std::vector<std::pair<std::string, Type>> types_;
};

}  // namespace glassbox::ir::text

#pragma once

#include <map>

#include "ir/text/tokens.h"

namespace glassbox::ir::text {

// The names of one kind of thing.
template <typename Meaning>
class Scope {
public:
    explicit Scope(std::string_view kind) : kind_(kind) {}

    void define(const Token& name, Meaning meaning) {
        if (!meanings_.emplace(name.text, meaning).second) {
            name.fail("the " + kind_ + " " + name.quoted() + " is defined twice");
        }
    }
    Meaning find(const Token& name) const {
        const auto found = meanings_.find(name.text);
        if (found == meanings_.end()) {
            name.fail("the " + kind_ + " " + name.quoted() + " has not been defined");
        }
        return found->second;
    }
    Meaning expect(Tokens& tokens) const {
        return find(tokens.expect(Token::Kind::Word, "the name of the " + kind_));
    }

private:
    std::string kind_;
    std::map<std::string_view, Meaning> meanings_;
};

// Reads the slots, arrays and helpers at the top of a text into its module.
class Declarations {
public:
    Declarations(Tokens& tokens, Module& module);

    Scope<SlotId> slots{"slot"};
    Scope<u16> arrays{"array"};
    Scope<const Helper*> helpers{"helper"};

private:
    void readSlot();
    void readArray();
    void readHelper();
    SlotSet readSlotSet(std::string_view keyword);
    u16 allocate(const Token& name, unsigned stride, unsigned count);

    Tokens& tokens_;
    Module& module_;
    StateLayout& layout_;
    unsigned stateBytes_ = 0;
};

}  // namespace glassbox::ir::text

#pragma once

#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "ir/integers.h"

namespace glassbox::emu {

// The one way in which CPUs and devices show their state. A visitor may read or overwrite each field, so
// the same visitState() hashes, saves and loads. Fields hold architectural values, never cached ones.
// Their names and sizes are part of the file format: see docs/reference/file-format.md.
class StateVisitor {
public:
    virtual ~StateVisitor() = default;

    virtual void bytes(std::string_view name, std::span<u8> field) = 0;
    virtual void enter(std::string_view group) = 0;
    virtual void leave() = 0;
    // Whether it overwrites the fields, so that whatever follows from them must be worked out again.
    virtual bool isLoading() const { return false; }
    // For a loader: whether it has a field or a group of this name. It tells an older format from the
    // present.
    virtual bool has(std::string_view /*name*/) const { return false; }
    // The length of a list. A loader refuses one that is longer than its data could fill.
    virtual void length(u64& count) { (*this)("size", count); }

    // A loader refuses fields for which this does not hold. It is for what the code relies on to be safe, and
    // must hold for all that a guest can bring about.
    virtual void require(bool /*holds*/) {}

    // A field is an object with a visitState(), an integer, an enum or an array of them, or one of those
    // below. A struct that is taken whole must hold no bool, since a file could give that any value.
    template <typename Field>
    StateVisitor& operator()(std::string_view name, Field& field) {
        if constexpr (requires { field.visitState(*this); }) {
            enter(name);
            field.visitState(*this);
            leave();
        } else {
            static_assert(std::has_unique_object_representations_v<Field> && !std::is_pointer_v<Field>);
            bytes(name, {reinterpret_cast<u8*>(&field), sizeof(Field)});
        }
        return *this;
    }
    StateVisitor& operator()(std::string_view name, bool& field) {
        u8 byte = field ? 1 : 0;
        (*this)(name, byte);
        field = byte != 0;
        return *this;
    }
    StateVisitor& operator()(std::string_view name, std::string& field) { return list(name, field); }
    template <typename Element>
    StateVisitor& operator()(std::string_view name, std::vector<Element>& field) {
        return list(name, field);
    }
    template <typename Value>
    StateVisitor& operator()(std::string_view name, std::optional<Value>& field) {
        u8 isPresent = field.has_value();
        enter(name);
        (*this)("isPresent", isPresent);
        if (isPresent == 0) {
            field.reset();
        } else {
            (*this)("value", field ? *field : field.emplace());
        }
        leave();
        return *this;
    }

private:
    template <typename List>
    StateVisitor& list(std::string_view name, List& field) {
        u64 count = field.size();
        enter(name);
        length(count);
        field.resize(count);
        if constexpr (std::is_integral_v<typename List::value_type>) {
            bytes("contents", {reinterpret_cast<u8*>(field.data()), count * sizeof(field[0])});
        } else {
            for (u64 index = 0; index < count; ++index) {
                (*this)(std::to_string(index), field[index]);
            }
        }
        leave();
        return *this;
    }
};

}  // namespace glassbox::emu

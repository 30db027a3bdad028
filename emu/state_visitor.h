#pragma once

#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "ir/integers.h"

namespace glassbox::emu {

// The one way in which CPUs and devices show their state. A visitor may read or overwrite each field, so
// the same visitState() hashes, saves and loads. Fields hold architectural values, never cached ones.
class StateVisitor {
public:
    virtual ~StateVisitor() = default;

    virtual void bytes(std::string_view name, std::span<u8> field) = 0;
    virtual void enter(std::string_view group) = 0;
    virtual void leave() = 0;

    // A field is an object with a visitState(), or an integer, an enum or an array of them.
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
    StateVisitor& operator()(std::string_view name, std::vector<u8>& field) {
        u64 size = field.size();
        enter(name);
        (*this)("size", size);
        field.resize(size);
        bytes("contents", field);
        leave();
        return *this;
    }
};

}  // namespace glassbox::emu

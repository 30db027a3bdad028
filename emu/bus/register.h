#pragma once

#include <string_view>
#include <variant>

#include "ir/integers.h"

namespace glassbox::emu {

class Device;

// One row of a device's register table: a register of up to 32 bits, or an array of them. Rows are made by
// the functions at the end of this file, from members of the device.
struct Register {
    using Field = u32 Device::*;
    using Getter = u32 (Device::*)() const;
    using ElementGetter = u32 (Device::*)(unsigned index) const;
    using Setter = void (Device::*)(u32 value);
    using ElementSetter = void (Device::*)(unsigned index, u32 value);
    using Action = void (Device::*)();
    struct ClearBits {
        Field field;
    };

    u32 offset;
    std::string_view name;
    // Getters are const, so looking at a register cannot change it.
    std::variant<u32, Field, Getter, ElementGetter> source;
    // After a narrow write a field keeps its other bytes, and a setter gets zeros in them.
    std::variant<std::monostate, Field, ClearBits, Setter, ElementSetter> sink;
    u32 writableBits = ~u32{0};
    u32 count = 1;
    u32 elementBytes = 4;
    Action writeEffect = nullptr;
    Action readEffect = nullptr;

    // GCC 12 cannot do this cast in a constant expression, so tables are const and not constexpr.
    template <typename Member, typename Owner>
    static Member Device::*ofDevice(Member Owner::*member) {
        return static_cast<Member Device::*>(member);
    }

    Register mask(u32 bits) const { return with(&Register::writableBits, bits); }
    Register words(u32 elements) const { return with(&Register::count, elements); }
    Register bytes(u32 elements) const { return words(elements).wide(1); }
    Register wide(u32 bytesEach) const { return with(&Register::elementBytes, bytesEach); }
    Register then(auto action) const { return with(&Register::writeEffect, ofDevice(action)); }
    // Runs after the guest has read the register, but not after a peek.
    Register afterRead(auto action) const { return with(&Register::readEffect, ofDevice(action)); }

private:
    template <typename Value>
    Register with(Value Register::*property, Value value) const {
        Register changed = *this;
        changed.*property = value;
        return changed;
    }
};

inline Register constant(u32 offset, std::string_view name, u32 value) { return {offset, name, value}; }

Register readOnly(u32 offset, std::string_view name, auto source) {
    return {offset, name, Register::ofDevice(source)};
}

Register writeOnly(u32 offset, std::string_view name, auto sink) {
    return {offset, name, u32{0}, Register::ofDevice(sink)};
}

Register readWrite(u32 offset, std::string_view name, auto source, auto sink) {
    return {offset, name, Register::ofDevice(source), Register::ofDevice(sink)};
}

Register readWrite(u32 offset, std::string_view name, auto field) {
    return readWrite(offset, name, field, field);
}

Register oneClears(u32 offset, std::string_view name, auto field) {
    return {offset, name, Register::ofDevice(field), Register::ClearBits{Register::ofDevice(field)}};
}

}  // namespace glassbox::emu
